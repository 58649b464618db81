"""What all the lazy operations share: running a job in a task, and making a Dask array of tasks."""

# mypy: allow-untyped-calls

from __future__ import annotations

from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from .._core import native
from .._core.points import Sampling
from .._core.separable import Separable
from .._core.splines import SPLINES, compute_dtype
from .._layout import Shape
from ..ops import arrays, channels, resampling
from ..ops.arrays import Array
from ._chunks import Grid
from ._sources import DaskSource, Graph, Source
from ._windows import Region


def run(
    job: Separable | Sampling, region: Region, window: Array, coords: Any = None, matrix: Any = None
) -> Array:
    """Run a job on the calling thread alone, since Dask has a worker for each core."""
    if job.fills is not None:
        fills = job.fills.within([each.runs[0] for each in region.windows])
        job = job._replace(**channels.fill_fields(fills.array()))
    samples, source = arrays.as_data(window)
    was_serial = native.set_serial(True)
    try:
        result: Array = resampling.resample(job, samples, None, coords, matrix, source)
    finally:
        native.set_serial(was_serial)
    return result


def working_dtype(job: Separable | Sampling) -> np.dtype[Any]:
    """Return the float dtype that a job's spline coefficients or unrounded results are held in."""
    fill = job.fill if job.fill == job.fill else 0
    return compute_dtype(job.source_dtype, job.target_dtype, job.filters, fill)


def item_bytes(source: Source, job: Separable | Sampling) -> tuple[int, int]:
    """Return the memory for each sample of a window and of a chunk, with their float copies."""
    copy = working_dtype(job).itemsize
    has_splines = not SPLINES.isdisjoint(job.filters)
    has_holes = source.is_masked or job.omits_nan or job.alpha is not None
    return (
        source.dtype.itemsize + copy * (has_splines + has_holes),
        job.target_dtype.itemsize + copy * has_holes,
    )


def _meta(source: Source, rank: int, dtype: np.dtype[Any]) -> Array:
    meta = np.empty((0,) * rank, dtype)
    return np.ma.MaskedArray(meta) if source.is_masked else meta


def empty(source: Source, shape: Shape, dtype: np.dtype[Any]) -> da.Array:
    nothing = _meta(source, len(shape), dtype).reshape(shape)
    result: da.Array = da.from_array(nothing, chunks=-1)
    return result


def lazy_array(
    name: str, graph: Graph, grid: Grid, dtype: np.dtype[Any], source: Source, *others: da.Array
) -> da.Array:
    inputs: list[Any] = [source.array, *others] if isinstance(source, DaskSource) else list(others)
    layers = HighLevelGraph.from_collections(name, graph, dependencies=inputs)
    result = da.Array(layers, name, grid.made, meta=_meta(source, len(grid.made), dtype))
    return result if grid.wanted == grid.made else result.rechunk(grid.wanted)
