"""pyinterp's entry: the one call that a user would write, which packs the weights every time."""

from collections.abc import Iterator
from functools import partial

from harness.records import Form

from .job import DeconvJob


def conv_transpose(job: DeconvJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    call = partial(getattr(pyinterp, job.function_name), *job.inputs(), **job.options)
    yield Form(job.function_name, call)


def pullback(job: DeconvJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    forward = partial(getattr(pyinterp, job.function_name), **job.options)
    _, backward = pyinterp.vjp(forward, *job.inputs())
    yield Form("vjp", partial(backward, job.output_gradient()), job.join_gradients)
