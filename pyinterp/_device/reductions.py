"""Sums, means, extremes and matrix products on a device."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._layout import Layout, Shape
from . import operands, views
from .array import DeviceArray, implements, unsupported
from .placement import as_array, common_device, empty, empty_with


def _run(
    reduction: str, factors: list[DeviceArray], shape: Shape, result: DeviceArray, divisor: int = 1
) -> None:
    """Reduce the product of `factors`, broadcast to `shape`, where `result` has length 1."""
    described = [(x._address, views.broadcast(x._layout, shape)) for x in factors]
    compute = operands.compute_type(result.dtype, [result, *factors])
    target = result._address, result._layout
    result._storage.device.reduce(reduction, compute, target, described, divisor)


def _reduce(
    function: Callable[..., Any],
    reduction: str,
    a: DeviceArray,
    axis: Any,
    keepdims: bool,
    **dtype: Any,
) -> DeviceArray:
    # NumPy gives the dtype, and refuses a bad axis or the extreme of nothing.
    least = 0 if reduction != "sum" else 1
    probe = np.zeros([max(min(n, 1), least) for n in a.shape], a.dtype)
    result_dtype = function(probe, axis, **dtype).dtype
    if result_dtype.kind in "biu" and (function is np.mean or a.dtype.kind not in "biu"):
        raise unsupported(f"{function.__name__} of {a.dtype} with dtype={result_dtype}")
    listed = range(a.ndim) if axis is None else np.atleast_1d(axis).tolist()
    axes = tuple(each % a.ndim for each in listed) if a.ndim else ()
    shape = tuple(1 if each in axes else n for each, n in enumerate(a.shape))
    result = empty_with(Layout.packed(shape, result_dtype, a._layout.memory_order()), a.device)
    count = math.prod(a.shape[each] for each in axes)
    _run(reduction, [a], a.shape, result, count if function is np.mean else 1)
    squeezed: DeviceArray = result if keepdims else result.squeeze(axes)
    return squeezed


def _define_total(function: Callable[..., Any]) -> None:
    @implements(function)
    def call(a: DeviceArray, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        return _reduce(function, "sum", a, axis, keepdims, dtype=dtype)


def _define_extreme(reduction: str, *functions: Callable[..., Any]) -> None:
    @implements(*functions)
    def call(a: DeviceArray, axis: Any = None, *, keepdims: bool = False) -> Any:
        return _reduce(functions[0], reduction, a, axis, keepdims)


_define_total(np.sum)
_define_total(np.mean)
_define_extreme("maximum", np.max, np.amax)
_define_extreme("minimum", np.min, np.amin)


@implements(np.any)
def _any(a: DeviceArray, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.astype(bool, copy=False).sum(axis, bool, keepdims=keepdims)


@implements(np.all)
def _all(a: DeviceArray, axis: Any = None, *, keepdims: bool = False) -> Any:
    return ~np.logical_not(a).any(axis, keepdims=keepdims)


@implements(np.matmul)
def _matmul(a: Any, b: Any) -> Any:
    a, b = as_array(a), as_array(b)
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-min(2, b.ndim)]:
        raise ValueError(f"matmul cannot multiply the shapes {a.shape} and {b.shape}")
    if b.ndim == 1:
        return _matmul(a, b[:, None]).squeeze(-1)
    if a.ndim == 1:
        return _matmul(a[None], b).squeeze(-2)
    device = common_device(a, b)
    factors = [a[..., None], b[..., None, :, :]]
    shape = np.broadcast_shapes(*(x.shape for x in factors))
    dtype = np.matmul(*(np.empty((0, 0), x.dtype) for x in factors)).dtype
    result = empty((*shape[:-2], shape[-1]), dtype, device)
    _run("sum", factors, shape, result[..., None, :])
    return result


@implements(np.dot)
def _dot(a: Any, b: Any) -> Any:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return np.multiply(a, b)
    if np.ndim(a) > 1 and np.ndim(b) > 2:
        raise unsupported("numpy.dot with a stack of matrices on the right (see np.matmul)")
    return _matmul(a, b)
