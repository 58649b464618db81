"""The positions of a chunk's points, worked out ahead of the kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import native
from .._core.points import Sampling
from ..ops import arrays
from ..ops.arrays import Array
from ._windows import ReadAxis


def positions_of(matrix: Array | None, runs: Sequence[range], coords: Any) -> list[Array]:
    """Return each component of the positions, for the indices in `runs`."""
    if matrix is None:
        return [coords[..., k].astype(np.float64) for k in range(coords.shape[-1])]
    rank = len(runs)
    indices = np.ix_(*(np.arange(run.start, run.stop, dtype=float) for run in runs))
    with np.errstate(all="ignore"):
        rows = [sum(map(np.multiply, row, indices), row[rank]) for row in matrix]
        for k in range(rank):
            if len(rows) > rank:
                rows[k] /= rows[rank]
            if coords is not None:
                rows[k] += coords[..., k]
    return rows[:rank]


def within_limits(displacement: Any, limits: Array) -> Array:
    """Return a chunk of a displacement, once it is known not to point beyond its window."""
    offsets = np.asarray(arrays.as_positions("displacement", displacement))
    for k, limit in enumerate(limits.tolist()):
        largest = float(np.fmax.reduce(abs(offsets[..., k]), axis=None))  # NaN reads nothing.
        if largest > limit:
            raise ValueError(
                f"displacement[..., {k}] has an offset of size {largest},"
                f" but max_displacement allows up to {limit}"
            )
    return offsets


def nudges_each_point(job: Sampling) -> bool:
    """The "renormalize" boundary ends on a whole position, which must not be nudged."""
    return job.filter == "nearest" and any(axis.boundary == "renormalize" for axis in job.axes)


def tie_nudges(job: Sampling, positions: Callable[[], Sequence[Array]]) -> Array:
    """Return the coords that stand in for the slack that a matrix alone gets at nearest's ties.

    The kernels would take that from the window's length, and give none once there are coords.
    `positions` is called only if the points differ in their nudges.
    """
    slacks = np.array([native.rounding_slack(job.data_shape[axis.axis]) for axis in job.axes])
    if not nudges_each_point(job):
        return slacks
    with np.errstate(invalid="ignore"):
        return np.where(abs(np.stack(positions(), -1) % 1 - 0.5) < 0.25, slacks, 0)


def nudged(job: Sampling, positions: Sequence[Array]) -> list[Array]:
    """Return a matrix's positions as coords that break nearest's ties as the matrix does."""
    nudges = tie_nudges(job, lambda: positions)
    return [position + nudges[..., k] for k, position in enumerate(positions)]


def brought_near(position: Array, read: ReadAxis) -> Array:
    """Return a flat array of positions near the axis that give the very same values."""
    position = position.reshape(-1)
    if period := read.period:
        with np.errstate(invalid="ignore"):
            rest: Array = np.fmod(position, period)
        rest[rest > period / 2] -= period
        rest[rest < -period / 2] += period
        return rest
    before, after = read.felt
    return np.clip(position, before - 1, after + 1)


def grouped(positions: Sequence[Array], matters: Array, tile: Sequence[int]) -> list[Array]:
    """Return the indices of the points in each tile, and of those that read nothing."""
    cells = [np.where(matters, p // length, 0) for p, length in zip(positions, tile, strict=True)]
    keys = np.stack([*reversed(cells), matters])
    order = np.lexsort(keys)
    return np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1)
