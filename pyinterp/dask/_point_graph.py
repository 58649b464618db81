"""The task graph of `sample` and `warp`."""

# mypy: allow-untyped-calls

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.task_spec import List, Task, TaskRef

from .._core.points import Sampling
from ..ops.arrays import Array
from . import _tasks
from ._chunks import ChunksLike, Grid, asked_chunks, budget_for
from ._point_sizes import default_chunks, footprint_of, read_axes
from ._points import Box, Part, Points
from ._positions import within_limits
from ._recomputing import obstacle_to_recomputing
from ._sources import DaskSource, Graph, Source
from ._stores import is_mapped, token_of
from ._windows import Region


def lazy_sampling(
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
    reads = read_axes(source, job)
    # Only Dask needs windows ahead of the positions. The positions' own are smaller.
    margins = limits if isinstance(source, DaskSource) and not _is_at_hand(coords) else None
    footprint = footprint_of(source, job, reads, matrix, coords is not None, margins)
    points = Points(job, matrix, reads, source.grain, budget // footprint.input_bytes)
    _rehearse(points)
    grid = Grid.choose(asked, *default_chunks(source, job, coords, matrix), footprint, budget)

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


def _is_at_hand(coords: Any) -> bool:
    return isinstance(coords, np.ndarray) and not is_mapped(coords)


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


def _rehearse(points: Points) -> None:
    """Sample one point, so that the kernels' own limits raise now and not in a task."""
    job = points.job
    carried = {axis: range(1) for axis, _ in job.carried}
    region = Region.of(carried, dict.fromkeys(axis.axis for axis in job.axes))
    one = job._replace(values_shape=(1,) * len(job.values_shape), fill=0, fills=None, alpha=None)
    coords = np.zeros(len(job.axes))
    Part(one, region, coords, points.matrix).run(np.zeros(region.shape, job.data_dtype))


def _in_chunks(coords: Any, chunks: Any, name: str) -> Any:
    if isinstance(coords, da.Array):
        return coords.rechunk(chunks)
    return da.from_array(coords, chunks, name, asarray=False, meta=np.empty((0,), coords.dtype))
