"""Sampling and splatting as differentiable operations.

Each is the other's transpose, and the positions' gradient is sampling with the filter's derivative.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import native
from .._device import as_array
from .._spec import DType, Spec
from ..autograd import (
    ShapeDtype,
    apply_linear,
    apply_operation,
    device_of,
    has_tensor,
    move,
    values_of,
)
from ..autograd.dtypes import accumulator
from . import arrays, footprint_rules
from .arrays import ArrayOrTensor, choose

# The gradient of the array reads the positions, and theirs reads everything.
READS = ((1, 2), (0, 1, 2), (0, 1, 2))


def apply_sampling(spec: Spec, x: Any, coords: Any, matrix: Any) -> ArrayOrTensor:
    """Run a spec that is linear in `x`."""
    if not has_tensor(x, coords, matrix):
        return spec(as_array(x), None, coords, matrix)
    whole, samples = spec, None
    # The positions' gradient then finds the coefficients on the tape.
    if spec.interpolates_spline and (
        steps := native.split(spec, as_array(values_of(x)), values_of(matrix))
    ):
        spec, samples, x = steps[1], x, apply_linear(steps[0], x)
    dtype = accumulator(x.dtype)

    def backward(cotangent: Any, needed: Sequence[bool], saved: Sequence[Any]) -> Sequence[Any]:
        x, coords, matrix = saved[:3]
        present, for_samples = cotangent, None
        if needed[3] and not native.is_finite(plain := as_array(values_of(cotangent))):
            # What they spoil passes the prefilter by, which would spread it along whole lines.
            sums = whole.transpose(plain, dtype, values_of(coords), values_of(matrix))
            for_samples = choose(np.logical_not(np.isnan(sums)), 0, sums)
            present = _finite_part(cotangent)
        elif tuple(needed[:3]) == (True, True, False) and _is_direct(spec, *saved[:3], cotangent):
            _check_has_slopes(spec)
            return *spec.pull_back(x, coords, matrix, as_array(cotangent), dtype), None, None
        for_x = apply_splat(spec, present, dtype, coords, matrix) if needed[0] else None
        return for_x, *_position_gradient(spec, x, coords, matrix, cotangent, needed), for_samples

    def forward(x: Any, coords: Any, matrix: Any, samples: Any) -> Any:
        return spec(x, None, coords, matrix)

    def shape_dtype() -> ShapeDtype:
        return ShapeDtype(spec.target_shape, spec.target_dtype, device_of(x))

    reads = (*READS, READS[0])
    return apply_operation(forward, backward, (x, coords, matrix, samples), reads, shape_dtype)


def apply_splat(spec: Spec, values: Any, dtype: DType, coords: Any, matrix: Any) -> ArrayOrTensor:
    """Run the transpose of a spec that is linear, into `dtype`."""
    if not has_tensor(values, coords, matrix):
        return spec.transpose(as_array(values), dtype, coords, matrix)
    arrays.check_carries_gradient(dtype)
    if spec.interpolates_spline and not spec.has_footprints(values_of(matrix)):
        return _splat_by_steps(spec, values, dtype, coords, matrix)
    linear = spec.replace(dtype=accumulator(values.dtype), fill=0)

    def backward(cotangent: Any, needed: Sequence[bool], saved: Sequence[Any]) -> Sequence[Any]:
        values, coords, matrix = saved[:3]
        for_values = apply_sampling(linear, cotangent, coords, matrix) if needed[0] else None
        return for_values, *_position_gradient(linear, cotangent, coords, matrix, values, needed)

    def forward(values: Any, coords: Any, matrix: Any) -> Any:
        return spec.transpose(values, dtype, coords, matrix)

    def shape_dtype() -> ShapeDtype:
        return ShapeDtype(spec.source_shape, dtype, device_of(values))

    return apply_operation(forward, backward, (values, coords, matrix), READS, shape_dtype)


def _splat_by_steps(spec: Spec, values: Any, dtype: DType, coords: Any, matrix: Any) -> Any:
    plain, *positions = map(values_of, (values, coords, matrix))
    if not native.is_finite(as_array(plain)):
        is_spoilt = np.isnan(spec.transpose(as_array(plain), dtype, *positions))
        present = _finite_part(values)
        return choose(is_spoilt, np.nan, _splat_by_steps(spec, present, dtype, coords, matrix))
    prefilter, sampling = spec.spline_steps(dtype)
    sums = apply_splat(sampling, values, prefilter.target_dtype, coords, matrix)
    return apply_linear(prefilter.transposed(dtype), sums)


def _finite_part(values: ArrayOrTensor) -> ArrayOrTensor:
    return choose(np.logical_not(np.isfinite(values)), 0, values)


def _check_has_slopes(spec: Spec) -> None:
    if "area" in spec.modes:
        raise arrays.NoGradientError(
            "mode='area' has a gradient for the data alone; detach the positions, or pass"
            " mode='linear' with antialias=True"
        )


def _is_direct(spec: Spec, *operands: Any) -> bool:
    """Whether the engine makes the positions' gradient: a first one, which nothing records."""
    return not spec.has_derivative and not has_tensor(*operands)


def _position_gradient(
    spec: Spec, x: Any, coords: Any, matrix: Any, values: Any, needed: Sequence[bool]
) -> tuple[Any, Any]:
    """Return the gradients of `sum(values * sample(x))` for the coords and the matrix."""
    if not (needed[1] or needed[2]):
        return None, None
    _check_has_slopes(spec)
    if _is_direct(spec, x, coords, matrix, values):
        return spec.position_gradient(x, coords, matrix, as_array(values), (needed[1], needed[2]))
    if spec.has_footprints(values_of(matrix)):
        if _mixes_splines(spec, values_of(matrix)):
            return _gradient_by_items(spec, x, coords, matrix, values, needed)
        return footprint_rules.position_gradient(spec, x, coords, matrix, values, needed)

    # The same from differentiable operations, for derivatives of this gradient.
    slopes = np.stack(
        [_weighted_slope(spec, k, x, coords, matrix, values) for k in range(len(spec.axes))], -1
    )
    device = device_of(slopes)
    for_coords = for_matrix = None
    if needed[1]:
        for_coords = slopes * move(np.array(spec.scales), device)
    if needed[2]:
        for_matrix = move(_matrix_gradient(move(matrix, device), slopes), device_of(matrix))
    return for_coords, for_matrix


def _mixes_splines(spec: Spec, matrix: Any) -> bool:
    """Whether a batch with footprints has items without, whose splines are not cut off."""
    if spec.batch is None or matrix is None or not spec.interpolates_spline:
        return False
    item = spec.one_channel(spec.batch, 0)
    return not all(item.has_footprints(matrix[k : k + 1]) for k in range(len(matrix)))


def _gradient_by_items(
    spec: Spec, x: Any, coords: Any, matrix: Any, values: Any, needed: Sequence[bool]
) -> tuple[Any, Any]:
    assert spec.batch is not None
    axes = (spec.batch, 0, 0, spec.target_axis(spec.batch))
    gradients = []
    for k in range(len(matrix)):
        own = [
            None if array is None else arrays.sliced(array, axis, k, k + 1)
            for array, axis in zip((x, coords, matrix, values), axes, strict=True)
        ]
        item = spec.one_channel(spec.batch, k)
        gradients.append(_position_gradient(item, own[0], own[1], own[2], own[3], needed))
    first, second = (
        np.concatenate([pair[k] for pair in gradients]) if needed[k + 1] else None for k in (0, 1)
    )
    return first, second


def _weighted_slope(
    spec: Spec, component: int, x: Any, coords: Any, matrix: Any, values: Any
) -> Any:
    precise = np.complex128 if spec.target_dtype.kind == "c" else np.float64
    dtype = spec.target_dtype if spec.target_dtype.char in "fF" else np.dtype(precise)
    slope = apply_sampling(spec.derivative(component).replace(dtype=dtype), x, coords, matrix)
    products = np.real(np.conj(values) * slope) if dtype.kind == "c" else values * slope
    batch = () if spec.batch is None else (spec.target_axis(spec.batch),)
    points = (*batch, *spec.point_axes)
    carried = [axis for axis in range(len(spec.target_shape)) if axis not in points]
    by_point = np.transpose(products, (*points, *carried))
    return np.sum(by_point, axis=tuple(range(len(points), by_point.ndim)))


def _matrix_gradient(matrix: Any, slopes: Any) -> Any:
    batch = matrix.shape[:-2]
    *shape, rank = slopes.shape[len(batch) :]
    lines = [*np.indices(shape, np.float64, sparse=True), np.ones(())]
    indices = np.stack([np.broadcast_to(move(line, device_of(slopes)), shape) for line in lines])
    indices = indices.reshape(rank + 1, -1)
    slopes = np.swapaxes(slopes.reshape(*batch, indices.shape[1], rank), -1, -2)
    if matrix.shape[-2] == rank:
        return slopes @ indices.T
    products = matrix @ indices
    # A point on the horizon has no slope.
    divisor = np.where(products[..., -1:, :] == 0, 1.0, products[..., -1:, :])
    slopes = slopes / divisor
    for_divisor = -np.sum(slopes * products[..., :-1, :] / divisor, axis=-2, keepdims=True)
    return np.concatenate([slopes, for_divisor], -2) @ indices.T
