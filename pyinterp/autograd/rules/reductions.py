"""Sums, means and extremes along axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..dispatch import implements
from ..dtypes import Value, accumulator, cast, widen
from ..memory import Array
from ..operation import RESULT, apply_operation, apply_unary
from ..sums import total
from ..tensor import values_of
from .shapes import as_axes


def _reduced_axes(x: Value, axis: Any) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else as_axes(axis)


def _total(x: Value, axis: Any, dtype: Any, keepdims: bool, average: bool) -> Value:
    shape, axes = x.shape, _reduced_axes(x, axis)
    result_dtype = np.dtype(x.dtype.type if dtype is None else dtype)

    def forward(value: Array) -> Value:
        result = total(value, axes, accumulator(result_dtype), keepdims)
        return cast(result / count() if average else result, result_dtype)

    def count() -> int:
        return math.prod(shape[each] for each in axes)

    def adjoint(g: Value) -> Value:
        if average:
            g = widen(g) / max(1, count())
        return np.broadcast_to(g if keepdims else np.expand_dims(g, axes), shape)

    return apply_unary(forward, adjoint, x)


@implements(np.sum)
def _sum(a: Value, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Value:
    return _total(a, axis, dtype, keepdims, average=False)


@implements(np.mean)
def _mean(a: Value, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Value:
    return _total(a, axis, dtype, keepdims, average=True)


def _extreme(reduce: Callable[..., Value], x: Value, axis: Any, keepdims: bool) -> Value:
    axes = _reduced_axes(x, axis)

    def backward(g: Value, needed: Sequence[bool], saved: Sequence[Value]) -> Sequence[Value]:
        values, extreme = map(values_of, saved)
        if not keepdims:
            g, extreme = np.expand_dims(g, axes), np.expand_dims(extreme, axes)
        g = widen(g)
        winners = (values == extreme) | np.isnan(values)
        ties = winners.sum(axes, keepdims=True).astype(g.dtype)
        return (np.where(winners, g / ties, 0),)

    return apply_operation(
        lambda value: reduce(value, axes, keepdims=keepdims), backward, (x,), reads=([0, RESULT],)
    )


@implements(np.max, np.amax)
def _max(a: Value, axis: Any = None, *, keepdims: bool = False) -> Value:
    return _extreme(np.max, a, axis, keepdims)


@implements(np.min, np.amin)
def _min(a: Value, axis: Any = None, *, keepdims: bool = False) -> Value:
    return _extreme(np.min, a, axis, keepdims)
