"""Sharing device memory with other libraries, and keeping their work and ours in order."""

from __future__ import annotations

import collections
import contextlib
import importlib
import weakref
from typing import Any, NamedTuple

import numpy as np

from .._core import native
from .._layout import Layout
from . import registry

# DLPack's numbers for kinds of memory and of items.
HOST = (1, 0)
_HOST_MEMORY = (1, 3, 11)  # Plain, and pinned by CUDA or by ROCm.
_DEVICE_MEMORY = {"cuda": 2, "sycl": 14}
_BACKENDS = {2: "cuda", 13: "cuda", 14: "sycl"}  # 13 is managed memory.
_ITEM_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 6: "bool"}
_ITEM_CODES = {kind: code for code, kind in _ITEM_KINDS.items()}

_UNORDERED = -1  # The stream of a consumer that orders the work itself.

# Memory that no DeviceArray refers to any more, but that queued work may still use.
_awaiting_return: collections.deque[tuple[native.Fence, native.Import]] = collections.deque()


class Parts(NamedTuple):
    """What a DeviceArray is made of."""

    storage: native.Storage
    address: int
    layout: Layout
    writable: bool


def identify(device: native.Device) -> tuple[int, int]:
    return _DEVICE_MEMORY[device.name.partition(":")[0]], device.ordinal


def _has_numbered_streams(device: native.Device) -> bool:
    """The protocol gives no meaning to a stream of SYCL's."""
    return device.name.startswith("cuda")


# From other libraries.


def is_on_a_device(value: Any) -> bool:
    if not hasattr(type(value), "__dlpack_device__"):
        return False
    try:
        return value.__dlpack_device__()[0] not in _HOST_MEMORY
    except Exception:  # Some types refuse DLPack for some of their arrays, which NumPy still takes.
        return False


def borrow(producer: Any) -> Parts:
    kind, ordinal = producer.__dlpack_device__()
    if kind not in _BACKENDS:
        raise TypeError(
            f"a {type(producer).__name__} is on a device of DLPack's type {int(kind)}, but only"
            " CUDA and SYCL devices are supported; copy it to the host"
        )
    name = f"{_BACKENDS[kind]}:{ordinal}"
    try:
        device = registry.open_device(name)
    except RuntimeError as error:
        raise RuntimeError(
            f"a {type(producer).__name__} is on {name}, but {error}; or copy it to the host"
        ) from None
    loan = native.Import(request_capsule(producer, device))
    if (_BACKENDS.get(loan.device[0]), loan.device[1]) != (_BACKENDS[kind], ordinal):
        raise BufferError(f"an array on {device.name} gave a capsule for device {loan.device}")
    dtype = _dtype_of(*loan.item)
    registry.check_holds(device, dtype)
    if loan.address % dtype.itemsize:
        raise BufferError(f"the {dtype} items at {loan.address:#x} are not aligned")
    layout = Layout.packed(loan.shape, dtype, range(len(loan.shape)))
    if loan.strides is not None:
        layout = layout._replace(strides=tuple(n * dtype.itemsize for n in loan.strides))

    storage = native.Storage(device, None)
    weakref.finalize(storage, _return_when_unused, device, loan).atexit = False
    return Parts(storage, loan.address, layout, not loan.is_read_only)


def request_capsule(producer: Any, device: native.Device) -> Any:
    """Given our stream, the producer makes it wait for the work that writes the array."""
    stream = device.stream if _has_numbered_streams(device) else None
    try:
        return producer.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # The protocol's way to find a producer from before version 1.
        return producer.__dlpack__(stream=stream)


def _dtype_of(code: int, bits: int, lanes: int) -> np.dtype[Any]:
    kind = _ITEM_KINDS.get(code)
    name = "bool" if (kind, bits) == ("bool", 8) else f"{kind}{bits}"
    if name not in native.DTYPES or lanes != 1:
        raise TypeError(f"a device has no dtype for DLPack's code {code} with {bits * lanes} bits")
    if name == "bfloat16":
        importlib.import_module("ml_dtypes")  # It teaches NumPy the name.
    return np.dtype(name)


def _return_when_unused(device: native.Device, loan: native.Import) -> None:
    """The producer may reuse the memory at once, on a stream that knows nothing of ours."""
    with contextlib.suppress(RuntimeError):  # A forked child has no use of the device.
        _awaiting_return.append((native.Fence(device), loan))
        return_unused()


def return_unused() -> None:
    """Give borrowed memory back to its producers, where the work on it has ended."""
    # No lock is taken, because the garbage collector may call this from within itself.
    for _ in range(len(_awaiting_return)):
        try:
            fence, loan = _awaiting_return.popleft()
        except IndexError:
            return
        if not fence.is_passed():
            _awaiting_return.append((fence, loan))


# To other libraries.


class _UsedOnAnotherStream:
    """Keeps memory from the pool until the consumer's work has ended. Its stream may be gone."""

    def __init__(self, storage: native.Storage) -> None:
        self._storage = storage

    def __del__(self) -> None:
        self._storage.device.synchronize_all_streams()


def hand_over(storage: native.Storage, stream: Any) -> object:
    """Make the consumer's stream wait for queued work, and return what keeps the memory alive."""
    device = storage.device
    if not _has_numbered_streams(device):
        if stream != _UNORDERED:
            device.synchronize()
        return storage
    if stream is not None and (not isinstance(stream, int) or stream < _UNORDERED):
        raise TypeError(f"stream must be None, -1 or the handle of a CUDA stream, not {stream!r}")
    if stream in (None, 0, device.stream):
        return storage
    if stream != _UNORDERED:
        device.make_wait(stream)
    return _UsedOnAnotherStream(storage)


def export(parts: Parts, stream: Any, is_versioned: bool, is_copy: bool) -> Any:
    storage, address, (shape, strides, dtype), writable = parts
    if not (writable or is_versioned):
        raise BufferError("a read-only array can only be shared with DLPack 1 or later; copy it")
    return native.to_capsule(
        hand_over(storage, stream),
        address,
        identify(storage.device),
        (_ITEM_CODES[dtype.name.rstrip("0123456789")], 8 * dtype.itemsize),
        shape,
        [stride // dtype.itemsize for stride in strides],
        is_versioned=is_versioned,
        is_read_only=not writable,
        is_copy=is_copy,
    )
