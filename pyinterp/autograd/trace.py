"""The flat list of operations that one tape has recorded."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from .dtypes import DType, Value
from .escapes import Escapes
from .memory import Borrowed

# (cotangent, which inputs need a gradient, saved values) -> a gradient or None for each input.
Backward: TypeAlias = Callable[[Value, Sequence[bool], Sequence[Value]], Sequence[Value]]

# Where a Tensor stands in each trace that it depends on. The references are weak, so a Tensor
# keeps no history alive, and freeing a long chain is a loop over a list, not a recursion.
Links: TypeAlias = "dict[weakref.ref[Trace], int]"

# The position of a Tensor that was computed after the trace had closed. Remembering this turns
# what would be a zero gradient into an error.
MISSED = -1


def _no_gradients(cotangent: Value, needed: Sequence[bool], saved: Sequence[Value]) -> tuple[()]:
    return ()


class Origin(NamedTuple):
    """The array or Tensor that was given to `watch`."""

    # Python hands out one plain weak reference for each object, so compare these with `is`.
    identity: weakref.ref[Value]
    links: Links


class Node:
    """One result, without its values. A node with no parents is a leaf."""

    __slots__ = ("backward", "borrowed", "dtype", "origin", "parents", "saved", "shape")

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: DType,
        parents: Sequence[int | None] = (),
        backward: Backward = _no_gradients,
        saved: Sequence[Value] = (),
        borrowed: Sequence[Borrowed] = (),
        origin: Origin | None = None,
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self.parents = parents  # None for an input that is a constant to this trace.
        self.backward = backward
        self.saved = saved
        self.borrowed = borrowed  # The saved arrays that the user can still write to.
        self.origin = origin


class _OpenTraces(threading.local):
    keys: tuple[weakref.ref[Trace], ...] = ()


_open = _OpenTraces()


def open_traces() -> list[Trace]:
    """Return the traces that are recording in this thread."""
    return [trace for key in _open.keys if (trace := key()) is not None]


class Trace:
    """Nodes in the order in which they ran, so parents always come first."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.key = weakref.ref(self)
        self.is_open = True
        self.escapes = Escapes(self.nodes)
        self._thread = threading.current_thread()
        self._parameters: dict[Value, int] = {}
        self._parameters_lock = threading.Lock()  # Any thread may ask a closed trace.
        _open.keys += (self.key,)

    def close(self) -> None:
        self.is_open = False
        _open.keys = tuple([key for key in _open.keys if key is not self.key])

    def position_of(self, parameter: Value) -> int:
        """Return the leaf of a Parameter. It has one even if the trace closed without using it."""
        with self._parameters_lock:
            if parameter not in self._parameters:
                origin = Origin(weakref.ref(parameter), {})
                self._parameters[parameter] = len(self.nodes)
                self.nodes.append(Node(parameter.shape, parameter.dtype, origin=origin))
            return self._parameters[parameter]

    def note_assignment(self, parameter: Value) -> None:
        if parameter in self._parameters:
            self.escapes.note_assignment(self._parameters[parameter])

    def add(self, node: Node) -> int:
        """Append a node and return its position, or MISSED if the trace has closed."""
        if not self.is_open:
            return MISSED
        self.nodes.append(node)
        return len(self.nodes) - 1

    def depends_on(self, position: int, origin: Origin) -> bool:
        """Tell whether the result at `position` was computed from `origin`."""
        ancestors: set[int | None] = {position}
        for earlier in range(position, -1, -1):
            if earlier in ancestors:
                node = self.nodes[earlier]
                if node.origin is not None and node.origin.identity is origin.identity:
                    return True
                ancestors.update(node.parents)
        return origin.links.get(self.key, MISSED) in ancestors

    def check_thread(self) -> None:
        if self.is_open and self.key not in _open.keys:
            raise RuntimeError(
                f"this tape is recording in thread {self._thread.name!r}, so it and its Tensors "
                "can't be used in another; give each thread its own Tape, or pass tensor.numpy()"
            )


def is_recording(links: Links, besides: weakref.ref[Trace] | None = None) -> bool:
    """Tell whether any of the linked traces, other than `besides`, is still open."""
    for key in links:
        if key is not besides and (trace := key()) is not None and trace.is_open:
            return True
    return False
