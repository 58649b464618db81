"""Running a test that is written for NumPy arrays on a device.

Each input goes there with the strides that it has here, and the result comes back. Gradients make
the same trip the other way, so every backward pass runs on the device too.
"""

import ctypes
import functools
import inspect

import numpy as np
import pytest

import pyinterp
from pyinterp._layout import Layout
from pyinterp.autograd import device_of
from pyinterp.autograd.operation import apply_unary

from . import layouts

OPERATIONS = [
    *("resize", "interpolate", "upscale2d"),
    *("sample", "splat", "warp", "grid_sample", "affine_grid"),
    *("conv_transpose1d", "conv_transpose2d", "conv_transpose3d"),
]
ARRAY_PARAMETERS = {
    *("x", "input", "values", "out", "weight", "bias"),
    *("coords", "grid", "theta", "matrix", "displacement"),
}

# What operations on a device do not take, and what cannot lie in its memory.
MISSING_DTYPES = ("int64", "uint64", "complex64", "complex128")
HOST_LAYOUTS = (layouts.unaligned, layouts.record_field, layouts.byte_swapped)


class Visit:
    """The device that the running test is for, and how many calls have gone there."""

    device = "cpu"
    calls = 0


def is_for_the_host(parameter):
    if isinstance(parameter, str):
        return parameter in MISSING_DTYPES
    return any(parameter is layout for layout in HOST_LAYOUTS)


def usable(dtype_names):
    return [name for name in dtype_names if Visit.device == "cpu" or name not in MISSING_DTYPES]


def bytes_of(array):
    """All the memory that `array` is a view of."""
    whole = layouts.owner(array)
    reaches = [(n - 1) * stride for n, stride in zip(whole.shape, whole.strides, strict=True)]
    low = whole.ctypes.data + sum(min(reach, 0) for reach in reaches)
    size = sum(map(abs, reaches)) + whole.itemsize if whole.size else 0
    return np.frombuffer((ctypes.c_uint8 * size).from_address(low), np.uint8)


class Mirror:
    """Copies of arrays on a device, which share memory wherever the originals do."""

    def __init__(self, device):
        self.device = device
        self.copies = {}

    def __call__(self, x):
        if isinstance(x, pyinterp.Tensor):
            return apply_unary(self, functools.partial(fetched, device=self.device), x)
        x = np.asarray(x)
        if x.dtype.kind == "c" or not (x.dtype.isnative and x.flags.aligned):
            pytest.skip(f"a device holds no complex, byte-swapped or unaligned {x.dtype} array")
        whole = layouts.owner(x)
        if id(whole) not in self.copies:
            raw = bytes_of(x)
            self.copies[id(whole)] = whole, raw, pyinterp.to_device(raw, self.device)
        _, raw, copy = self.copies[id(whole)]
        offset = x.ctypes.data - raw.ctypes.data if x.size else 0
        return copy._view(Layout(x.shape, x.strides, x.dtype), offset, x.flags.writeable)

    def check_and_write_back(self, out):
        for whole, raw, copy in self.copies.values():
            if out is not None and whole is layouts.owner(out) and out.flags.writeable:
                raw[:] = copy.numpy()
            else:
                assert copy.numpy().tobytes() == raw.tobytes(), "an input was written"


def fetched(y, device):
    """Bring back a result, which must be on `device`."""
    assert device_of(y) == device
    if device == "cpu":
        return y
    return apply_unary(pyinterp.DeviceArray.numpy, lambda g: Mirror(device)(g), y)


def on_the_visited_device(function):
    if Visit.device == "cpu":
        return function
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*args, **kwargs):
        Visit.calls += 1
        bound, mirror = signature.bind(*args, **kwargs), Mirror(Visit.device)
        for arguments in (bound.arguments, bound.arguments.get("options", {})):
            for name in ARRAY_PARAMETERS.intersection(arguments):
                if arguments[name] is not None:
                    arguments[name] = mirror(arguments[name])
        out = kwargs.get("out")
        try:
            y = function(*bound.args, **bound.kwargs)
        finally:
            mirror.check_and_write_back(out)
        if out is None:
            return fetched(y, Visit.device)
        assert y is bound.kwargs["out"]
        return out

    return call
