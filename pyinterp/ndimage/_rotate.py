"""`rotate`: turning the planes of an array about their centres."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..autograd import Tensor
from ..ops import arguments
from ..ops.arrays import Array, ArrayOrTensor
from ._affine import run_affine
from ._inputs import as_geometry, as_numbers, entries_of
from ._output import checked_output
from ._spline import checked_spline

_QUARTER_TURN = np.array([[0.0, 1.0], [-1.0, 0.0]])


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
    x = as_numbers("input", input)
    plane = _checked_plane(axes, x.shape)
    degrees = as_geometry("angle", angle, x)
    if degrees.ndim:
        raise ValueError(f"angle must be one number, but has the shape {degrees.shape}")
    turn = _rotation(degrees)
    inputs = np.array([x.shape[axis] for axis in plane])
    outputs = (np.abs(entries_of(turn)) @ inputs + 0.5).astype(int) if reshape else inputs
    lengths = dict(enumerate(x.shape)) | dict(zip(plane, outputs.tolist(), strict=True))
    shape = arguments.possible_shape("angle", list(lengths.values()))
    target = checked_output(output, x.dtype, shape)
    spline = checked_spline(order, mode, cval, prefilter, target.dtype)
    offset = (inputs - 1) / 2 - turn @ ((outputs - 1) / 2)
    matrix = np.concatenate([turn, offset[:, None]], axis=1)
    carried = [axis for axis in range(x.ndim) if axis not in plane]
    return run_affine(x, matrix, carried, spline, target)


def _checked_plane(axes: Any, shape: tuple[int, ...]) -> list[int]:
    if len(shape) < 2:
        raise ValueError(f"input must have at least two axes, not the shape {shape}")
    if not np.iterable(axes):
        raise TypeError(f"axes must be a pair of integers, not {axes!r}")
    listed = [arguments.finite("axes", axis) for axis in axes]
    if len(listed) != 2 or not all(axis.is_integer() for axis in listed):
        raise ValueError(f"axes must be a pair of integers, not {axes!r}")
    return sorted(arguments.checked_axes(tuple(map(int, listed)), len(shape)))


def _rotation(degrees: ArrayOrTensor) -> ArrayOrTensor:
    """Whole quarter turns are taken out first, so that they are exact and only move samples."""
    value = degrees.item()
    within_a_turn = math.fmod(value, 360)
    quarters = int(within_a_turn / 90 + math.copysign(0.5, value))
    # `degrees - value` is zero, and carries a Tensor's gradient.
    radians = (degrees - value + (within_a_turn - 90 * quarters)) * (math.pi / 180)
    cos, sin = np.cos(radians), np.sin(radians)
    for _ in range(quarters % 4):
        cos, sin = -sin, cos
    return cos * np.eye(2) + sin * _QUARTER_TURN
