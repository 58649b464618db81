"""The cotangents that a backward pass starts from: the user's, checked, or that of a loss."""

from __future__ import annotations

from .._device import full, mixed_devices
from .dtypes import DType, Value, accumulator, is_differentiable
from .tensor import as_array_or_tensor, device_of
from .transfer import move


def as_cotangent(x: Value, shape: tuple[int, ...], dtype: DType, device: str, name: str) -> Value:
    """Check a cotangent or tangent that the user gave for a value with these properties."""
    x = as_array_or_tensor(x)
    if x.shape != shape:
        raise ValueError(f"{name} has shape {x.shape}, but must have shape {shape}")
    if device_of(x) != device:
        if shape:
            raise mixed_devices(device, device_of(x))
        x = move(x, device)
    if x.dtype == dtype:
        return x
    is_float = is_differentiable(x.dtype)
    if is_float and (x.dtype.kind == "c") == (dtype.kind == "c"):
        return x  # Rules take any precision, so a cast would be a needless copy.
    if x.dtype.kind == "c" or not (is_float or x.dtype.kind in "biu"):
        raise TypeError(f"{name} has dtype {x.dtype}, which can't be converted to {dtype}")
    return x.astype(accumulator(dtype))


def unit_cotangent(loss: Value, name: str) -> Value:
    """Return the cotangent that starts the backward pass of a loss."""
    if loss.size != 1:
        raise ValueError(
            f"{name} must be a scalar, but has shape {loss.shape}; reduce it with sum or mean, "
            "or use vjp"
        )
    if loss.dtype.kind == "c":
        raise TypeError(f"{name} must be real, but has dtype {loss.dtype}; take its abs or real")
    return full(loss.shape, 1, accumulator(loss.dtype), device_of(loss))
