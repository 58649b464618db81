"""The table from NumPy's functions to their versions for Tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._device.overrides import Function, Table, registering

RULES: Table = {}


def implements(*functions: Callable[..., Any]) -> Callable[[Function], Function]:
    """Register the decorated function as what `functions` do when given a Tensor."""
    return registering(RULES, "Tensor", functions)


def unsupported(name: str) -> TypeError:
    return TypeError(
        f"{name} is not supported for a Tensor; if no gradient should flow through it, "
        "call it on tensor.numpy()"
    )
