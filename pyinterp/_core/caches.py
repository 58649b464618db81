"""Caches of plans and tables, which can be emptied together: on a device they hold its memory."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def keep_last(count: int) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        cached = functools.lru_cache(maxsize=count)(function)
        _clearers.append(cached.cache_clear)
        return cast("_Function", cached)

    return decorate


def clear() -> None:
    for clear_one in _clearers:
        clear_one()
