"""Checks of a stored state against the module or the optimiser that it is meant for."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from .._device import DeviceArray
from ..autograd import Parameter, ShapeDtype, Tensor
from ..autograd.parameter import is_real_float
from ..ops.arrays import Array, as_input


def checked_state(
    state: Any, wanted: Mapping[str, Parameter | ShapeDtype], owner: str, others: Sequence[str] = ()
) -> dict[str, Array]:
    """Return arrays in the `wanted` shapes and dtypes. The caller reads the `others` itself."""
    check_mapping(state)
    _check_names(state, dict.fromkeys([*others, *wanted]))
    arrays = {name: _as_floats(name, state[name], like.dtype) for name, like in wanted.items()}
    _check_shapes(arrays, wanted, owner)
    return {name: _rounded(name, array, wanted[name].dtype) for name, array in arrays.items()}


def check_mapping(state: Any) -> None:
    if not isinstance(state, Mapping):
        raise TypeError(
            f"state_dict must be a mapping from names to arrays, not {type(state).__name__}"
        )


def untied(
    arrays: Mapping[str, Array], parameters: Mapping[str, Parameter]
) -> dict[Parameter, Array]:
    """Choose the values of each Parameter. Of several names, one that changes it counts."""
    chosen: dict[Parameter, str] = {}
    for name, parameter in parameters.items():
        earlier = chosen.setdefault(parameter, name)
        if earlier == name or _same(arrays[name], arrays[earlier]):
            continue
        present = parameter.numpy()
        if _same(arrays[earlier], present):
            chosen[parameter] = name
        elif not _same(arrays[name], present):
            raise ValueError(
                f"state_dict[{earlier!r}] and state_dict[{name!r}] differ, but the module has one"
                " Parameter for both; give them the same values"
            )
    return {parameter: arrays[name] for parameter, name in chosen.items()}


def _same(a: Array, b: Array) -> bool:
    return a.tobytes() == b.tobytes()


def _check_names(state: Mapping[str, Any], wanted: Collection[str]) -> None:
    faults = []
    if missing := [name for name in wanted if name not in state]:
        faults.append(f"lacks the keys {missing}")
    if unexpected := [name for name in state if name not in wanted]:
        faults.append(f"has the unexpected keys {unexpected}")
    if faults:
        raise ValueError(f"state_dict {', and '.join(faults)}")


def _check_shapes(arrays: Mapping[str, Array], wanted: Mapping[str, Any], owner: str) -> None:
    faults = [
        f"state_dict[{name!r}] has shape {array.shape}, but {owner} has {wanted[name].shape}"
        for name, array in arrays.items()
        if array.shape != wanted[name].shape
    ]
    if faults:
        raise ValueError("; ".join(faults))


def _as_floats(name: str, value: Any, dtype: np.dtype[Any]) -> Array:
    described = f"state_dict[{name!r}]"
    if hasattr(value, "detach") and not isinstance(value, Tensor):
        value = _from_torch(described, value)
    value = as_input(described, value)
    array: Array = value.numpy() if isinstance(value, Tensor | DeviceArray) else value
    if array.dtype == np.dtype("V2") and dtype.name == "bfloat16":
        array = array.view(dtype)  # An .npz file keeps the bytes of bfloat16, but not its name.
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
