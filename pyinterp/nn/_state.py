"""Checks of a stored state against the Parameters that it is meant for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._core.device import DeviceArray
from ..autograd import Parameter, Tensor
from ..autograd.parameter import is_real_float
from ..ops.arrays import Array, as_input


def checked_state(state: Any, parameters: Mapping[str, Parameter]) -> dict[str, Array]:
    """Return arrays in the Parameters' shapes and dtypes, so that assigning them can't fail."""
    if not isinstance(state, Mapping):
        raise TypeError(
            f"state_dict must be a mapping from names to arrays, not {type(state).__name__}"
        )
    _check_names(state, parameters)
    arrays = {name: _as_floats(name, state[name]) for name in parameters}
    _check_shapes(arrays, parameters)
    return {name: _rounded(name, array, parameters[name].dtype) for name, array in arrays.items()}


def _check_names(state: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> None:
    faults = []
    if missing := [name for name in parameters if name not in state]:
        faults.append(f"lacks the keys {missing}")
    if unexpected := [name for name in state if name not in parameters]:
        faults.append(f"has the unexpected keys {unexpected}")
    if faults:
        raise ValueError(f"state_dict {', and '.join(faults)}")


def _check_shapes(arrays: Mapping[str, Array], parameters: Mapping[str, Parameter]) -> None:
    faults = [
        f"state_dict[{name!r}] has shape {array.shape}, but the module has {parameters[name].shape}"
        for name, array in arrays.items()
        if array.shape != parameters[name].shape
    ]
    if faults:
        raise ValueError("; ".join(faults))


def _as_floats(name: str, value: Any) -> Array:
    described = f"state_dict[{name!r}]"
    if hasattr(value, "detach") and not isinstance(value, Tensor):
        value = _from_torch(described, value)
    value = as_input(described, value)
    array: Array = value.numpy() if isinstance(value, Tensor | DeviceArray) else value
    if not is_real_float(array.dtype):
        raise TypeError(f"{described} must hold real floats, not {array.dtype}")
    return array


def _from_torch(described: str, tensor: Any) -> Any:
    if tensor.device.type != "cpu":
        raise TypeError(f"{described} is on the device {tensor.device}; move it to the CPU first")
    tensor = tensor.detach()
    # PyTorch can't hand bfloat16 to NumPy, and float32 holds every narrower float exactly.
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if is_narrow else tensor).numpy()


def _rounded(name: str, array: Array, dtype: np.dtype[Any]) -> Array:
    with np.errstate(over="ignore"):
        result = array.astype(dtype, copy=False)
    overflows = np.isfinite(array) & ~np.isfinite(result)
    if overflows.any():
        raise ValueError(
            f"state_dict[{name!r}] holds {array[overflows][0]}, which is too large for {dtype}"
        )
    return result
