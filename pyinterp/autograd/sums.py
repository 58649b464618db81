"""Long sums of single precision. NumPy adds most of them in order, and so stops at 2**24 ones."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any

import numpy as np

from .dtypes import DType, Value, accumulator
from .memory import Array

# This many terms may be added in order in single precision. Their sums are added in double.
RUN = 64
# BLAS keeps several partial sums, so its runs may be longer.
_PRODUCT_RUN = 1024


def wider(x: Value) -> DType:
    """Return the dtype for a long sum of `x`. A device may lack float64."""
    dtype = accumulator(x.dtype)
    return _doubled(dtype) if isinstance(x, np.ndarray | np.generic) else dtype


def _doubled(dtype: DType) -> DType:
    return np.promote_types(dtype, np.float64) if dtype.char in "fF" else dtype


def total(x: Value, axes: tuple[int, ...], dtype: DType, keepdims: bool = False) -> Value:
    """Sum an array along distinct `axes`, in `dtype` or wider. A device's sums are trees."""
    wide = _doubled(dtype)
    is_long = isinstance(x, np.ndarray) and wide is not dtype and x.size > RUN
    if not is_long or not all(-x.ndim <= axis < x.ndim for axis in axes):
        return np.sum(x, axes, dtype, keepdims=keepdims)
    summed = {axis % x.ndim for axis in axes}
    tail = _pairwise_axes(x, summed, dtype)
    if math.prod(x.shape[axis] for axis in summed.difference(tail)) <= RUN:
        return np.sum(x, axes, dtype, keepdims=keepdims)
    # One pass in single precision leaves little for the slower ones in double.
    if math.prod(x.shape[axis] for axis in tail) >= RUN:
        return np.sum(x, tail, dtype, keepdims=True).sum(axes, wide, keepdims=keepdims)
    axis = max(summed, key=x.shape.__getitem__)
    runs, rest = _split(x, axis, min(RUN, x.shape[axis]))
    partial = np.sum(runs, axis, dtype)
    return partial.sum(axes, wide, keepdims=keepdims) + rest.sum(axes, wide, keepdims=keepdims)


def _pairwise_axes(x: Array, summed: set[int], dtype: DType) -> tuple[int, ...]:
    """NumPy sums the last axes of a contiguous array pairwise, and adds those sums in order."""
    if not (x.flags.c_contiguous and x.dtype == dtype):
        return ()
    return tuple(itertools.takewhile(summed.__contains__, reversed(range(x.ndim))))


def _split(x: Array, axis: int, count: int) -> tuple[Array, Array]:
    """Return views: `axis` as `count` rows of equal length, and what that leaves over."""
    before, length = (slice(None),) * axis, x.shape[axis] // count
    rows = x[(*before, slice(count * length))]
    shape = (*x.shape[:axis], count, length, *x.shape[axis + 1 :])
    return rows.reshape(shape), x[(*before, slice(count * length, None))]


def product(a: Value, b: Value) -> Value:
    """Multiply matrices, or stacks of them, whose inner axis may be long."""
    is_long = type(a) is type(b) is np.ndarray and a.ndim > 1 and a.shape[-1] > _PRODUCT_RUN
    if not is_long or b.shape[-2:-1] != a.shape[-1:] or {a.dtype.char, b.dtype.char} - {"f", "F"}:
        return np.matmul(a, b)
    # The partial products stay well below the size of the factors.
    count = a.shape[-1] // max(_PRODUCT_RUN, 8 * min(a.shape[-2], b.shape[-1]))
    if count < 4:
        return np.matmul(a, b)
    (a_runs, a_rest), (b_runs, b_rest) = _split(a, a.ndim - 1, count), _split(b, b.ndim - 2, count)
    partial = np.matmul(a_runs.swapaxes(-2, -3), b_runs)
    return (np.sum(partial, -3, wider(partial)) + np.matmul(a_rest, b_rest)).astype(partial.dtype)


def scattered(values: Array, key: tuple[Any, ...], shape: tuple[int, ...]) -> Array:
    """Return zeros, with `values` added at a `key` that holds integer arrays."""
    indices = [index for index in key if isinstance(index, np.ndarray) and index.dtype != bool]
    dtype = accumulator(values.dtype)
    wide = _doubled(dtype)
    sums = np.zeros(shape, wide if wide is not dtype and _may_repeat_often(indices) else dtype)
    np.add.at(sums, key, values.astype(sums.dtype, copy=False))
    return sums.astype(dtype, copy=False)


def _may_repeat_often(indices: list[Array]) -> bool:
    """Count the indices by a hash, which takes much less time than sums in double."""
    count = np.broadcast(*indices).size
    if count <= RUN:
        return False
    hashes = functools.reduce(
        lambda a, b: a * 40503 + b, (i.astype(np.intp, copy=False) for i in indices)
    )
    buckets = 1 << (count // 16).bit_length()
    return bool(np.bincount((hashes & (buckets - 1)).ravel()).max() > RUN)
