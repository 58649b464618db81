"""The point engine: `data` is what is sampled, `values` what is read from it.

It runs on the device of its arrays. A matrix and its gradient are always on the host.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import caches, native
from .device import HOST, common_device, empty, empty_with, moved, registry, zeros
from .layout import Layout, Shape, packed_strides
from .precision import is_beyond_float64, may_be_beyond_float64, rounded_away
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
    tail: int = 0
    # For a part of a larger warp on the host, where it starts on each point axis. Forward only, and
    # the part must be longer than 1 on each axis on which the whole is.
    first_index: Shape = ()

    @property
    def filters(self) -> list[str]:
        return [self.filter] * len(self.axes)

    @property
    def interpolates_spline(self) -> bool:
        """Whether it must be split by `with_prefilter` before it can run."""
        return self.prefilters and self.filter in SPLINES

    @property
    def spline_fill(self) -> complex:
        """The fill value, if the prefilter reads it."""
        return self.fill if any(axis.boundary == "constant" for axis in self.axes) else 0

    def with_prefilter(self) -> tuple[Prefilter, Sampling]:
        """Return the prefilter, and the sampling of its coefficients."""
        dtype = compute_dtype(self.data_dtype, self.values_dtype, self.filters, self.spline_fill)
        tail = tail_length(self.filter, self.padding, dtype)
        axes = tuple(PrefilterAxis(a.axis, self.filter, a.boundary, tail) for a in self.axes)
        prefilter = Prefilter(
            axes, self.data_shape, self.data_dtype, dtype, self.spline_fill, is_private=True
        )
        return prefilter, self._replace(data_dtype=dtype, prefilters=False, tail=tail)

    def sample(
        self, data: Array, coords: Array | None, matrix: Array | None, out: Array | None = None
    ) -> Array:
        device = common_device(data, coords, out)
        if 0 in self.values_shape:
            return empty(self.values_shape, self.values_dtype, device) if out is None else out
        job, matrix = self, _packed(matrix)
        if coords is None and self.lands_on_samples(matrix):
            job = self._replace(filter="nearest")
        data = _with_kind_of(self.values_dtype, data)
        source = _layout(data)
        target = _values_layout(self, source) if out is None else _layout(out)
        out = empty_with(target, device) if out is None else out
        plan = plan_for(job, source, target, _layout(coords), _outline(matrix), False, device)
        wide = (
            may_be_beyond_float64(data.dtype, out.dtype, self.fill)
            and job.filter != "label"
            and not (job.filter == "nearest" and data.dtype.name == out.dtype.name)
            and is_beyond_float64(data, self.fill)
        )
        plan.sample(data, coords, matrix, out, wide)
        return out

    def splat(self, values: Array, coords: Array | None, matrix: Array | None) -> Array:
        device = common_device(values, coords)
        if values.size == 0:
            nothing: Array = zeros(self.data_shape, self.data_dtype, device)
            return nothing
        if may_be_beyond_float64(values.dtype, self.data_dtype, 0) and is_beyond_float64(values, 0):
            raise ValueError(
                "values has integers beyond 2**40, whose sums would not be exact to one level;"
                " convert them to float64"
            )
        values = _with_kind_of(self.data_dtype, values)
        source = _layout(values)
        target = _sums_layout(self, source)
        sums: Array = empty_with(target, device)
        plan = plan_for(self, target, source, _layout(coords), _outline(matrix), True, device)
        plan.splat(values, coords, _packed(matrix), sums)
        return sums if sums.dtype == self.data_dtype else converted(sums, self.data_dtype)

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
            layouts = _layout(data), _layout(values), _layout(coords)
            plan = plan_for(self, *layouts, _outline(matrix), True, device)
            plan.position_gradient(data, coords, _packed(matrix), values, for_coords, for_matrix)
        return for_coords, None if for_matrix is None else moved(for_matrix, HOST)

    def result_order(self, source: Layout, is_splat: bool) -> list[int]:
        """Return the memory order of what `sample` or `splat` makes from `source`."""
        return (_sums_layout if is_splat else _values_layout)(self, source).memory_order()

    def lands_on_samples(self, matrix: Array | None) -> bool:
        """Whether a warp only moves samples, so that it can copy them bit for bit."""
        if matrix is None or len(matrix) > len(self.axes) or any(a.derivative for a in self.axes):
            return False
        if self.filter in SPLINES and not self.prefilters:
            return False
        return all(float(entry).is_integer() for entry in matrix.ravel().tolist())


def _layout(array: Array | None) -> Any:
    return None if array is None else Layout(array.shape, array.strides, array.dtype)


def _packed(matrix: Array | None) -> Array | None:
    return None if matrix is None else np.array(matrix, np.float64, order="C")


def _outline(matrix: Array | None) -> tuple[int, ...]:
    """Return all that a plan needs of a matrix: for each row, the column that weighs most."""
    return () if matrix is None else tuple(np.abs(matrix[:, :-1]).argmax(axis=1).tolist())


def _with_kind_of(dtype: np.dtype[Any], array: Array) -> Array:
    return array.astype(dtype) if dtype.kind == "c" and array.dtype.kind != "c" else array


def _order_like(source: Layout, rank: int, partners: Mapping[int, int], default: int) -> list[int]:
    """Order `rank` axes as their partners lie in `source`."""
    order = source.memory_order()
    if order == sorted(order):
        return list(range(rank))
    if order == sorted(order, reverse=True):
        return list(reversed(range(rank)))
    return sorted(range(rank), key=lambda axis: order.index(partners.get(axis, default)))


def _partners(job: Sampling) -> list[tuple[int, int]]:
    """Pair data axes with the values axes that take their place in memory."""
    batch = [axis for _, axis in job.carried]
    points = sorted(axis for axis in job.point_axes if axis not in batch)
    sampled = sorted(axis.axis for axis in job.axes)
    return [*job.carried, *zip(reversed(sampled), reversed(points), strict=False)]


@functools.lru_cache(maxsize=64)
def _values_layout(job: Sampling, data: Layout) -> Layout:
    partners = {values_axis: data_axis for data_axis, values_axis in _partners(job)}
    outermost = min((axis.axis for axis in job.axes), key=data.memory_order().index)
    order = _order_like(data, len(job.values_shape), partners, outermost)
    return Layout.packed(job.values_shape, job.values_dtype, order)


@functools.lru_cache(maxsize=64)
def _sums_layout(job: Sampling, values: Layout) -> Layout:
    dtype = job.data_dtype
    if dtype.kind in "iub":
        dtype = np.dtype(np.float64)
    dtype = np.dtype(np.float32) if dtype.itemsize == 2 else dtype.newbyteorder("=")
    order = _order_like(values, len(job.data_shape), dict(_partners(job)), [*job.point_axes, 0][0])
    return Layout.packed(job.data_shape, dtype, order)


@caches.keep_last(64)
def plan_for(
    job: Sampling,
    data: Layout,
    values: Layout,
    coords: Layout | None,
    matrix: tuple[int, ...],
    transposed: bool,
    device: str,
) -> native.PointPlan:
    point_shape = tuple(job.values_shape[axis] for axis in job.point_axes)
    coords_shape = (*point_shape, len(job.axes))
    if (data.shape, values.shape) != (job.data_shape, job.values_shape) or (
        coords and coords.shape != coords_shape
    ):
        raise ValueError(f"the shapes {data.shape} and {values.shape} do not fit the points")
    coords_order = range(len(coords_shape))
    gradient = coords and coords._replace(
        strides=packed_strides(coords_shape, coords.dtype.itemsize, coords_order)
    )
    data_place, values_place = data.memory_order().index, values.memory_order().index
    batches = {axis: data.strides[data_axis] for data_axis, axis in job.carried}
    points = [
        {
            "size": values.shape[axis],
            "is_batch": axis in batches,
            "data_stride": batches.get(axis, 0),
            "values_stride": values.strides[axis],
            "coords_stride": coords.strides[column] if coords else 0,
            "gradient_stride": gradient.strides[column] if gradient else 0,
            "column": column,
        }
        for column, axis in sorted(
            enumerate(job.point_axes), key=lambda p: (p[1] not in batches, values_place(p[1]))
        )
        if values.shape[axis] > 1
    ]
    carried = [
        (data.shape[data_axis], data.strides[data_axis], values.strides[axis])
        for data_axis, axis in sorted(job.carried, key=lambda pair: data_place(pair[0]))
        if axis not in job.point_axes and data.shape[data_axis] > 1
    ]
    if job.rounds_away and job.filter == "nearest":
        job = job._replace(fill=rounded_away(job.fill, values.dtype))
    fill = (job.fill.real, job.fill.real)
    if data.dtype.kind == "c":
        carried.append((2, data.dtype.itemsize // 2, values.dtype.itemsize // 2))
        fill = (job.fill.real, job.fill.imag)
    return native.PointPlan(
        job,
        data.for_kernels(range(len(data.shape))),
        values.for_kernels(range(len(values.shape))),
        coords,
        gradient,
        sorted(job.axes, key=lambda axis: data_place(axis.axis)),
        carried,
        points,
        fill,
        matrix,
        transposed,
        registry.planning_target(device),
    )
