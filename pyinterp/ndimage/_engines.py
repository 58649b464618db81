"""Describing a resampling to an engine, and running it."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core.points import SampledAxis, Sampling
from .._core.separable import AxisMap, ResizeAxis, Separable, conversion
from .._device import empty, full, registry
from .._layout import Shape
from ..autograd import Tensor, apply_linear, apply_operation, device_of
from ..ops.arguments import memoized
from ..ops.arrays import Array, ArrayOrTensor
from ..ops.point_arguments import MOST_AXES
from ..ops.point_rules import apply_sampling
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
    job, reversed_axes = _separable(
        x.shape, x.dtype, maps, spline, output.shape, output.dtype, device
    )

    def run(out: Array | None) -> ArrayOrTensor:
        if isinstance(x, Tensor):
            result = _run(job, x, None)
            return np.flip(result, reversed_axes) if reversed_axes else result
        if not reversed_axes:
            return _run(job, x, out)
        out = empty(output.shape, output.dtype, device) if out is None else out
        _run(job, x, np.flip(out, reversed_axes))
        return out

    return output.write(run, x)


def _run(
    job: Separable | Sampling, x: Any, out: Array | None, coords: Any = None, matrix: Any = None
) -> ArrayOrTensor:
    if job.interpolates_spline:
        return resample(job, x, out, coords, matrix)
    if isinstance(job, Sampling):
        return apply_sampling(job, x, coords, matrix, out)
    return apply_linear(job, x) if out is None else job(x, out)


@memoized
def _separable(
    source_shape: Shape,
    source_dtype: np.dtype[Any],
    maps: Maps,
    spline: Spline,
    shape: Shape,
    dtype: np.dtype[Any],
    device: str,
) -> tuple[Separable, Shape]:
    """Return the job, and the axes along which its result is reversed."""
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
        axes.append(_resize_axis(axis, AxisMap(step, origin, unit), spline))
    job = Separable(
        tuple(axes), source_shape, source_dtype, shape, dtype, spline.fill or 0,
        rounds_away=True, checks_levels=False, is_precise=registry.has_float64(device),
    )  # fmt: skip
    return job, reversed_axes


def _resize_axis(axis: int, axis_map: AxisMap, spline: Spline) -> ResizeAxis:
    return ResizeAxis(
        axis,
        axis_map,
        spline.filter,
        spline.boundary,
        positions=spline.positions,
        prefilters=spline.interpolates,
        padding=spline.padding,
    )


def run_coordinates(
    x: ArrayOrTensor, coords: ArrayOrTensor, spline: Spline, output: Output
) -> ArrayOrTensor:
    """Sample every axis, at `coords` of the shape ``(*output.shape, x.ndim)``."""
    if 0 in x.shape or 0 in output.shape:
        return run_without_samples(spline, output, x, coords)
    job = _sampling(x.shape, x.dtype, x.ndim, (), spline, output.shape, output.dtype)
    return output.write(lambda out: _run(job, x, out, coords), x, coords)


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
    job = _sampling(data.shape, x.dtype, x.ndim, carried, spline, shape, output.dtype)

    def run(out: Array | None) -> ArrayOrTensor:
        if not new_outputs:
            return _run(job, data, out, None, matrix)
        out = None if out is None else out[(..., *[None] * new_outputs)]
        return _run(job, data, out, None, matrix).reshape(output.shape)

    # A plain matrix is our own copy, which `output` cannot overlap.
    return output.write(run, x, matrix if isinstance(matrix, Tensor) else None)


@memoized
def _sampling(
    data_shape: Shape,
    data_dtype: np.dtype[Any],
    input_rank: int,
    carried: Shape,
    spline: Spline,
    shape: Shape,
    dtype: np.dtype[Any],
) -> Sampling:
    """The data may have axes of length 1 after those of the input."""
    sampled = (axis for axis in range(len(data_shape)) if axis not in carried)
    axes = [
        SampledAxis(axis, component, spline.boundary if axis < input_rank else "reflect")
        for component, axis in enumerate(sampled)
    ]
    if len(axes) > (most := MOST_AXES[spline.filter]):
        raise ValueError(
            f"from input of the shape {data_shape} to the shape {shape}, {len(axes)} axes would be"
            f" sampled, but at most {most} can be at order={FILTERS.index(spline.filter)}"
        )
    return Sampling(
        data_shape,
        data_dtype,
        shape,
        dtype,
        tuple(axes),
        tuple(axis for axis in range(len(shape)) if axis not in carried),
        tuple((axis, axis) for axis in carried),
        spline.filter,
        cubic_a=-0.5,
        fill=spline.fill or 0,
        positions=spline.positions,
        prefilters=spline.interpolates,
        padding=spline.padding,
        rounds_away=True,
        checks_levels=False,
        is_precise=True,
    )


def run_without_samples(spline: Spline, output: Output, *inputs: Any) -> ArrayOrTensor:
    """The result is empty, or the input is and so every point is outside."""
    x = inputs[0]
    if spline.fill is None and 0 not in output.shape:
        raise ValueError(
            f"input of the shape {x.shape} is empty, so it can be sampled only with"
            " mode='constant' or 'grid-constant'"
        )
    fill = np.array([spline.fill or 0], complex if output.dtype.kind == "c" else float)
    (value,) = conversion(fill, output.dtype, rounds_away=True)(fill)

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
