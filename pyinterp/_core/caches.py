"""Bounded caches of all that a call can settle before it reads its arrays.

Arguments are compared by value and by type, at any depth, so 1, 1.0 and True all differ. A call
with an argument of any other than the plain types is not remembered.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import native

_Function = TypeVar("_Function", bound=Callable[..., Any])

_plans: list[native.Memo] = []


def memoized(check: _Function) -> _Function:
    """Remember what a check of settings returned. A small array counts by its values."""
    return cast("_Function", native.Memo(check, 256, True))


def keep_last(count: int) -> Callable[[_Function], _Function]:
    """Keep plans. An array counts by its layout and device, so a plan must not read or hold it."""

    def decorate(function: _Function) -> _Function:
        _plans.append(native.Memo(function, count, False))
        return cast("_Function", _plans[-1])

    return decorate


def clear() -> None:
    """Drop the plans, which belong to an instruction set and may hold a device's memory."""
    for plans in _plans:
        plans.clear()
