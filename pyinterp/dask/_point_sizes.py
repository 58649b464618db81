"""How much a chunk of `sample` or `warp` reads, and the chunks that it starts from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np

from .._core import native
from .._core.points import Sampling
from .._core.splines import tail_length
from ..ops.arrays import Array
from . import _tasks
from ._chunks import Footprint, like_input
from ._positions import nudges_each_point
from ._sources import Source
from ._windows import ReadAxis

# For each component of a position that a task looks at: the coords, and two float64 copies.
_POSITION_BYTES = 24
# Beyond this, the centre is too near the horizon to speak for the rest.
_STEEPEST_PROJECTION = 16


def read_axes(source: Source, job: Sampling) -> tuple[ReadAxis, ...]:
    reach = native.filter_radius(job.filter)
    if job.interpolates_spline:
        reach += tail_length(job.filter, None, _tasks.working_dtype(job))
    return tuple(ReadAxis(source.shape[axis.axis], axis.boundary, reach) for axis in job.axes)


def footprint_of(
    source: Source,
    job: Sampling,
    reads: Sequence[ReadAxis],
    matrix: Any,
    has_coords: bool,
    margins: Array | None,
) -> Footprint:
    slopes, halos = np.zeros((len(source.shape), len(job.values_shape))), np.ones(len(source.shape))
    sampled = [axis.axis for axis in job.axes]
    for pair in job.carried:
        slopes[pair] = 1
    halos[sampled] = [math.ceil(2 * read.reach) + 2 for read in reads]
    if margins is not None:
        halos[sampled] += 2 * np.minimum(margins, np.take(source.shape, sampled))
    if matrix is not None:
        slopes[np.ix_(sampled, job.point_axes)] = _slopes(job, matrix)
    window, chunk = _tasks.item_bytes(source, job)
    if has_coords or len(matrix) > len(sampled) or nudges_each_point(job):
        chunk += _POSITION_BYTES * len(sampled)
    return Footprint(
        source,
        slopes,
        halos,
        window,
        chunk,
        None if job.alpha is None else job.result_axis(job.alpha),
    )


def _slopes(job: Sampling, matrix: Array) -> Array:
    """Those of a projective matrix at the centre. Where they are far larger, chunks are split."""
    rank = len(job.axes)
    slopes: Array = matrix[:rank, :rank]
    if len(matrix) > rank:
        with np.errstate(all="ignore"):
            centre = matrix @ [*((job.values_shape[axis] - 1) / 2 for axis in job.point_axes), 1]
            slopes = slopes - np.outer(centre[:rank] / centre[rank], matrix[rank, :rank])
            slopes = slopes / centre[rank]
        if not (abs(slopes) < _STEEPEST_PROJECTION).all():
            return np.eye(rank)
    return abs(slopes)


def default_chunks(source: Source, job: Sampling, coords: Any, matrix: Any) -> tuple[Any, Any]:
    """Return the chunks that each output axis starts from, and the units that it is cut in."""
    chunks, units = {}, {}
    for data_axis, axis in job.carried:
        chunks[axis] = like_input(source, data_axis, job.values_shape[axis], True)
        units[axis] = source.grain[data_axis]
    for k, axis in enumerate(job.point_axes):
        length = job.values_shape[axis]
        if isinstance(coords, da.Array):
            chunks[axis] = tuple(filter(None, coords.chunks[k]))
        else:
            chunks[axis] = (length,) if matrix is None else like_input(source, axis, length, False)
        units[axis] = 1 if matrix is None else source.grain[axis]
    order = range(len(job.values_shape))
    return tuple(chunks[axis] for axis in order), tuple(units[axis] for axis in order)
