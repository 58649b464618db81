"""Moving between devices, whose gradient moves back."""

from __future__ import annotations

from .._device import as_array, moved
from .dtypes import Value
from .operation import apply_unary
from .tensor import device_of


def move(x: Value, device: str) -> Value:
    source = device_of(x)
    return apply_unary(lambda value: moved(as_array(value), device), lambda g: move(g, source), x)
