"""The lazy `resize`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.task_spec import Task
from numpy.typing import ArrayLike, DTypeLike

from .._core import native
from .._core.precision import may_be_beyond_float64
from .._core.separable import ResizeAxis, Separable
from .._core.splines import SPLINES, tail_length
from .._layout import Shape
from ..ops.arrays import is_integer
from ..ops.call import Call
from ..ops.resize import describe
from . import _tasks
from ._chunks import ChunksLike, Footprint, Grid, asked_chunks, budget_for, like_input
from ._sources import DaskSource, Graph, Source, source_of
from ._stores import fill_for
from ._windows import ReadAxis, Region, Window

# If halos would have each sample read more often than this, one axis is shrunk first.
_MOST_READS = 3


def resize(
    x: Any,
    size: int | Sequence[int] | None = None,
    *,
    scale: float | Sequence[float] | None = None,
    axes: int | Sequence[int] | None = None,
    mode: str | Sequence[str] = "linear",
    antialias: bool | None = None,
    align: str = "half_pixel",
    boundary: str | Sequence[str] = "renormalize",
    fill: ArrayLike | None = None,
    cubic_a: float = -0.5,
    box: Sequence[Sequence[float] | None] | None = None,
    nan: str = "propagate",
    min_weight: float = 0.5,
    alpha: int | None = None,
    dtype: DTypeLike | None = None,
    chunks: ChunksLike = "auto",
) -> da.Array:
    """Resize any axes of an array lazily. Each chunk reads only the window that it needs.

    Parameters
    ----------
    x
        A Dask array, or a Zarr, HDF5, xarray or NumPy one, which is read at compute time.
    size, scale, axes, mode, antialias, align, boundary, cubic_a, box, dtype
        As for `pyinterp.resize`.
    fill, nan, min_weight, alpha
        The same.
    chunks
        The result's chunks, in any of Dask's forms. With "auto", a chunk and its window together
        fit Dask's "array.chunk-size". A size such as "32MiB" stands in for that setting.

    Returns
    -------
    dask.array.Array
        What `pyinterp.resize` gives, to rounding.

    Examples
    --------
    >>> import dask.array as da
    >>> image = da.ones((10_000, 20_000), dtype="uint16", chunks=1000)
    >>> small = resize(image, scale=0.5, mode="area")
    >>> small.shape, small[0, :3].compute().tolist()
    ((5000, 10000), [1, 1, 1])
    """
    source = source_of(x)
    job = describe(
        source.shape, source.dtype, size, scale, axes, mode, antialias, align, boundary, cubic_a,
        box, dtype, source.traits, fill_for(x, fill), nan, alpha, min_weight,
    )  # fmt: skip
    asked, budget = asked_chunks(chunks, job.target_shape), budget_for(chunks)
    if 0 in job.target_shape:
        return _tasks.empty(source, job.target_shape, job.target_dtype)
    return _resized(source, job, asked, budget)


def _resized(
    source: Source, job: Separable, asked: Sequence[Shape | None], budget: int
) -> da.Array:
    reads = {axis.axis: _read_axis(job, axis) for axis in job.axes}
    footprint = _footprint(source, job, reads)
    if first := _axis_to_shrink_first(source, job, footprint, budget):
        return _resized_in_two_passes(source, job, first, asked, budget)
    defaults = tuple(
        like_input(source, axis, length, axis not in reads)
        for axis, length in enumerate(job.target_shape)
    )
    grid = Grid.choose(asked, defaults, source.grain, footprint, budget)
    windows = {
        axis.axis: [_window(axis, reads[axis.axis], run) for run in grid.runs(axis.axis)]
        for axis in job.axes
    }

    name = f"resize-{tokenize(source.token, repr(job), grid.made)}"
    graph: Graph = {}
    for numbers, box in grid.boxes():
        carried = {axis: run for axis, run in enumerate(box) if axis not in windows}
        region = Region.of(carried, {axis: windows[axis][numbers[axis]] for axis in windows})
        key = (name, *numbers)
        window = source.read_later(region, graph)
        graph[key] = Task(key, _resize_chunk, job, box, region, window)
    return _tasks.lazy_array(name, graph, grid, job.target_dtype, source)


def _read_axis(job: Separable, axis: ResizeAxis) -> ReadAxis:
    inputs, outputs = job.source_shape[axis.axis], job.target_shape[axis.axis]
    tail = 0
    if axis.filter in SPLINES and axis.only_moves_samples:
        axis = axis._replace(filter="nearest")
    elif axis.filter in SPLINES:
        tail = tail_length(axis.filter, None, _tasks.working_dtype(job))
    reach = native.resize_reach(axis._replace(tail=tail), inputs, outputs)
    # A widened spline has no prefilter, and its reach has the tail in it.
    return ReadAxis(inputs, axis.boundary, reach if axis.is_widened else reach + tail)


def _window(axis: ResizeAxis, read: ReadAxis, outputs: range) -> Window | None:
    step, origin, unit = map(Fraction, axis.map)
    # The kernels round positions that are not made of whole numbers.
    slack = 0 if step.denominator == origin.denominator == 1 else Fraction(1, 1024)
    lowest, highest = ((i * step + origin) / unit for i in (outputs[0], outputs[-1]))
    return read.window(lowest - slack, highest + slack)


def _resize_chunk(job: Separable, box: Sequence[range], region: Region, window: Any) -> Any:
    def moved(axis: ResizeAxis) -> ResizeAxis:
        step, origin, unit = map(Fraction, axis.map)
        origin += box[axis.axis].start * step - region.windows[axis.axis].shift * unit
        whole_size = job.source_shape[axis.axis]
        return axis._replace(map=axis.map._replace(origin=float(origin)), whole_size=whole_size)

    part = job._replace(
        axes=tuple(map(moved, job.axes)),
        source_shape=region.shape,
        target_shape=tuple(map(len, box)),
    )
    return _tasks.run(part, region, window)


def _footprint(source: Source, job: Separable, reads: dict[int, ReadAxis]) -> Footprint:
    steps, halos = np.ones((2, len(source.shape)))
    for axis in job.axes:
        steps[axis.axis] = axis.map.step / axis.map.unit
        halos[axis.axis] = math.ceil(2 * reads[axis.axis].reach)
    return Footprint(source, np.diag(steps), halos, *_tasks.item_bytes(source, job), job.alpha)


def _axis_to_shrink_first(
    source: Source, job: Separable, footprint: Footprint, budget: int
) -> ResizeAxis | None:
    """A strong shrink has wide halos on every axis, which multiply. One at a time, they do not."""
    widened = [a for a in job.axes if a.filter != "nearest" and a.map.step >= 2 * a.map.unit]
    may_have_holes = source.is_masked or not is_integer(source.dtype) or job.fill != job.fill
    rescales = (
        job.omits_nan or job.alpha is not None or (job.interpolates_spline and may_have_holes)
    )
    is_linear = not (rescales or Call(job).votes)
    fits_a_float = not may_be_beyond_float64(source.dtype, job.target_dtype, job.fill)
    if len(widened) < 2 or not is_linear or not fits_a_float:
        return None
    lengths = footprint.fitted(job.target_shape, source.grain, budget)
    chunks = math.prod(-(-n // length) for n, length in zip(job.target_shape, lengths, strict=True))
    window, whole = (
        np.minimum(footprint.spans(each), source.shape).prod()
        for each in (lengths, job.target_shape)
    )
    if footprint.nbytes(lengths) <= budget and chunks * window <= _MOST_READS * whole:
        return None
    return max(widened, key=lambda axis: axis.map.step / axis.map.unit)


def _resized_in_two_passes(
    source: Source, job: Separable, first: ResizeAxis, asked: Sequence[Shape | None], budget: int
) -> da.Array:
    shape = list(job.source_shape)
    shape[first.axis] = job.target_shape[first.axis]
    dtype = _tasks.working_dtype(job)
    alone = job._replace(axes=(first,), target_shape=tuple(shape), target_dtype=dtype)
    others = tuple(axis for axis in job.axes if axis is not first)
    rest = job._replace(axes=others, source_shape=tuple(shape), source_dtype=dtype)
    thinner = _resized(source, alone, [None] * len(shape), budget)
    return _resized(DaskSource(thinner), rest, asked, budget)
