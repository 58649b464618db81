"""Reading a node's attributes, and those of its inputs that are only settings."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..autograd import Tensor, device_of
from ..ops import arguments, arrays
from ..ops.arrays import Array


class Attributes:
    """A node's attributes. One that is None, or an empty list, has its default."""

    def __init__(self, operator: str, given: Mapping[str, Any], known: Collection[str]) -> None:
        for name in given:
            if name not in known:
                raise TypeError(f"{operator} has no attribute {name!r}; it has {', '.join(known)}")
        self._given = given

    def get(self, name: str, default: Any) -> Any:
        value = self._given.get(name)
        return default if value is None else value

    def choice(self, name: str, default: str, valid: Collection[str]) -> str:
        value = self.get(name, default)
        text = value.decode(errors="replace") if isinstance(value, bytes) else value
        return arguments.choice(name, text, valid)

    def flag(self, name: str) -> bool:
        return arguments.flag(name, self.get(name, False))

    def real(self, name: str, default: float) -> float:
        return arguments.real(name, self.get(name, default))

    def integers(self, name: str) -> tuple[int, ...] | None:
        value = self.get(name, ())
        result = arguments.integers(name, value)
        if not isinstance(result, tuple):
            raise TypeError(f"{name} must be a list of integers, not {value!r}")
        return result or None


def setting(name: str, value: Any, data: Array | Tensor) -> Array | None:
    """Fetch an optional list of numbers. Exporters write an empty one for one that is absent."""
    if value is None:
        return None
    if isinstance(value, Tensor):
        raise TypeError(f"{name} has no gradient, so it cannot be a Tensor; pass {name}.detach()")
    array: Array = arrays.on_host(arrays.as_numbers(name, value), device_of(data))
    if array.size == 0:
        return None
    arrays.check_real(name, array.dtype)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a list of numbers, not of the shape {array.shape}")
    return array


def lengths(name: str, value: Any, data: Array | Tensor) -> tuple[int, ...] | None:
    array = setting(name, value, data)
    if array is None:
        return None
    if not np.issubdtype(array.dtype, np.integer):
        raise TypeError(f"{name} must hold integers, not {array.tolist()}")
    return tuple(array.tolist())


def check_count(name: str, values: Collection[Any], count: int, meaning: str) -> None:
    if len(values) != count:
        raise ValueError(f"{name}={list(values)} must have {count} entries: {meaning}")
