"""pyinterp's entry: the one call that a user would write for each job."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from harness.records import Form

from ..arrays import contiguous_pieces, from_pieces
from .job import ResizeJob


def interpolate(job: ResizeJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    call = partial(pyinterp.interpolate, job.input(), job.size, **job.torch_options)
    yield Form("interpolate", call)


def resize(job: ResizeJob, threads: int) -> Iterator[Form]:
    """On one image, with no batch axis."""
    import pyinterp

    pyinterp.set_num_threads(threads)
    (image,) = contiguous_pieces(job.input(), job.channels_last)
    options: dict[str, Any] = {
        "axes": tuple(range(job.rank)),
        "mode": "nearest" if job.filter == "nearest-exact" else job.filter,
        "antialias": job.antialias,
    }
    if job.has_alpha:
        options["alpha"] = -1
    if job.boundary or (job.filter in ("cubic", "lanczos4") and not job.antialias):
        options |= {"boundary": job.boundary or "edge", "cubic_a": -0.75}
    yield Form(
        "resize",
        partial(pyinterp.resize, image, job.size, **options),
        lambda result: from_pieces(result, job.output_shape, job.channels_last),
    )


def pullback(job: ResizeJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    forward = partial(pyinterp.interpolate, size=job.size, **job.torch_options)
    _, backward = pyinterp.vjp(forward, job.input())
    output_gradient = job.output_gradient()
    yield Form("vjp", lambda: backward(output_gradient)[0])
