"""pyinterp's entry: the one call that a user would write for each job."""

from collections.abc import Iterator
from functools import partial

from harness.records import Form

from ..arrays import channels_first, contiguous_pieces
from .job import SampleJob, WarpJob


def grid_sample(job: SampleJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    call = partial(pyinterp.grid_sample, job.input(), job.grid(), **job.torch_options)
    yield Form("grid_sample", call)


def pullback(job: SampleJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    forward = partial(pyinterp.grid_sample, **job.torch_options)
    _, backward = pyinterp.vjp(forward, job.input(), job.grid())
    yield Form("vjp", partial(backward, job.output_gradient()), job.join_gradients)


def warp(job: WarpJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    (image,) = contiguous_pieces(job.input(), job.channels_last)
    yield Form(
        "warp",
        partial(pyinterp.warp, image, job.matrix(), axes=tuple(range(job.rank)), mode=job.filter),
        lambda result: channels_first(result.reshape(1, *job.size, -1)),
    )
