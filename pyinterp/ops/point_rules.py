"""Sampling and splatting as differentiable operations.

Each is the other's transpose, and the positions' gradient is sampling with the filter's derivative.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import native
from .._core.points import Sampling
from .._core.precision import has_holes
from .._core.splines import check_within_one_level, spoilt, without_holes
from .._device import as_array, zeros
from ..autograd import (
    ShapeDtype,
    Tensor,
    apply_linear,
    apply_operation,
    device_of,
    has_tensor,
    move,
    values_of,
)
from ..autograd.dtypes import accumulator
from . import arrays, labels, outputs
from .arrays import Array, ArrayOrTensor

# The gradient of the array reads the positions, and theirs reads everything.
READS = ((1, 2), (0, 1, 2), (0, 1, 2))


def apply_sampling(
    job: Sampling, data: Any, coords: Any, matrix: Any, out: Array | None = None
) -> ArrayOrTensor:
    if out is not None:
        outputs.check_out(out, job.values_shape, data, coords, matrix)
    if is_recorded := has_tensor(data, coords, matrix):
        if job.filter == "label":
            labels.refuse_gradient()
        arrays.check_carries_gradient(job.values_dtype)
    samples = None
    if job.interpolates_spline:
        job, samples, data = _on_coefficients(job, data, coords, matrix)
    if not is_recorded:
        return job.sample(data, coords, matrix, out)

    has_prefilter = samples is not None

    def backward(cotangent: Any, needed: Sequence[bool], saved: Sequence[Any]) -> Sequence[Any]:
        data, coords, matrix = saved[:3]
        dtype = accumulator(job.data_dtype)
        transposed = job if dtype is job.data_dtype else job._replace(data_dtype=dtype)
        present, for_samples = cotangent, None
        if has_prefilter and needed[0] and has_holes(as_array(values_of(cotangent))):
            # They pass the prefilter by, which would spread them along whole lines.
            present, holes = without_holes(cotangent)
            for_samples = spoilt(
                zeros((), dtype, device_of(holes)), _reach(job, holes, coords, matrix)
            )
        elif tuple(needed[:3]) == (True, True, False) and _is_direct(job, *saved[:3], cotangent):
            return *transposed.pull_back(data, coords, matrix, as_array(cotangent)), None, None
        for_data = apply_splat(transposed, present, coords, matrix) if needed[0] else None
        for_positions = _position_gradient(job, data, coords, matrix, cotangent, needed)
        return for_data, *for_positions, for_samples

    def forward(data: Any, coords: Any, matrix: Any, samples: Any) -> Any:
        return job.sample(data, coords, matrix)

    def outline() -> ShapeDtype:
        return ShapeDtype(job.values_shape, job.values_dtype, device_of(data))

    return apply_operation(
        forward, backward, (data, coords, matrix, samples), (*READS, ()), outline
    )


def _on_coefficients(
    job: Sampling, data: Any, coords: Any, matrix: Any
) -> tuple[Sampling, Any, Any]:
    """Return the job that is left, the data if it has a prefilter, and what that job samples."""
    if coords is None and not isinstance(matrix, Tensor) and job.lands_on_samples(matrix):
        return job._replace(filter="nearest"), None, data
    if job.checks_levels:
        check_within_one_level(data, job.values_dtype, job.spline_fill)
    prefilter, job = job.with_prefilter()
    return job, data, apply_linear(prefilter, data)


def _reach(job: Sampling, holes: Any, coords: Any, matrix: Any) -> Any:
    """Find the samples within the B-spline's support of the points that are holes."""
    support = job.support()._replace(data_dtype=np.dtype(np.float32), values_dtype=holes.dtype)
    return support.splat(as_array(holes), values_of(coords), values_of(matrix)) != 0


def apply_splat(job: Sampling, values: Any, coords: Any, matrix: Any) -> ArrayOrTensor:
    if job.filter == "label":
        labels.refuse_splat()
    if job.interpolates_spline:
        if isinstance(coords, Tensor):
            arrays.check_carries_gradient(job.data_dtype)
        if has_holes(values_of(values)):
            present, holes = without_holes(values)
            sums = apply_splat(job, present, coords, matrix)
            return spoilt(sums, _reach(job, holes, coords, matrix))
        check_within_one_level(values, job.data_dtype, 0)
        prefilter, job = job.with_prefilter()
        sums = apply_splat(job, values, coords, matrix)
        return apply_linear(prefilter.transposed(prefilter.source_dtype), sums)
    if not has_tensor(values, coords, matrix):
        return job.splat(as_array(values), coords, matrix)
    arrays.check_carries_gradient(job.data_dtype)
    values_dtype = accumulator(values.dtype)

    def backward(cotangent: Any, needed: Sequence[bool], saved: Sequence[Any]) -> Sequence[Any]:
        values, coords, matrix = saved[:3]
        linear = job._replace(data_dtype=cotangent.dtype, values_dtype=values_dtype, fill=0)
        for_values = apply_sampling(linear, cotangent, coords, matrix) if needed[0] else None
        return for_values, *_position_gradient(linear, cotangent, coords, matrix, values, needed)

    def outline() -> ShapeDtype:
        return ShapeDtype(job.data_shape, job.data_dtype, device_of(values))

    return apply_operation(job.splat, backward, (values, coords, matrix), READS, outline)


def _is_direct(job: Sampling, *operands: Any) -> bool:
    """Whether the engine makes the positions' gradient: a first one, which nothing records."""
    return not any(axis.derivative for axis in job.axes) and not has_tensor(*operands)


def _position_gradient(
    job: Sampling, data: Any, coords: Any, matrix: Any, values: Any, needed: Sequence[bool]
) -> tuple[Any, Any]:
    """Return the gradients of `sum(values * sample(data))` for the coords and the matrix."""
    if not (needed[1] or needed[2]):
        return None, None
    if _is_direct(job, data, coords, matrix, values):
        return job.position_gradient(data, coords, matrix, as_array(values), (needed[1], needed[2]))

    # The same from differentiable operations, for derivatives of this gradient.
    slopes = np.stack(
        [_weighted_slope(job, k, data, coords, matrix, values) for k in range(len(job.axes))], -1
    )
    device = device_of(slopes)
    for_coords = for_matrix = None
    if needed[1]:
        for_coords = slopes * move(np.array([axis.scale for axis in job.axes]), device)
    if needed[2]:
        for_matrix = move(_matrix_gradient(move(matrix, device), slopes), device_of(matrix))
    return for_coords, for_matrix


def _weighted_slope(
    job: Sampling, component: int, data: Any, coords: Any, matrix: Any, values: Any
) -> Any:
    axes = list(job.axes)
    axes[component] = axes[component]._replace(derivative=axes[component].derivative + 1)
    if axes[component].derivative > native.MAX_DERIVATIVE:
        raise ValueError(f"positions have derivatives up to order {native.MAX_DERIVATIVE} only")
    precise = np.complex128 if job.values_dtype.kind == "c" else np.float64
    dtype = job.values_dtype if job.values_dtype.char in "fF" else np.dtype(precise)
    slope = apply_sampling(job._replace(axes=tuple(axes), values_dtype=dtype), data, coords, matrix)
    products = np.real(np.conj(values) * slope) if dtype.kind == "c" else values * slope
    carried = [axis for axis in range(len(job.values_shape)) if axis not in job.point_axes]
    by_point = np.transpose(products, (*job.point_axes, *carried))
    return np.sum(by_point, axis=tuple(range(len(job.point_axes), by_point.ndim)))


def _matrix_gradient(matrix: Any, slopes: Any) -> Any:
    *shape, rank = slopes.shape
    lines = [*np.indices(shape, np.float64, sparse=True), np.ones(())]
    indices = np.stack([np.broadcast_to(move(line, device_of(slopes)), shape) for line in lines])
    indices = indices.reshape(rank + 1, -1)
    slopes = slopes.reshape(-1, rank).T
    if len(matrix) == rank:
        return slopes @ indices.T
    products = matrix @ indices
    # A point on the horizon has no slope.
    divisor = np.where(products[-1:] == 0, 1.0, products[-1:])
    slopes = slopes / divisor
    for_divisor = -np.sum(slopes * products[:-1] / divisor, axis=0, keepdims=True)
    return np.concatenate([slopes, for_divisor]) @ indices.T
