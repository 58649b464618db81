"""The inputs of NumPy's functions on a device: arrays that are there, and scalars from the host."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import native
from .._layout import Layout, Shape
from . import views
from .array import DeviceArray, implements
from .placement import as_array, common_device

# A DeviceArray, a Python number or a 0-d ndarray.
Operand = Any


def gather(values: Iterable[Any], outputs: Sequence[Any] = ()) -> list[Operand]:
    """Convert the inputs, and check that all but the scalars are where the outputs are."""
    values = list(values)
    if any(isinstance(x, np.ma.MaskedArray) for x in values):
        raise TypeError("a masked array's mask would be ignored on a device; fill it first")
    # Python's numbers stay as they are: as arrays they would promote float32 to float64.
    inputs = [x if type(x) in (bool, int, float, complex) else as_array(x) for x in values]
    arrays = [x for x in inputs if type(x) is DeviceArray or np.ndim(x)]
    common_device(*arrays, *outputs)
    return inputs


def probes(inputs: Iterable[Operand]) -> list[Any]:
    """Return values on the host that NumPy promotes as it would the inputs."""
    return [np.empty(0, x.dtype) if type(x) is DeviceArray else x for x in inputs]


def compute_type(dtype: np.dtype[Any], arrays: Iterable[Operand]) -> str:
    """Name the type in which a kernel does the work of NumPy's loop for `dtype`."""
    if dtype.name not in native.DTYPES:
        raise TypeError(f"a device cannot compute in the dtype {dtype}")
    # Only the kernels for float64 touch a double, which some devices lack.
    if dtype.char == "d" or any(type(x) is DeviceArray and x.dtype.char == "d" for x in arrays):
        return "float64"
    if dtype.kind in "biu":
        return "uint64" if dtype == np.uint64 else "int64"
    return "float32"


def for_kernel(
    x: Operand, shape: Shape, dtype: np.dtype[Any], compute: str
) -> tuple[int, Layout] | int:
    """Return an array's address and its layout under `shape`, or a scalar's bits in `compute`."""
    if type(x) is DeviceArray:
        return x._address, views.broadcast(x._layout, shape)
    # A comparison takes an int that `dtype` cannot hold.
    rounded = x if type(x) is int and dtype.kind in "iu" else np.asarray(x, dtype)
    return int.from_bytes(np.asarray(rounded, compute).tobytes(), sys.byteorder)


def _addresses(x: DeviceArray) -> NDArray[Any]:
    """Return an ndarray over the device's addresses, which must never be read."""
    interface = {
        "version": 3,
        "data": (x._address, True),
        "shape": x.shape,
        "strides": x.strides,
        "typestr": f"|V{x.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


@implements(np.may_share_memory)
def may_share_memory(a: Any, b: Any, max_work: int = 0) -> bool:
    if type(a) is not DeviceArray or type(b) is not DeviceArray or a.device != b.device:
        return False
    if 0 in a.shape or 0 in b.shape:
        return False
    if a._storage is not b._storage and not (a._storage.is_borrowed or b._storage.is_borrowed):
        return False
    return bool(np.may_share_memory(_addresses(a), _addresses(b), max_work))  # type: ignore[arg-type]


@implements(np.result_type)
def _result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    return np.result_type(*probes(arrays_and_dtypes))
