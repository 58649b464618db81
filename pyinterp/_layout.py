"""How arrays lie in memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]


class Layout(NamedTuple):
    shape: Shape
    strides: Shape
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, array: Any) -> Layout:
        return cls(array.shape, array.strides, array.dtype)

    @classmethod
    def packed(cls, shape: Shape, dtype: np.dtype[Any], order: Sequence[int]) -> Layout:
        return cls(shape, packed_strides(shape, dtype.itemsize, order), dtype)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def packed_alike(self, shape: Shape, dtype: np.dtype[Any]) -> Layout:
        """Return the layout of a result that keeps this one's memory order."""
        return Layout.packed(shape, dtype, self.memory_order())

    def memory_order(self) -> list[int]:
        """Return the axes from the outermost in memory to the innermost."""
        axes = list(range(len(self.shape)))
        # The stride of an axis of length 1 is arbitrary, so the two usual orders go first.
        for order in (axes, axes[::-1]):
            steps = [abs(self.strides[axis]) for axis in order if self.shape[axis] > 1]
            if 0 not in steps and steps == sorted(steps, reverse=True):
                return order
        # A broadcast axis has no place in memory, so it keeps the one it has in the shape.
        placed = [axis for axis in axes if self.strides[axis]]
        by_stride = iter(sorted(placed, key=lambda axis: -abs(self.strides[axis])))
        return [next(by_stride) if self.strides[axis] else axis for axis in axes]


def packed_strides(shape: Shape, item_size: int, order: Sequence[int]) -> Shape:
    strides = [0] * len(shape)
    for axis in reversed(order):
        strides[axis] = item_size
        item_size *= shape[axis]
    return tuple(strides)


def unbroadcast(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view in which each broadcast axis has the length 1."""
    return array[(*(slice(None if stride else 1) for stride in array.strides), ...)]
