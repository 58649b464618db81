"""Which results of a trace have reached code that it cannot follow."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Protocol


class _Node(Protocol):
    @property
    def parents(self) -> Sequence[int | None]: ...


class Escapes:
    """Whatever is recorded after a value has escaped may depend on it unseen, and so on its inputs.

    Time is the number of nodes. A Parameter's values count apart from those that they replaced.
    """

    __slots__ = ("_assignments", "_nodes", "_times")

    def __init__(self, nodes: Sequence[_Node]) -> None:
        self._nodes = nodes
        self._assignments: dict[int, list[int]] = {}
        self._times: dict[tuple[int, int], int] = {}

    def __bool__(self) -> bool:
        return bool(self._times)

    def note_assignment(self, leaf: int) -> None:
        self._assignments.setdefault(leaf, []).append(len(self._nodes))

    def note_escape(self, position: int) -> None:
        pending = [(position, position)]
        while pending:
            position, reader = pending.pop()
            if (version := self._version(position, reader)) not in self._times:
                self._times[version] = len(self._nodes)
                parents = self._nodes[position].parents
                pending += [(parent, position) for parent in parents if parent is not None]

    def may_reach(self, target: int, source: int, reader: int) -> bool:
        """Tell whether `source`, as it was when `reader` ran, escaped before `target` was made."""
        return self._times.get(self._version(source, reader), target + 1) <= target

    def _version(self, position: int, reader: int) -> tuple[int, int]:
        return position, bisect_right(self._assignments.get(position, ()), reader)
