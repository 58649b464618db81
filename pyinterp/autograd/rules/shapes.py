"""Functions that only rearrange or join values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ..dispatch import implements, unsupported
from ..dtypes import Value
from ..operation import apply_operation, apply_unary, identity
from ..tensor import as_array_or_tensor


def as_axes(axis: Any) -> tuple[int, ...]:
    """Copy one axis or several into a tuple, which the user can't change afterwards."""
    return tuple(map(operator.index, axis if np.iterable(axis) else [axis]))


def _reshaped(forward: Callable[[Value], Value], x: Value, order: str = "C") -> Value:
    if order not in ("C", "F"):
        raise unsupported(f"reshape or ravel with order={order!r}")
    shape = x.shape
    return apply_unary(forward, lambda g: g.reshape(shape, order=order), x)


@implements(np.reshape)
def _reshape(a: Value, shape: Any = None, order: str = "C", *, newshape: Any = None) -> Value:
    shape = newshape if shape is None else shape  # NumPy 1 has only the longer name.
    return _reshaped(lambda value: value.reshape(shape, order=order), a, order)


@implements(np.ravel)
def _ravel(a: Value, order: str = "C") -> Value:
    return _reshape(a, a.size, order)


@implements(np.ndarray.flatten)
def _flatten(a: Value, order: str = "C") -> Value:
    # A copy in that order has a flat view, on a device too.
    return _reshaped(lambda value: value.copy(order).reshape(value.size, order=order), a, order)


@implements(np.expand_dims)
def _expand_dims(a: Value, axis: Any) -> Value:
    return _reshaped(lambda value: np.expand_dims(value, axis), a)


@implements(np.squeeze)
def _squeeze(a: Value, axis: Any = None) -> Value:
    return _reshaped(lambda value: np.squeeze(value, axis), a)


@implements(np.transpose)
def _transpose(a: Value, axes: Any = None) -> Value:
    if axes is None:
        return apply_unary(np.transpose, np.transpose, a)
    order = as_axes(axes)
    return apply_unary(
        lambda value: value.transpose(order), lambda g: np.moveaxis(g, range(g.ndim), order), a
    )


@implements(np.moveaxis)
def _moveaxis(a: Value, source: Any, destination: Any) -> Value:
    old, new = as_axes(source), as_axes(destination)
    return apply_unary(
        lambda value: np.moveaxis(value, old, new), lambda g: np.moveaxis(g, new, old), a
    )


@implements(np.swapaxes)
def _swapaxes(a: Value, axis1: int, axis2: int) -> Value:
    swap = operator.methodcaller("swapaxes", *as_axes([axis1, axis2]))
    return apply_unary(swap, swap, a)


@implements(np.flip)
def _flip(m: Value, axis: Any = None) -> Value:
    axes = None if axis is None else as_axes(axis)

    def flip(x: Value) -> Value:
        return np.flip(x, axes)

    return apply_unary(flip, flip, m)


@implements(np.broadcast_to)
def _broadcast_to(array: Value, shape: Any) -> Value:
    # The backward pass sums every gradient over the axes that were broadcast.
    return apply_unary(lambda value: np.broadcast_to(value, shape), identity, array)


@implements(np.concatenate)
def _concatenate(arrays: Iterable[Value], axis: int | None = 0) -> Value:
    parts = [as_array_or_tensor(part) for part in arrays]
    if axis is None:
        return _concatenate([part.ravel() for part in parts])
    along = operator.index(axis)
    shapes = [part.shape for part in parts]

    def backward(g: Value, needed: Sequence[bool], saved: Sequence[Value]) -> list[Value]:
        before = (slice(None),) * (along % g.ndim)
        edges = accumulate((shape[along] for shape in shapes), initial=0)
        return [
            g[(*before, slice(start, stop))] if wanted else None
            for (start, stop), wanted in zip(pairwise(edges), needed, strict=True)
        ]

    return apply_operation(lambda *values: np.concatenate(values, along), backward, parts)


@implements(np.stack)
def _stack(arrays: Iterable[Value], axis: int = 0) -> Value:
    along = operator.index(axis)

    def backward(g: Value, needed: Sequence[bool], saved: Sequence[Value]) -> list[Value]:
        parts = np.moveaxis(g, along, 0)
        return [parts[index] if wanted else None for index, wanted in enumerate(needed)]

    return apply_operation(lambda *values: np.stack(values, along), backward, list(arrays))
