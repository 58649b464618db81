"""Who can reach an array's memory, which decides when it has to be copied."""

from __future__ import annotations

import zlib
from typing import Any, TypeAlias

import numpy as np

from .._device import DeviceArray
from .._layout import unbroadcast

Array: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[Any]]

# A rule borrows an array of more distinct bytes than this, and copies a smaller one.
COPY_LIMIT = 32 * 2**20

_CHUNK_BYTES = 2**20


class Memory:
    """The state of one buffer, shared by all the Tensors that view it.

    A buffer is never both exposed and saved: whichever comes second gets a copy. One that is
    `Borrowed` stays exposed, and does not count as saved.
    """

    __slots__ = ("exposed", "saved")

    def __init__(self, *, exposed: bool, saved: bool = False) -> None:
        self.exposed = exposed  # The user can write to it.
        self.saved = saved  # A backward rule will read it.


def owner(array: Array) -> object:
    """Return what holds the memory that `array` is a view of, or else `array` itself."""
    if isinstance(array, DeviceArray):
        return array._storage
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def snapshot(array: Array) -> Array:
    """Copy an array, without expanding the axes along which it is broadcast."""
    if 0 not in array.strides:
        return array.copy(order="K")
    return np.broadcast_to(unbroadcast(array).copy(order="K"), array.shape)


def should_borrow(array: Array) -> bool:
    """Tell whether a `snapshot` would take too much memory."""
    if array.nbytes <= COPY_LIMIT or array.dtype.hasobject:
        return False
    if isinstance(array, DeviceArray):
        return False  # To compare checksums, the host would have to wait for the device.
    return unbroadcast(array).nbytes > COPY_LIMIT


class Borrowed:
    """An array that a rule will read in the user's memory, with a checksum to notice changes."""

    __slots__ = ("_checksum", "array")

    def __init__(self, array: Array) -> None:
        self.array = array.view()  # The user can also assign to an array's shape and dtype.
        self._checksum = _checksum(array)

    def check_unchanged(self) -> None:
        if _checksum(self.array) != self._checksum:
            raise RuntimeError(
                f"an array of shape {self.array.shape} and dtype {self.array.dtype} was changed "
                "in place after an operation used it, and the gradient needs its old values; a "
                f"tape does not copy arrays over {COPY_LIMIT // 2**20} MB, so change it after "
                "taking the gradient, or compute with array.copy()"
            )


def _checksum(array: Array) -> int:
    """Read in memory order, in which a permuted or reversed array is contiguous too."""
    array = unbroadcast(array)
    array = np.flip(array, tuple(axis for axis, stride in enumerate(array.strides) if stride < 0))
    return _crc32(array.transpose(np.argsort(array.strides)[::-1]), 0)


def _crc32(array: Array, crc: int) -> int:
    if array.flags.c_contiguous or array.nbytes <= _CHUNK_BYTES:
        return zlib.crc32(array.ravel().view(np.uint8).data, crc)
    rows = _CHUNK_BYTES * len(array) // array.nbytes
    for start in range(0, len(array), max(rows, 1)):
        crc = _crc32(array[start : start + rows] if rows else array[start], crc)
    return crc
