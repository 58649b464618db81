"""The table from NumPy's functions to their versions for Tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

_Rule = TypeVar("_Rule", bound=Callable[..., Any])

RULES: dict[object, Callable[..., Any]] = {}


def implements(*functions: Callable[..., Any]) -> Callable[[_Rule], _Rule]:
    """Register the decorated function as what `functions` do when given a Tensor."""

    def register(rule: _Rule) -> _Rule:
        # Python's own error for an unsupported argument then names the function that was called.
        rule.__qualname__ = f"for a Tensor, {functions[0].__name__}"
        RULES.update(dict.fromkeys(functions, rule))
        return rule

    return register


def unsupported(name: str) -> TypeError:
    return TypeError(
        f"{name} is not supported for a Tensor; if no gradient should flow through it, "
        "call it on tensor.numpy()"
    )
