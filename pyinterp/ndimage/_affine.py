"""Choosing the engine for an affine map, and the axes that need no work."""

from __future__ import annotations

import numpy as np

from .._layout import Shape
from .._spec import AxisMap
from ..autograd import Tensor
from ..ops import arguments
from ..ops.arrays import Array, ArrayOrTensor
from ._engines import Maps, run_matrix, run_separable
from ._output import Output
from ._spline import Spline

# The separable engine counts positions in integers, and its transpose visits each period of the
# boundary that the outputs span. Maps that leap further than this are left to the point engine.
_FARTHEST_POSITION = 2**52
_MOST_PERIODS_IN_A_STEP = 64


def run_affine(
    x: ArrayOrTensor, matrix: ArrayOrTensor, carried: Shape, spline: Spline, output: Output
) -> ArrayOrTensor:
    """`run_matrix`, by the least work."""
    # Every entry of a Tensor has a gradient, the zeros too.
    if not isinstance(matrix, Tensor) and len(output.shape) == x.ndim and _may_be_sparse(matrix):
        maps, matrix, carried = _simplified(matrix, carried, x.shape, output.shape, spline)
        if maps is not None:
            return run_separable(x, maps, spline, output)
    return run_matrix(x, matrix, carried, spline, output)


def _may_be_sparse(matrix: Array) -> bool:
    return len(matrix) < 2 or 0.0 in matrix.ravel().tolist()


@arguments.memoized
def _simplified(
    matrix: Array, carried: Shape, inputs: Shape, outputs: Shape, spline: Spline
) -> tuple[Maps | None, Array, Shape]:
    """Return the maps for the separable engine, if it suits, and the arguments of `run_matrix`."""
    axes = [axis for axis in range(len(inputs)) if axis not in carried]
    rows = matrix.tolist()
    maps = [
        (axis, AxisMap(row[k], row[-1], 1.0))
        for k, (axis, row, column) in enumerate(
            zip(axes, rows, zip(*rows, strict=True), strict=False)
        )
        if not (any(row[:k]) or any(row[k + 1 : -1]) or any(column[:k]) or any(column[k + 1 :]))
    ]
    if len(maps) == len(axes) and all(
        _is_moderate(axis_map, inputs[axis], outputs[axis]) for axis, axis_map in maps
    ):
        return tuple(maps), matrix, carried
    unmoved = [
        axis
        for axis, axis_map in maps
        if spline.interpolates and axis_map == (1, 0, 1) and inputs[axis] == outputs[axis]
    ]
    if unmoved:
        moved = [k for k, axis in enumerate(axes) if axis not in unmoved]
        matrix = matrix[np.ix_(moved, [*moved, -1])]
    return None, matrix, (*carried, *unmoved)


def _is_moderate(axis_map: AxisMap, inputs: int, outputs: int) -> bool:
    step, origin = abs(axis_map.step), abs(axis_map.origin)
    return step <= _MOST_PERIODS_IN_A_STEP * inputs and origin + step * outputs < _FARTHEST_POSITION
