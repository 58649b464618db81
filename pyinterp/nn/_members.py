"""Where a Module's Parameters are looked for, and where they are refused."""

from __future__ import annotations

import dataclasses
import functools
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Iterable, Iterator
from types import MappingProxyType, SimpleNamespace
from typing import Any

import numpy as np

from ..autograd import Parameter


class Holder:
    """An object whose attributes are searched."""


def find_parameters(root: Holder) -> dict[str, Parameter]:
    """Name every Parameter, in PyTorch's order, and refuse those that would be left out."""
    found: dict[str, Parameter] = {}
    others = []
    for name, member in _walk(root):
        if not isinstance(member, Parameter):
            others.append((name, member))
        elif found.setdefault(name, member) is not member:
            raise ValueError(f"two Parameters have the name {name!r}; rename one of them")
    known = set(map(id, found.values()))
    for name, member in others:
        inside = _reachable(member)
        # What leads back to the root is its owner, such as a trainer, and not a part of it.
        if id(root) not in inside and not known.issuperset(map(id, _parameters(inside))):
            raise TypeError(
                f"{name} is a {type(member).__name__} that holds Parameters, which would be neither"
                " trained nor saved; keep them in a list, a tuple, a dict or a Module"
            )
    return found


def held_parameters(root: Holder) -> list[Parameter]:
    """Return the Parameters that have a name, without any check."""
    return [member for _, member in _walk(root) if isinstance(member, Parameter)]


def _walk(
    holder: object, prefix: str = "", ancestors: tuple[int, ...] = ()
) -> Iterator[tuple[str, object]]:
    """Give a holder's own Parameters and unsearched containers, then those of its members."""
    if id(holder) in ancestors:  # A member may refer back to what holds it.
        return
    members = [(f"{prefix}{key}", member) for key, member in _members(holder)]
    for name, member in members:
        if isinstance(member, Parameter) or _unnamed_members(member) is not None:
            yield name, member
    for name, member in members:
        if isinstance(member, Holder | dict | list | tuple):
            yield from _walk(member, f"{name}.", (*ancestors, id(holder)))


def _members(holder: object) -> Iterable[tuple[object, object]]:
    if isinstance(holder, Holder):
        return vars(holder).items()
    if isinstance(holder, dict):
        return holder.items()
    return enumerate(holder) if isinstance(holder, list | tuple) else ()


def _unnamed_members(x: Any) -> Iterable[object] | None:
    """Look into the containers that are not searched. Other mappings may read from a disk."""
    if isinstance(x, set | frozenset | deque | UserList):
        return x
    if isinstance(x, UserDict | ChainMap | MappingProxyType):
        return x.data.values() if isinstance(x, UserDict) else x.values()
    if isinstance(x, SimpleNamespace):
        return vars(x).values()
    if isinstance(x, functools.partial):
        return x.func, x.args, x.keywords
    if isinstance(x, np.ndarray) and x.dtype == object:
        return x.flat
    if dataclasses.is_dataclass(type(x)) and not isinstance(x, Holder):
        return [getattr(x, field.name, None) for field in dataclasses.fields(x)]
    return None


def _reachable(start: object) -> dict[int, object]:
    reached, pending = {}, [start]
    while pending:
        x = pending.pop()
        if id(x) not in reached:
            reached[id(x)] = x
            unnamed = _unnamed_members(x)
            pending += [member for _, member in _members(x)] if unnamed is None else list(unnamed)
    return reached


def _parameters(objects: dict[int, object]) -> Iterator[object]:
    return (x for x in objects.values() if isinstance(x, Parameter))
