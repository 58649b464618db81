"""Whether tasks may each compute, by themselves, the chunks that they need of a Dask array."""

# mypy: allow-untyped-calls

from __future__ import annotations

import collections
from typing import Any

import dask.array as da
from dask.core import flatten, get_dependencies, istask
from dask.task_spec import DataNode

from ._sources import DaskSource, Graph

# Work that more chunks than this share would be done too often: 9 allows for one halo in a plane.
_MOST_SHARERS = 9
# A chunk that is made of more pieces than this is a reduction.
_MOST_PIECES = 64


def obstacle_to_recomputing(array: da.Array) -> str | None:
    """Return what makes that slow or wrong, if anything does."""
    graph = dict(array.__dask_graph__())
    if any(isinstance(key, str) and key.startswith("shuffle-barrier") for key in graph):
        return "it comes from a peer-to-peer rechunk"
    if any(isinstance(n, DataNode) and isinstance(n.value, DaskSource) for n in graph.values()):
        return "its own tasks already do so for their input"
    sharers: collections.Counter[Any] = collections.Counter()
    for chunk in flatten(array.__dask_keys__()):
        tasks, pieces = _tasks_behind(chunk, graph)
        if pieces > _MOST_PIECES:
            return f"one of its chunks is made of {pieces} others"
        sharers.update(tasks)
        if any(sharers[key] > _MOST_SHARERS for key in tasks):
            return f"more than {_MOST_SHARERS} of its chunks share some work"
    return None


def _tasks_behind(chunk: Any, graph: Graph) -> tuple[set[Any], int]:
    """Return the keys of the work for a chunk, and how many of them need no other work."""
    tasks, pieces = set(), 0
    waiting = [chunk] if istask(graph.get(chunk)) else []
    while waiting:
        if (key := waiting.pop()) not in tasks:
            tasks.add(key)
            needed = [each for each in get_dependencies(graph, key) if istask(graph.get(each))]
            pieces += not needed
            waiting += needed
    return tasks, pieces
