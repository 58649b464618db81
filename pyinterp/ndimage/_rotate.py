"""`rotate`: turning the planes of an array about their centres."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _intake
from .._layout import Shape
from ..autograd import Tensor, device_of
from ..ops import arguments
from ..ops.arrays import Array, ArrayOrTensor
from ._affine import run_affine
from ._inputs import as_geometry, as_numbers
from ._output import checked_output
from ._spline import checked_spline


def rotate(
    input: ArrayLike | Tensor,
    angle: float | Tensor,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Array | DTypeLike | None = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> ArrayOrTensor:
    """Turn an array about its centre, in the plane of two axes.

    Parameters
    ----------
    input
        An array of two or more axes, any strides and any numeric dtype, or a Tensor.
    angle
        In degrees. An image, shown with its first row on top, turns anticlockwise.
    axes
        The two axes of the plane, in either order. The others are carried along.
    reshape
        Whether the output grows to hold all of the turned input. With a Tensor as `angle`, the
        gradient takes that shape as fixed.
    output, order, mode, cval, prefilter
        As for `map_coordinates`.

    Returns
    -------
    ndarray or Tensor
        A Tensor if `input` or `angle` is one.

    Examples
    --------
    >>> rotate([[1, 2, 3], [4, 5, 6]], 90)
    array([[3, 6],
           [2, 5],
           [1, 4]])
    """
    x = as_numbers("input", input, is_copied=type(order) is int and order == 0)
    matrix, shape, carried = _geometry(x.shape, angle, axes, bool(reshape), device_of(x))
    target = checked_output(output, x.dtype, shape)
    spline = checked_spline(order, mode, cval, prefilter, target.dtype)
    return run_affine(x, matrix, carried, spline, target)


@arguments.memoized
def _geometry(
    inputs: Shape, angle: Any, axes: Any, reshape: bool, device: str
) -> tuple[ArrayOrTensor, Shape, Shape]:
    """Return the matrix for the plane, the output's shape, and the axes that are carried."""
    first, second = _checked_plane(axes, inputs)
    if _intake.unit_of(angle) is not None:
        angle = _intake.as_pure_numbers("angle", angle, ("degree",))
    degrees = as_geometry("angle", angle, device)
    if degrees.ndim:
        raise ValueError(f"angle must be one number, but has the shape {degrees.shape}")
    cos, sin = _cos_and_sin(degrees if isinstance(degrees, Tensor) else degrees.item())
    height, width, outputs = inputs[first], inputs[second], list(inputs)
    if reshape:
        along, across = abs(cos.item()), abs(sin.item())
        outputs[first] = int(along * height + across * width + 0.5)
        outputs[second] = int(across * height + along * width + 0.5)
    row, column = (outputs[first] - 1) / 2, (outputs[second] - 1) / 2
    entries = [
        *(cos, sin, (height - 1) / 2 - (cos * row + sin * column)),
        *(-sin, cos, (width - 1) / 2 - (cos * column - sin * row)),
    ]
    matrix = np.stack(entries) if isinstance(degrees, Tensor) else np.array(entries)
    carried = (*range(first), *range(first + 1, second), *range(second + 1, len(inputs)))
    return matrix.reshape(2, 3), arguments.possible_shape("angle", outputs), carried


@arguments.memoized
def _checked_plane(axes: Any, shape: tuple[int, ...]) -> list[int]:
    if len(shape) < 2:
        raise ValueError(f"input must have at least two axes, not the shape {shape}")
    if not np.iterable(axes):
        raise TypeError(f"axes must be a pair of integers, not {axes!r}")
    listed = [arguments.finite("axes", axis) for axis in axes]
    if len(listed) != 2 or not all(axis.is_integer() for axis in listed):
        raise ValueError(f"axes must be a pair of integers, not {axes!r}")
    return sorted(arguments.checked_axes(tuple(map(int, listed)), len(shape)))


def _cos_and_sin(degrees: ArrayOrTensor) -> tuple[ArrayOrTensor, ArrayOrTensor]:
    """Whole quarter turns are taken out first, so that they are exact and only move samples."""
    value = degrees.item() if isinstance(degrees, Tensor) else degrees
    within_a_turn = math.fmod(value, 360)
    quarters = int(within_a_turn / 90 + math.copysign(0.5, value))
    # `degrees - value` is zero, and carries a Tensor's gradient.
    radians = (degrees - value + (within_a_turn - 90 * quarters)) * (math.pi / 180)
    cos, sin = np.cos(radians), np.sin(radians)
    for _ in range(quarters % 4):
        cos, sin = -sin, cos
    return cos, sin
