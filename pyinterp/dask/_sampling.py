"""The lazy `sample` and `warp`."""

# mypy: allow-untyped-calls

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.task_spec import List, Task, TaskRef
from numpy.typing import ArrayLike, DTypeLike

from .._core import native
from .._core.points import Sampling
from .._core.splines import tail_length
from ..ops import arguments, arrays
from ..ops.arrays import Array
from ..ops.sample import describe as describe_sampling
from ..ops.warp import describe as describe_warp
from ..ops.warp import index_matrix
from . import _tasks
from ._chunks import ChunksLike, Footprint, Grid, asked_chunks, budget_for, like_input
from ._points import Box, Part, Points, nudges_each_point, within_limits
from ._recomputing import obstacle_to_recomputing
from ._sources import DaskSource, Graph, Source, as_sliceable, is_mapped, source_of, token_of
from ._windows import ReadAxis, Region

# For each component of a position that a task looks at: the coords, and two float64 copies.
_POSITION_BYTES = 24
# Beyond this, the centre is too near the horizon to speak for the rest.
_STEEPEST_PROJECTION = 16


def sample(
    x: Any,
    coords: Any,
    *,
    axes: int | Sequence[int] | None = None,
    mode: str = "linear",
    boundary: str | Sequence[str] = "constant",
    fill: complex = 0,
    cubic_a: float = -0.5,
    nan: str = "propagate",
    dtype: DTypeLike | None = None,
    chunks: ChunksLike = "auto",
) -> da.Array:
    """Interpolate an array at any positions lazily, reading only where the points lie.

    Parameters
    ----------
    x
        A Dask array, or a Zarr, HDF5, xarray or NumPy one, which is read at compute time.
    coords
        Positions of the shape ``(..., len(axes))``, in any of those forms. If they are lazy, a
        Dask `x` must be stored or persisted, or made chunk by chunk from such arrays.
    axes, mode, boundary, fill, cubic_a, nan, dtype
        As for `pyinterp.sample`.
    chunks
        As for `resize`. The points start from the chunks of `coords`.

    Returns
    -------
    dask.array.Array
        What `pyinterp.sample` gives, to rounding.

    Examples
    --------
    >>> ramp = da.arange(10**8, dtype=float, chunks=10**6)
    >>> sample(ramp, [[0.25], [12_345_678.5]]).compute().tolist()
    [0.25, 12345678.5]
    """
    source, coords = source_of(x), _as_positions("coords", coords)
    job = describe_sampling(
        source.shape,
        source.dtype,
        tuple(coords.shape),
        arguments.integers("axes", axes),
        *(mode, boundary, fill, cubic_a, nan, dtype, source.is_masked),
    )
    return _sampled("sample", source, job, coords, None, chunks)


def warp(
    x: Any,
    matrix: ArrayLike | None = None,
    shape: int | Sequence[int] | None = None,
    *,
    displacement: Any = None,
    max_displacement: float | Sequence[float] | None = None,
    centered: bool = False,
    axes: int | Sequence[int] | None = None,
    mode: str = "linear",
    boundary: str | Sequence[str] = "constant",
    fill: complex = 0,
    cubic_a: float = -0.5,
    nan: str = "propagate",
    dtype: DTypeLike | None = None,
    chunks: ChunksLike = "auto",
) -> da.Array:
    """Warp an array lazily. Each chunk reads only the bounding box of its positions.

    Parameters
    ----------
    x
        A Dask array, or a Zarr, HDF5, xarray or NumPy one, which is read at compute time.
    displacement
        Offsets in pixels, of the shape ``(*shape, d)``, in any of those forms. If they are lazy
        and have no `max_displacement`, a Dask `x` must be as for lazy coords in `sample`.
    max_displacement
        The largest size of an offset, for all its components or for each. With it, Dask knows
        which chunks of `x` a lazy displacement needs, and computes each once. A chunk with a
        larger offset raises ValueError.
    matrix, shape, centered, axes, mode, boundary, fill, cubic_a, nan, dtype
        As for `pyinterp.warp`.
    chunks
        As for `resize`.

    Returns
    -------
    dask.array.Array
        What `pyinterp.warp` gives, to rounding.

    Examples
    --------
    >>> image = da.arange(6.0).reshape(2, 3)
    >>> warp(image, [[0, 1, 0], [-1, 0, 0]], (3, 2), centered=True, chunks=2).compute()
    array([[2., 5.],
           [1., 4.],
           [0., 3.]])
    """
    source = source_of(x)
    if displacement is not None:
        displacement = _as_positions("displacement", displacement)
    if matrix is not None:
        matrix = np.array(_as_positions("matrix", matrix), np.float64)
    job = describe_warp(
        source.shape,
        source.dtype,
        arguments.integers("shape", shape),
        None if displacement is None else tuple(displacement.shape),
        arguments.integers("axes", axes),
        None if matrix is None else matrix.shape,
        *(mode, boundary, fill, cubic_a, nan, dtype, source.is_masked),
    )
    matrix = index_matrix(matrix, centered, job)
    limits = _checked_limits(max_displacement, displacement)
    return _sampled("warp", source, job, displacement, matrix, chunks, limits)


def _checked_limits(max_displacement: Any, displacement: Any) -> Array | None:
    if max_displacement is None:
        return None
    if displacement is None:
        raise ValueError(f"max_displacement={max_displacement!r} needs a displacement")
    given = arguments.per_axis("max_displacement", max_displacement, displacement.shape[-1])
    limits = np.array([arguments.finite("max_displacement", limit) for limit in given])
    if (limits < 0).any():
        raise ValueError(f"max_displacement must be 0 or more, not {max_displacement!r}")
    return limits


def _as_positions(name: str, value: Any) -> Any:
    """Check positions by their dtype and their kind, without reading them."""
    value = as_sliceable(name, value)
    example = value._meta if isinstance(value, da.Array) else value
    if arrays.is_masked(example):
        arrays.as_input(name, example)
    arrays.check_real(name, value.dtype)
    return value


def _is_at_hand(coords: Any) -> bool:
    return isinstance(coords, np.ndarray) and not is_mapped(coords)


def _sampled(
    verb: str,
    source: Source,
    job: Sampling,
    coords: Any,
    matrix: Any,
    chunks: ChunksLike,
    limits: Array | None = None,
) -> da.Array:
    asked, budget = asked_chunks(chunks, job.values_shape), budget_for(chunks)
    if 0 in job.values_shape:
        return _tasks.empty(source, job.values_shape, job.values_dtype)
    if coords is None and job.lands_on_samples(matrix):
        job = job._replace(filter="nearest")
    reads = _read_axes(source, job)
    # Only Dask needs windows ahead of the positions. The positions' own are smaller.
    margins = limits if isinstance(source, DaskSource) and not _is_at_hand(coords) else None
    footprint = _footprint(source, job, reads, matrix, coords is not None, margins)
    points = Points(job, matrix, reads, source.grain, budget // footprint.input_bytes)
    _rehearse(points)
    grid = Grid.choose(asked, *_defaults(source, job, coords, matrix), footprint, budget)

    if _is_at_hand(coords):
        coords = np.array(coords)  # The caller may change theirs.
    named = coords if _is_at_hand(coords) else token_of(coords)
    token = tokenize(source.token, repr(job), named, matrix, limits, grid.made, budget)
    name = f"{verb}-{token}"
    is_lazy = coords is not None and not isinstance(coords, np.ndarray)
    if is_lazy:
        chunks = (*(grid.made[axis] for axis in job.point_axes), -1)
        coords = _in_chunks(coords, chunks, f"positions-{token}")
    graph: Graph = {}
    obstacle = functools.cache(lambda: obstacle_to_recomputing(source.array))
    for numbers, box in grid.boxes():
        key = (name, *numbers)
        if is_lazy:
            own: Any = TaskRef((coords.name, *(numbers[axis] for axis in job.point_axes), 0))
        elif coords is not None:
            own = coords[tuple(slice(box[a].start, box[a].stop) for a in job.point_axes)]
        else:
            own = None
        if limits is not None and _is_at_hand(own):
            within_limits(own, limits)
        elif limits is not None:
            own = Task(None, within_limits, own, limits)
        graph[key] = _chunk_task(key, points, box, own, margins, source, obstacle, graph)
    inputs = [coords] if is_lazy else []
    return _tasks.lazy_array(name, graph, grid, job.values_dtype, source, *inputs)


def _chunk_task(
    key: Any,
    points: Points,
    box: Box,
    coords: Any,
    margins: Array | None,
    source: Source,
    obstacle: Callable[[], str | None],
    graph: Graph,
) -> Task:
    if coords is None and (part := points.part_from_corners(box)):
        return Task(key, Part.run, part, source.read_later(part.region, graph))
    if margins is not None and (part := points.part_from_corners(box, margins)):
        return Task(key, Part.run_displaced, part, source.read_later(part.region, graph), coords)
    if isinstance(source, DaskSource):
        if _is_at_hand(coords) or (coords is None and obstacle()):
            return _planned_task(key, points, box, coords, source, graph)
        if reason := obstacle():
            raise ValueError(_refusal(points, margins is not None, reason))
    return Task(key, Points.compute, points, box, source.within(graph), coords)


def _refusal(points: Points, has_limits: bool, reason: str) -> str:
    name = "coords" if points.matrix is None else "displacement"
    where = " near the horizon of the matrix" if has_limits else ""
    limit = "" if has_limits or points.matrix is None else "give max_displacement, "
    return (
        f"with {name} not in memory, each task{where} would compute the chunks of x that it needs"
        f" by itself, which x does not allow: {reason}; {limit}pass x.persist(), write x with"
        f" to_zarr and pass that, or pass {name} in memory"
    )


def _planned_task(
    key: Any, points: Points, box: Box, coords: Array | None, source: Source, graph: Graph
) -> Task:
    """Find the positions now, so that Dask can be told which chunks they need."""
    chosen, pieces = [], []
    for number, part in enumerate(points.parts(box, coords)):
        window = source.read_later(part.region, graph)
        if part.chosen is None:
            return Task(key, Part.run, part, window)
        piece = (f"scattered-{key[0]}", *key[1:], number)
        graph[piece] = Task(piece, Part.run, part._replace(chosen=None), window)
        chosen.append(part.chosen)
        pieces.append(TaskRef(piece))
    return Task(key, Points.join, points, box, chosen, List(*pieces))


def _read_axes(source: Source, job: Sampling) -> tuple[ReadAxis, ...]:
    reach = native.filter_radius(job.filter)
    if job.interpolates_spline:
        reach += tail_length(job.filter, None, _tasks.working_dtype(job))
    return tuple(ReadAxis(source.shape[axis.axis], axis.boundary, reach) for axis in job.axes)


def _rehearse(points: Points) -> None:
    """Sample one point, so that the kernels' own limits raise now and not in a task."""
    job = points.job
    carried = {axis: range(1) for axis, _ in job.carried}
    region = Region.of(carried, dict.fromkeys(axis.axis for axis in job.axes))
    one = job._replace(values_shape=(1,) * len(job.values_shape), fill=0)
    coords = np.zeros(len(job.axes))
    Part(one, region, coords, points.matrix).run(np.zeros(region.shape, job.data_dtype))


def _footprint(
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
    return Footprint(source, slopes, halos, window, chunk)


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


def _defaults(source: Source, job: Sampling, coords: Any, matrix: Any) -> tuple[Any, Any]:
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


def _in_chunks(coords: Any, chunks: Any, name: str) -> Any:
    if isinstance(coords, da.Array):
        return coords.rechunk(chunks)
    return da.from_array(coords, chunks, name, asarray=False, meta=np.empty((0,), coords.dtype))
