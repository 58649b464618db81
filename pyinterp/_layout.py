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

    def lies_like(self, other: Layout) -> bool:
        """Whether they are equal, but for the strides of axes of length 1."""
        if (self.shape, self.dtype) != (other.shape, other.dtype):
            return False
        steps = zip(self.shape, self.strides, other.strides, strict=True)
        return all(length == 1 or ours == theirs for length, ours, theirs in steps)

    def for_kernels(self, order: Sequence[int]) -> Layout:
        """Return it with the axes in `order`, and a complex item as a last axis of two reals."""
        if self.dtype.kind != "c" and list(order) == sorted(order):
            return self
        shape = tuple(self.shape[axis] for axis in order)
        strides = tuple(self.strides[axis] for axis in order)
        if self.dtype.kind != "c":
            return Layout(shape, strides, self.dtype)
        part = np.empty(0, self.dtype).real.dtype
        return Layout((*shape, 2), (*strides, part.itemsize), part)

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


def replaced(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def packed_strides(shape: Shape, item_size: int, order: Sequence[int]) -> Shape:
    strides = [0] * len(shape)
    for axis in reversed(order):
        strides[axis] = item_size
        item_size *= shape[axis]
    return tuple(strides)


def unbroadcast(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view in which each broadcast axis has the length 1."""
    return array[(*(slice(None if stride else 1) for stride in array.strides), ...)]
