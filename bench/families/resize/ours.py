"""pyinterp's entry: the one call that a user would write for each job."""

from collections.abc import Iterator

from harness.records import Form

from ..arrays import channels_first, channels_last
from .job import ResizeJob


def interpolate(job: ResizeJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    x, size, mode, antialias = job.input(), job.size, job.torch_mode, job.antialias
    yield Form("interpolate", lambda: pyinterp.interpolate(x, size, mode=mode, antialias=antialias))


def resize_image(job: ResizeJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    (image,) = channels_last(job.input())
    yield Form(
        "resize",
        lambda: pyinterp.resize(
            image, job.size, axes=(0, 1), mode=job.filter, antialias=job.antialias
        ),
        lambda result: channels_first(result[None]),
    )


def pullback(job: ResizeJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    _, backward = pyinterp.vjp(
        lambda x: pyinterp.interpolate(x, job.size, mode=job.torch_mode, antialias=job.antialias),
        job.input(),
    )
    output_gradient = job.output_gradient()
    yield Form("vjp", lambda: backward(output_gradient)[0])
