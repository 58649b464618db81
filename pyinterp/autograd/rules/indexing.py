"""Indexing, its transpose, and differences of neighbours."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..._device import zeros
from ..dispatch import implements
from ..dtypes import Value, accumulator
from ..memory import Array, snapshot
from ..operation import apply_unary
from ..sums import scattered
from ..tensor import Tensor, as_array_or_tensor, device_of


def _frozen(index: Any) -> Any:
    """Copy the index of one axis, so that the user can't change it afterwards."""
    if index is None or index is Ellipsis or isinstance(index, int | np.integer):
        return index
    if isinstance(index, slice):
        bounds = (index.start, index.stop, index.step)
        return slice(*(None if bound is None else operator.index(bound) for bound in bounds))
    if isinstance(index, Tensor):
        raise TypeError("a Tensor holds floats, so it can't be an index; use integers or booleans")
    array = as_array_or_tensor(index)
    if array.size == 0 and not isinstance(index, np.ndarray):
        return array.astype(np.intp)  # An empty list converts to floats.
    return snapshot(array)


def _gather(x: Value, key: tuple[Any, ...]) -> Value:
    shape = x.shape
    return apply_unary(lambda value: value[key], lambda g: _scatter(g, key, shape), x)


def _scatter(x: Value, key: tuple[Any, ...], shape: tuple[int, ...]) -> Value:
    def forward(value: Array) -> Value:
        # Only integer arrays can repeat an element, and np.add.at is much slower than assigning.
        if any(isinstance(index, np.ndarray) and index.dtype != bool for index in key):
            return scattered(value, key, shape)
        result = zeros(shape, accumulator(value.dtype), device_of(value))
        result[key] = value
        return result

    return apply_unary(forward, lambda g: _gather(g, key), x)


@implements(operator.getitem)
def _getitem(x: Value, key: Any) -> Value:
    return _gather(x, tuple(map(_frozen, key if isinstance(key, tuple) else (key,))))


@implements(np.diff)
def _diff(a: Value, n: int = 1, axis: int = -1) -> Value:
    if n < 0:
        raise ValueError(f"n must not be negative, but is {n}")
    if not -a.ndim <= axis < a.ndim:
        raise ValueError(f"axis {axis} is out of bounds for a Tensor of {a.ndim} dimensions")
    before = (slice(None),) * (axis % a.ndim)
    for _ in range(n):
        a = a[(*before, slice(1, None))] - a[(*before, slice(-1))]
    return a
