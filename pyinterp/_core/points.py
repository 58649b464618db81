"""The point engine: `data` is what is sampled, `values` what is read from it.

It runs on the device of its arrays. A matrix and its gradient are always on the host.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._device import HOST, common_device, device_of, empty, empty_with, moved, zeros
from .._layout import Layout, Shape, replaced
from . import caches, native
from .extras import Fills, Marks
from .point_plans import MatrixOutline, new_plan, sums_layout, values_layout
from .precision import is_beyond_float64, may_be_beyond_float64
from .prefilter import Prefilter
from .separable import converted
from .splines import SPLINES, PrefilterAxis, compute_dtype, tail_length

Array = NDArray[Any]


class SampledAxis(NamedTuple):
    """A point lies at `matrix @ index + coords * scale + offset`, taking `component` of each."""

    axis: int
    component: int
    boundary: str
    scale: float = 1.0
    offset: float = 0.0
    derivative: int = 0


class Sampling(NamedTuple):
    """Sampling, without the positions. Coords are float32 or float64 in native byte order."""

    data_shape: Shape
    data_dtype: np.dtype[Any]
    values_shape: Shape
    values_dtype: np.dtype[Any]
    axes: tuple[SampledAxis, ...]
    # The axis of the values for each axis of the coords but the last, or column of the matrix.
    point_axes: Shape
    # Pairs of a data axis and a values axis. One that is also a point axis is a batch.
    carried: tuple[tuple[int, int], ...]
    filter: str
    cubic_a: float
    fill: complex = 0
    follows_torch: bool = False
    # These are as in `ResizeAxis` and `Separable`.
    positions: str = "kept"
    prefilters: bool = True
    padding: int | None = None
    omits_nan: bool = False
    rounds_away: bool = False
    checks_levels: bool = True
    tail: int = 0
    # For a part of a larger warp on the host, where it starts on each point axis. Forward only, and
    # the part must be longer than 1 on each axis on which the whole is.
    first_index: Shape = ()
    # If the data are a window of a larger array, the length of that one's longest sampled axis.
    whole_size: int = 0
    # These are as in `Separable` too.
    min_weight: float = 0.5
    is_precise: bool = False
    marks: Marks | None = None
    fills: Fills | None = None
    alpha: int | None = None

    # Up to `with_prefilter`, it answers as a `Separable` does, for code that takes either job.

    @property
    def source_shape(self) -> Shape:
        return self.data_shape

    @property
    def source_dtype(self) -> np.dtype[Any]:
        return self.data_dtype

    @property
    def target_dtype(self) -> np.dtype[Any]:
        return self.values_dtype

    @property
    def target_shape(self) -> Shape:
        return self.values_shape

    @property
    def filters(self) -> list[str]:
        return [self.filter] * len(self.axes)

    @property
    def interpolates_spline(self) -> bool:
        """Whether it must be split by `with_prefilter` before it can run."""
        return self.prefilters and self.filter in SPLINES

    @property
    def resampled_axes(self) -> list[int]:
        return [axis.axis for axis in self.axes]

    @property
    def has_constant_boundary(self) -> bool:
        return any(axis.boundary == "constant" for axis in self.axes)

    @property
    def reads_fill(self) -> bool:
        return any(axis.boundary in ("constant", "renormalize") for axis in self.axes)

    @property
    def spline_fill(self) -> complex:
        return self.fill if self.has_constant_boundary else 0

    def result_axis(self, carried: int) -> int:
        return dict(self.carried)[carried]

    def result_layout(self, data: Array) -> Layout:
        return values_layout(self, Layout.of(data))

    def with_length(self, carried: int, length: int) -> Sampling:
        return self._replace(
            data_shape=replaced(self.data_shape, carried, length),
            values_shape=replaced(self.values_shape, self.result_axis(carried), length),
        )

    def support(self) -> Sampling:
        return self._replace(prefilters=False, tail=0, rounds_away=False)

    def with_prefilter(self) -> tuple[Prefilter, Sampling]:
        """Return the prefilter, and the sampling of its coefficients."""
        return _with_prefilter(self)

    def sample(
        self,
        data: Array,
        coords: Array | None,
        matrix: Array | None,
        out: Array | None = None,
        *masks: Any,
    ) -> Array:
        run = _sampler(self, data, coords, native.outline_matrix(matrix), out)
        return run(data, coords, matrix, out, *masks)

    def splat(self, values: Array, coords: Array | None, matrix: Array | None) -> Array:
        run = _splatter(self, values, coords, native.outline_matrix(matrix))
        return run(values, coords, matrix)

    def position_gradient(
        self,
        data: Array,
        coords: Array | None,
        matrix: Array | None,
        values: Array,
        wanted: tuple[bool, bool],
    ) -> tuple[Array | None, Array | None]:
        """Return the gradients of `sum(values * sample(data))` for the coords and the matrix."""
        is_flat = values.size == 0 or self.filter == "nearest"
        device = common_device(data, coords, values)
        make = zeros if is_flat else empty
        for_coords = for_matrix = None
        if coords is not None and wanted[0]:
            for_coords = make(coords.shape, coords.dtype, device)
        if matrix is not None and wanted[1]:
            for_matrix = make(matrix.shape, np.float64, device)
        if not is_flat:
            data, values = _with_kind_of(values.dtype, data), _with_kind_of(data.dtype, values)
            plan = _gradient_plan(self, data, coords, native.outline_matrix(matrix), values)
            plan.position_gradient(data, coords, matrix, values, for_coords, for_matrix)
        return for_coords, None if for_matrix is None else moved(for_matrix, HOST)

    def pull_back(
        self, data: Array, coords: Array, matrix: Array | None, values: Array
    ) -> tuple[Array, Array | None]:
        """Return `splat` and the gradient for the coords, in one sweep if the layouts allow."""
        plan = _joint_plan(self, data, coords, native.outline_matrix(matrix), values)
        if plan is None:
            for_coords, _ = self.position_gradient(data, coords, matrix, values, (True, False))
            return self.splat(values, coords, matrix), for_coords
        for_coords = empty(coords.shape, coords.dtype, HOST)
        return plan.pull_back(data, coords, matrix, values, for_coords), for_coords

    def result_order(self, source: Layout, is_splat: bool) -> list[int]:
        """Return the memory order of what `sample` or `splat` makes from `source`."""
        return (sums_layout if is_splat else values_layout)(self, source).memory_order()

    def lands_on_samples(self, matrix: Array) -> bool:
        """Whether a warp only moves samples, to rounding, so that it can copy them bit for bit."""
        if len(matrix) > len(self.axes) or not _keeps_samples(self):
            return False
        farthest = [*(self.values_shape[axis] for axis in self.point_axes), 1]
        slack = native.sample_slack(max(self.data_shape[axis.axis] for axis in self.axes))
        return all(
            sum(abs(entry - round(entry)) * n for entry, n in zip(row, farthest, strict=True))
            <= slack
            for row in matrix.tolist()
        )


def _keeps_samples(job: Sampling) -> bool:
    if any(axis.derivative for axis in job.axes):
        return False
    return job.prefilters if job.filter in SPLINES else native.keeps_samples(job.filter)


@caches.memoized
def _with_prefilter(job: Sampling) -> tuple[Prefilter, Sampling]:
    dtype = compute_dtype(
        job.data_dtype, job.values_dtype, job.filters, job.spline_fill, job.is_precise
    )
    tail = tail_length(job.filter, job.padding, dtype)
    axes = tuple(PrefilterAxis(a.axis, job.filter, a.boundary, tail) for a in job.axes)
    prefilter = Prefilter(
        axes, job.data_shape, job.data_dtype, dtype, job.spline_fill, is_private=True
    )
    return prefilter, job._replace(data_dtype=dtype, prefilters=False, tail=tail)


# These four settle all that does not depend on the values, and return what is left to do.


@caches.keep_last(64)
def _sampler(
    job: Sampling, data: Array, coords: Array | None, matrix: MatrixOutline, out: Array | None
) -> Callable[..., Array]:
    device, dtype = common_device(data, coords, out), job.values_dtype
    if 0 in job.values_shape:
        return lambda data, coords, matrix, out: (
            empty(job.values_shape, dtype, device) if out is None else out
        )
    if dtype.kind == "c" and data.dtype.kind != "c":
        return lambda data, *others: job.sample(data.astype(dtype), *others)
    rows, is_whole = matrix
    if coords is None and is_whole and len(rows) == len(job.axes) and _keeps_samples(job):
        job = job._replace(filter="nearest")
    source = Layout.of(data)
    target = values_layout(job, source) if out is None else Layout.of(out)
    layouts = source, target, _layout(coords)
    plan = functools.cache(lambda: new_plan(job, *layouts, matrix, False, target, device))
    if device != HOST:

        def queue(data: Array, coords: Any, matrix: Any, out: Any) -> Array:
            # A result that cannot be allocated fails before its tables are built.
            out = empty_with(target, device) if out is None else out
            return plan().sample(data, coords, matrix, out)

        return queue
    if (
        not may_be_beyond_float64(source.dtype, target.dtype, job.fill)
        or job.filter == "label"
        or job.marks
        or (job.filter == "nearest" and source.dtype.name == target.dtype.name)
    ):
        return plan().sample
    return lambda data, coords, matrix, out: plan().sample(
        data, coords, matrix, out, wide=is_beyond_float64(data, job.fill)
    )


@caches.keep_last(64)
def _splatter(
    job: Sampling, values: Array, coords: Array | None, matrix: MatrixOutline
) -> Callable[..., Array]:
    device, dtype = common_device(values, coords), job.data_dtype
    if values.size == 0:
        return lambda *arrays: zeros(job.data_shape, dtype, device)
    if dtype.kind == "c" and values.dtype.kind != "c":
        return lambda values, *positions: job.splat(values.astype(dtype), *positions)
    source = Layout.of(values)
    target = sums_layout(job, source)
    layouts = target, source, _layout(coords)
    plan = functools.cache(lambda: new_plan(job, *layouts, matrix, True, target, device))

    def run(values: Array, coords: Any, matrix: Any) -> Array:
        if may_be_beyond_float64(values.dtype, dtype, 0) and is_beyond_float64(values, 0):
            raise ValueError(
                "values has integers beyond 2**40, whose sums would not be exact to one level;"
                " convert them to float64"
            )
        sums: Array = empty_with(target, device)
        plan().splat(values, coords, matrix, sums)
        return sums if sums.dtype == dtype else converted(sums, dtype)

    return plan().splat if device == HOST and target.dtype == dtype else run


@caches.keep_last(64)
def _gradient_plan(
    job: Sampling, data: Array, coords: Array | None, matrix: MatrixOutline, values: Array
) -> native.PointPlan:
    layouts = Layout.of(data), Layout.of(values), _layout(coords)
    return new_plan(job, *layouts, matrix, True, None, device_of(data))


@caches.keep_last(64)
def _joint_plan(
    job: Sampling, data: Array, coords: Array, matrix: MatrixOutline, values: Array
) -> native.PointPlan | None:
    if common_device(data, coords, values) != HOST or values.size == 0 or job.filter == "nearest":
        return None
    source = Layout.of(values)
    sums = sums_layout(job, source)
    if not (values.dtype == job.data_dtype == sums.dtype and sums.lies_like(Layout.of(data))):
        return None
    return new_plan(job, sums, source, Layout.of(coords), matrix, True, sums, HOST)


def _layout(array: Array | None) -> Layout | None:
    return None if array is None else Layout.of(array)


def _with_kind_of(dtype: np.dtype[Any], array: Array) -> Array:
    return array.astype(dtype) if dtype.kind == "c" and array.dtype.kind != "c" else array
