"""The layouts of views. NumPy checks each argument, on a stand-in that takes no memory."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._layout import Layout, Shape, packed_strides

_NO_BYTES = np.dtype([])


def stand_in(shape: int | Sequence[int]) -> NDArray[Any]:
    return np.empty(shape, _NO_BYTES)


def indexed(layout: Layout, key: Any) -> tuple[int, Layout]:
    """Return the offset in bytes and the layout of ``array[key]``."""
    indices = [_basic(index) for index in (key if isinstance(key, tuple) else (key,))]
    if ... not in indices:
        indices.append(...)
    shape = stand_in(layout.shape)[tuple(indices)].shape
    at = indices.index(...)
    named = sum(index is not None for index in indices) - 1
    indices[at : at + 1] = [slice(None)] * (len(layout.shape) - named)

    offset, strides = 0, []
    axes = zip(layout.shape, layout.strides, strict=True)
    for index in indices:
        if index is None:
            strides.append(0)
            continue
        length, stride = next(axes)
        chosen = range(length)[index]
        if isinstance(chosen, range):
            offset += chosen.start * stride
            strides.append(chosen.step * stride if len(chosen) > 1 else stride)
        else:
            offset += chosen * stride
    return 0 if 0 in shape else offset, Layout(shape, tuple(strides), layout.dtype)


def _basic(index: Any) -> Any:
    if index is None or index is ... or isinstance(index, slice):
        return index
    if isinstance(index, int | np.integer) and not isinstance(index, bool):
        return operator.index(index)
    raise TypeError(
        f"indexing with a {type(index).__name__} is not supported for a DeviceArray, which takes"
        " integers, slices, None and ...; select with np.where, or index array.numpy()"
    )


def permuted(layout: Layout, order: Sequence[int]) -> Layout:
    shape = stand_in(layout.shape).transpose(order).shape
    return Layout(shape, tuple(layout.strides[axis] for axis in order), layout.dtype)


def broadcast(layout: Layout, shape: Shape) -> Layout:
    if layout.shape == shape:
        return layout
    shape = np.broadcast_to(stand_in(layout.shape), shape).shape
    own = (stride if n > 1 else 0 for n, stride in zip(layout.shape, layout.strides, strict=True))
    return Layout(shape, (*[0] * (len(shape) - len(layout.shape)), *own), layout.dtype)


def reshaped(layout: Layout, shape: Shape) -> Layout | None:
    """Return the same items in C order under `shape`, or None if that takes a copy."""
    item_size = layout.dtype.itemsize
    if 0 in shape:
        return Layout(shape, packed_strides(shape, item_size, range(len(shape))), layout.dtype)
    axes = [axis for axis in zip(layout.shape, layout.strides, strict=True) if axis[0] > 1]
    strides = []
    # From the innermost axis outwards, `left` items that lie `step` apart await a new axis.
    left, step = 1, item_size
    for length in reversed(shape):
        while left % length:
            outer_length, outer_stride = axes.pop()
            if left == 1:
                step = outer_stride
            elif outer_stride != left * step:
                return None
            left *= outer_length
        strides.append(step)
        left, step = left // length, step * length
    return Layout(shape, tuple(reversed(strides)), layout.dtype)


def is_packed(layout: Layout, order: Sequence[int]) -> bool:
    packed = packed_strides(layout.shape, layout.dtype.itemsize, order)
    pairs = zip(layout.shape, layout.strides, packed, strict=True)
    return 0 in layout.shape or all(n == 1 or stride == step for n, stride, step in pairs)
