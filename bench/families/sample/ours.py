"""pyinterp's entry: the one call that a user would write for each job."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness.records import Array, Form

from ..arrays import channels_last, contiguous_pieces, from_pieces
from .job import PointJob, SampleJob, WarpJob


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


def sample(job: SampleJob, threads: int) -> Iterator[Form]:
    """On one image, with no batch axis."""
    import pyinterp

    pyinterp.set_num_threads(threads)
    (image,) = contiguous_pieces(job.input(), job.channels_last)
    (coords,) = np.ascontiguousarray(channels_last(job.positions()), job.grid_dtype)
    call = partial(pyinterp.sample, image, coords, **_options(job, first_axis=0))
    yield Form("sample", call, partial(_as_batch, job))


def warp(job: WarpJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    x, geometry = job.input(), (job.matrix(), job.points)
    image, *others = contiguous_pieces(x, job.channels_last)
    if others:
        yield Form("warp", partial(pyinterp.warp, x, *geometry, **_options(job, first_axis=2)))
    else:
        call = partial(pyinterp.warp, image, *geometry, **_options(job, first_axis=0))
        yield Form("warp", call, partial(_as_batch, job))


def warp_pullback(job: WarpJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    forward = partial(pyinterp.warp, shape=job.points, **_options(job, first_axis=2))
    _, backward = pyinterp.vjp(forward, job.input(), job.matrix())
    yield Form("vjp", partial(backward, job.output_gradient()), job.join_gradients)


def _options(job: PointJob, first_axis: int) -> dict[str, Any]:
    axes = tuple(range(first_axis, first_axis + job.rank))
    # No peer of these jobs widens its filter.
    filter = {"mode": job.filter, "cubic_a": -0.75, "antialias": False}
    return {"axes": axes, "boundary": job.boundary, **filter}


def _as_batch(job: PointJob, image: Array) -> Array:
    return from_pieces(image, job.output_shape, job.channels_last)
