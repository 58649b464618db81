"""A backward pass as one node of its own trace, which is run again only to be differentiated.

So a gradient that is merely applied costs what it does after the block, and has the same bits.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence

import numpy as np

from .backward import BackwardPass, linked
from .dtypes import Value
from .gradient import Gradient
from .memory import Memory
from .operation import protect
from .tensor import Tensor, has_tensor
from .trace import Node, Trace


class _Cotangents(dict[int, Value]):
    """Those of a pass's gradients, by index. The backward pass adds them up as it does arrays."""

    shape = ()
    dtype = np.dtype(object)

    def __add__(self, other: _Cotangents) -> _Cotangents:
        self.update(other)
        return self


def record_pass(
    trace: Trace, backward: BackwardPass, cotangent: Value, gradients: Sequence[Value]
) -> tuple[Gradient, ...]:
    """Make the arrays that `backward` gave for `cotangent` known to its trace, which is open."""
    kept, borrowed = protect(cotangent)
    saved = [kept, *backward.saved_tensors()]
    parents = [x._links.get(trace.key) if isinstance(x, Tensor) else None for x in saved]
    replay = functools.partial(_differentiate, backward)
    checks = [*backward.borrowed_arrays(), *([borrowed] if borrowed else [])]
    whole = trace.add(Node((), _Cotangents.dtype, parents, replay, saved, checks))

    results = []
    for index, gradient in enumerate(gradients):
        node = Node(gradient.shape, gradient.dtype, (whole,), functools.partial(_label, index))
        result = Tensor(gradient, {trace.key: trace.add(node)}, Memory(exposed=True))
        links = linked(result, backward.links_with([cotangent]))._links
        results.append(Gradient(gradient, links, result._memory))
    return tuple(results)


def _label(
    index: int, cotangent: Value, needed: Sequence[bool], saved: Sequence[Value]
) -> tuple[_Cotangents]:
    return (_Cotangents({index: cotangent}),)


def _differentiate(
    backward: BackwardPass, cotangents: _Cotangents, needed: Sequence[bool], saved: Sequence[Value]
) -> list[Value]:
    with contextlib.closing(Trace()) as trace:
        inputs = [_leaf(x, trace) if wanted else x for x, wanted in zip(saved, needed, strict=True)]
        stand_ins = dict(zip(map(id, backward.saved_tensors()), inputs[1:], strict=True))
        gradients = backward.sweep(inputs[:1], lambda x: stand_ins.get(id(x), x))
    sources = [x for x, wanted in zip(inputs, needed, strict=True) if wanted]
    second = BackwardPass(trace, [gradients[index] for index in cotangents], sources)
    seeds = list(cotangents.values())
    parts = iter(second.sweep(seeds, second.reader(has_tensor(*saved, *seeds))))
    return [next(parts) if wanted else None for wanted in needed]


def _leaf(x: Value, trace: Trace) -> Tensor:
    link = {trace.key: trace.add(Node(x.shape, x.dtype))}
    if isinstance(x, Tensor):
        return x._relinked(x._links | link)
    return Tensor(x, link, Memory(exposed=False, saved=True))
