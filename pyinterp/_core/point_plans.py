"""How the point engine's results lie in memory, and its plan for a job on given layouts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from .._device import registry
from .._layout import Layout, packed_strides
from . import native
from .precision import rounded_away

if TYPE_CHECKING:
    from .points import Sampling

# All that a plan needs of a matrix, as `native.outline_matrix` gives it.
MatrixOutline = tuple[tuple[int, ...], bool]


def values_layout(job: Sampling, data: Layout) -> Layout:
    partners = {values_axis: data_axis for data_axis, values_axis in _partners(job)}
    outermost = min((axis.axis for axis in job.axes), key=data.memory_order().index)
    order = _order_like(data, len(job.values_shape), partners, outermost)
    return Layout.packed(job.values_shape, job.values_dtype, order)


def sums_layout(job: Sampling, values: Layout) -> Layout:
    dtype = job.data_dtype
    if dtype.kind in "iub":
        dtype = np.dtype(np.float64)
    dtype = np.dtype(np.float32) if dtype.itemsize == 2 else dtype.newbyteorder("=")
    order = _order_like(values, len(job.data_shape), dict(_partners(job)), [*job.point_axes, 0][0])
    return Layout.packed(job.data_shape, dtype, order)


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


def new_plan(
    job: Sampling,
    data: Layout,
    values: Layout,
    coords: Layout | None,
    matrix: MatrixOutline,
    transposed: bool,
    result: Layout | None,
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
    # The kernels find alpha as the last channel of the last one.
    pairs = sorted(job.carried, key=lambda pair: (pair[0] == job.alpha, data_place(pair[0])))
    pairs = [
        (own, axis) for own, axis in pairs if axis not in job.point_axes and data.shape[own] > 1
    ]
    carried = [(data.shape[own], data.strides[own], values.strides[axis]) for own, axis in pairs]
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
        _fills_in_order(job, [own for own, _ in pairs]),
        matrix[0],
        transposed,
        result,
        registry.planning_target(device),
    )


def _fills_in_order(job: Sampling, carried: list[int]) -> list[float]:
    if job.fills is None:
        return []
    fills = np.moveaxis(job.fills.array(), carried, range(len(carried)))
    shape = [job.data_shape[axis] for axis in carried] + [1] * (fills.ndim - len(carried))
    return list(np.broadcast_to(fills, shape).flat)
