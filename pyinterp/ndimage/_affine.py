"""Choosing the engine for an affine map, and the axes that need no work."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._core.separable import AxisMap
from ..autograd import Tensor
from ..ops.arrays import ArrayOrTensor
from ._engines import run_matrix, run_separable
from ._output import Output
from ._spline import Spline

# The separable engine counts positions in integers, and its transpose visits each period of the
# boundary that the outputs span. Maps that leap further than this are left to the point engine.
_FARTHEST_POSITION = 2**52
_MOST_PERIODS_IN_A_STEP = 64


def run_affine(
    x: ArrayOrTensor, matrix: ArrayOrTensor, carried: Sequence[int], spline: Spline, output: Output
) -> ArrayOrTensor:
    """`run_matrix`, by the least work."""
    # Every entry of a Tensor has a gradient, the zeros too.
    if isinstance(matrix, Tensor) or len(output.shape) != x.ndim:
        return run_matrix(x, matrix, carried, spline, output)
    axes = [axis for axis in range(x.ndim) if axis not in carried]
    rows = matrix.tolist()
    maps = {
        axis: AxisMap(rows[k][k], rows[k][-1], 1.0)
        for k, axis in enumerate(axes)
        if not any(rows[k][j] or rows[j][k] for j in range(len(axes)) if j != k)
    }
    if len(maps) == len(axes) and all(
        _is_moderate(maps[axis], x.shape[axis], output.shape[axis]) for axis in axes
    ):
        return run_separable(x, maps, spline, output)
    unmoved = [
        axis
        for axis, axis_map in maps.items()
        if spline.interpolates and axis_map == (1, 0, 1) and x.shape[axis] == output.shape[axis]
    ]
    if unmoved:
        moved = [k for k, axis in enumerate(axes) if axis not in unmoved]
        matrix = matrix[np.ix_(moved, [*moved, -1])]
    return run_matrix(x, matrix, [*carried, *unmoved], spline, output)


def _is_moderate(axis_map: AxisMap, inputs: int, outputs: int) -> bool:
    step, origin = abs(axis_map.step), abs(axis_map.origin)
    return step <= _MOST_PERIODS_IN_A_STEP * inputs and origin + step * outputs < _FARTHEST_POSITION
