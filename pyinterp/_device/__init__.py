"""Arrays on SYCL and CUDA devices. No runtime is loaded until a device is asked for."""

from . import elementwise, reductions, shapes  # noqa: F401 (Importing them registers them.)
from .array import DeviceArray
from .placement import (
    AnyArray,
    as_array,
    common_device,
    device_of,
    empty,
    empty_with,
    full,
    mixed_devices,
    moved,
    zeros,
)
from .registry import HOST

__all__ = [
    "HOST",
    "AnyArray",
    "DeviceArray",
    "as_array",
    "common_device",
    "device_of",
    "empty",
    "empty_with",
    "full",
    "mixed_devices",
    "moved",
    "zeros",
]
