"""Who can reach an array's memory, which decides when it has to be copied."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[Any]]


class Memory:
    """The state of one buffer, shared by all the Tensors that view it.

    A buffer is never both exposed and saved: whichever comes second gets a copy.
    """

    __slots__ = ("exposed", "saved")

    def __init__(self, *, exposed: bool, saved: bool = False) -> None:
        self.exposed = exposed  # The user can write to it.
        self.saved = saved  # A backward rule will read it.


def owner(array: Array) -> Array:
    """Return the array that `array` is a view of, or else `array` itself."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def snapshot(array: Array) -> Array:
    """Copy an array, without expanding the axes along which it is broadcast."""
    if 0 not in array.strides:
        return array.copy(order="K")
    distinct = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    return np.broadcast_to(distinct.copy(order="K"), array.shape)
