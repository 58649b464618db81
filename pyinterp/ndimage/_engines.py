"""Describing a resampling to an engine, and running it."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._device import empty, full, registry
from .._layout import Shape
from .._spec import AxisMap, Spec, conversion
from ..autograd import Tensor, apply_operation, device_of
from ..ops.arguments import memoized
from ..ops.arrays import Array, ArrayOrTensor
from ..ops.point_arguments import MOST_AXES
from ..ops.resampling import resample
from ._output import Output
from ._spline import FILTERS, Spline

# Each axis that is resampled, with its map.
Maps = tuple[tuple[int, AxisMap], ...]


def run_separable(x: ArrayOrTensor, maps: Maps, spline: Spline, output: Output) -> ArrayOrTensor:
    """Resample the axes that have a map, whose step may be negative, and carry the others."""
    if 0 in x.shape or 0 in output.shape:
        return run_without_samples(spline, output, x)
    device = device_of(x)
    spec, reversed_axes = _separable(x.shape, maps, spline, output.shape, output.dtype, device)

    def run(out: Array | None) -> ArrayOrTensor:
        if isinstance(x, Tensor):
            result = resample(spec, x, None)
            return np.flip(result, reversed_axes) if reversed_axes else result
        if not reversed_axes:
            return resample(spec, x, out)
        out = empty(output.shape, output.dtype, device) if out is None else out
        resample(spec, x, np.flip(out, reversed_axes))
        return out

    return output.write(run, x)


def _as_in_scipy(spec: Spec, spline: Spline, is_precise: bool = True) -> Spec:
    fill = spline.fill or 0
    return spec.replace(fill=fill, rounds_away=True, keeps_levels=False, is_precise=is_precise)


@memoized
def _separable(
    source_shape: Shape,
    maps: Maps,
    spline: Spline,
    shape: Shape,
    dtype: np.dtype[Any],
    device: str,
) -> tuple[Spec, Shape]:
    """Return the spec, and the axes along which its result is reversed."""
    axes = []
    reversed_axes: Shape = ()
    for axis, (step, origin, unit) in maps:
        length = shape[axis]
        if spline.interpolates and (step, origin, length) == (unit, 0, source_shape[axis]):
            continue
        if step < 0:
            # Reversing the output keeps the positions, and so the side on which a tie falls.
            step, origin = -step, origin + step * (length - 1)
            reversed_axes += (axis,)
        axes.append(spline.on(axis)._replace(map=AxisMap(step, origin, unit)))
    spec = Spec("resize", source_shape, shape, dtype, axes)
    return _as_in_scipy(spec, spline, registry.has_float64(device)), reversed_axes


def run_coordinates(
    x: ArrayOrTensor, coords: ArrayOrTensor, spline: Spline, output: Output
) -> ArrayOrTensor:
    """Sample every axis, at `coords` of the shape ``(*output.shape, x.ndim)``."""
    if 0 in x.shape or 0 in output.shape:
        return run_without_samples(spline, output, x, coords)
    spec = _sampling(x.shape, x.ndim, (), spline, output.shape, output.dtype)
    return output.write(lambda out: resample(spec, x, out, coords), x, coords)


def run_matrix(
    x: ArrayOrTensor, matrix: ArrayOrTensor, carried: Shape, spline: Spline, output: Output
) -> ArrayOrTensor:
    """Sample by a matrix with a row for each input axis and a column for each output axis.

    Both leave out the axes that are `carried`. A last column holds the offset.
    """
    if 0 in x.shape or 0 in output.shape:
        return run_without_samples(spline, output, x, matrix)
    # The engine's matrices are square, so the side of lower rank gets axes of length 1.
    rank = max(x.ndim, len(output.shape))
    new_inputs, new_outputs = rank - x.ndim, rank - len(output.shape)
    data = x[(..., *[None] * new_inputs)] if new_inputs else x
    if new_inputs:
        matrix = np.concatenate([matrix, np.zeros((new_inputs, matrix.shape[1]))])
    if new_outputs:
        zeros = np.zeros((len(matrix), new_outputs))
        matrix = np.concatenate([matrix[:, :-1], zeros, matrix[:, -1:]], axis=1)
    shape = output.shape + (1,) * new_outputs
    spec = _sampling(data.shape, x.ndim, carried, spline, shape, output.dtype)

    def run(out: Array | None) -> ArrayOrTensor:
        if not new_outputs:
            return resample(spec, data, out, None, matrix)
        out = None if out is None else out[(..., *[None] * new_outputs)]
        return resample(spec, data, out, None, matrix).reshape(output.shape)

    # A plain matrix is our own copy, which `output` cannot overlap.
    return output.write(run, x, matrix if isinstance(matrix, Tensor) else None)


@memoized
def _sampling(
    source_shape: Shape,
    input_rank: int,
    carried: Shape,
    spline: Spline,
    shape: Shape,
    dtype: np.dtype[Any],
) -> Spec:
    """The data may have axes of length 1 after those of the input."""
    axes = [spline.on(axis) for axis in range(len(source_shape)) if axis not in carried]
    axes = [
        a if a.number < input_rank else a._replace(boundary=a.boundary._replace(name="reflect"))
        for a in axes
    ]
    if len(axes) > (most := MOST_AXES[spline.filter]):
        raise ValueError(
            f"from input of the shape {source_shape} to the shape {shape}, {len(axes)} axes would"
            f" be sampled, but at most {most} can be at order={FILTERS.index(spline.filter)}"
        )
    point_axes = (axis for axis in range(len(shape)) if axis not in carried)
    pairs = zip(carried, carried, strict=True)
    return _as_in_scipy(Spec("sample", source_shape, shape, dtype, axes, point_axes, pairs), spline)


def run_without_samples(spline: Spline, output: Output, *inputs: Any) -> ArrayOrTensor:
    """The result is empty, or the input is and so every point is outside."""
    x = inputs[0]
    if spline.fill is None and 0 not in output.shape:
        raise ValueError(
            f"input of the shape {x.shape} is empty, so it can be sampled only with"
            " mode='constant' or 'grid-constant'"
        )
    fill = np.array([spline.fill or 0], complex if output.dtype.kind == "c" else float)
    (value,) = conversion(fill, output.dtype).replace(rounds_away=True)(fill)

    def run(out: Array | None) -> ArrayOrTensor:
        if out is not None:
            out[...] = value
            return out
        return apply_operation(
            lambda *_: full(output.shape, value, output.dtype, device_of(x)),
            lambda *_: [None] * len(inputs),
            inputs,
        )

    return output.write(run, x, *(other for other in inputs if isinstance(other, Tensor)))
