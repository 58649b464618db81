"""Functions that rearrange, join or describe arrays on a device."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._layout import Layout
from . import operands, views
from .array import DeviceArray, implements, unsupported
from .placement import common_device, empty_with, moved


def _axes_after(rearrange: Callable[[Any], Any], rank: int) -> tuple[int, ...]:
    """Find out where NumPy puts each axis, from an empty array whose lengths are their numbers."""
    axes: tuple[int, ...] = rearrange(views.stand_in(range(rank))).shape
    return axes


def _define_permutation(function: Callable[..., Any]) -> None:
    @implements(function)
    def call(a: DeviceArray, *args: Any, **kwargs: Any) -> DeviceArray:
        order = _axes_after(lambda x: function(x, *args, **kwargs), a.ndim)
        return a._view(views.permuted(a._layout, order))


def _define_reshaping(function: Callable[..., Any]) -> None:
    @implements(function)
    def call(a: DeviceArray, *args: Any, **kwargs: Any) -> DeviceArray:
        return _reshape(a, function(views.stand_in(a.shape), *args, **kwargs).shape)


def _define_query(function: Callable[..., Any]) -> None:
    @implements(function)
    def call(a: DeviceArray, *args: Any, **kwargs: Any) -> Any:
        return function(views.stand_in(a.shape), *args, **kwargs)


_function: Callable[..., Any]
for _function in (np.transpose, np.moveaxis, np.swapaxes):
    _define_permutation(_function)
for _function in (np.expand_dims, np.squeeze):
    _define_reshaping(_function)
for _function in (np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj):
    _define_query(_function)


@implements(np.reshape)
def _reshape(
    a: DeviceArray, shape: Any = None, order: str = "C", *, newshape: Any = None
) -> DeviceArray:
    shape = newshape if shape is None else shape  # NumPy 1 has only the longer name.
    shape = views.stand_in(a.shape).reshape(shape).shape
    if order == "F":
        return _reshape(a.transpose(), shape[::-1]).transpose()
    if order != "C":
        raise unsupported(f"reshape or ravel with order={order!r}")
    layout = views.reshaped(a._layout, shape)
    return _reshape(a.copy(), shape) if layout is None else a._view(layout)


@implements(np.ravel)
def _ravel(a: DeviceArray, order: str = "C") -> DeviceArray:
    return _reshape(a, a.size, order)


@implements(np.broadcast_to)
def _broadcast_to(array: DeviceArray, shape: Any) -> DeviceArray:
    return array._view(views.broadcast(array._layout, views.stand_in(shape).shape), writable=False)


@implements(np.flip)
def _flip(m: DeviceArray, axis: Any = None) -> DeviceArray:
    strides = np.flip(np.empty((2,) * m.ndim, np.uint8), axis).strides
    return m[tuple(slice(None, None, 1 if stride > 0 else -1) for stride in strides)]


def _parts(arrays: Iterable[Any]) -> list[DeviceArray]:
    parts = operands.gather(arrays)
    device = common_device(*(x for x in parts if type(x) is DeviceArray))
    return [x if type(x) is DeviceArray else moved(np.asarray(x), device) for x in parts]


@implements(np.concatenate)
def _concatenate(arrays: Iterable[Any], axis: int | None = 0) -> DeviceArray:
    parts = _parts(arrays)
    if axis is None:
        return _concatenate([part.ravel() for part in parts])
    shape = np.concatenate([views.stand_in(part.shape) for part in parts], axis).shape
    dtype = np.result_type(*(part.dtype for part in parts))
    order = parts[0]._layout.memory_order()
    result: DeviceArray = empty_with(Layout.packed(shape, dtype, order), parts[0].device)
    before, start = (slice(None),) * (axis % len(shape)), 0
    for part in parts:
        result[(*before, slice(start, start + part.shape[axis]))] = part
        start += part.shape[axis]
    return result


@implements(np.stack)
def _stack(arrays: Iterable[Any], axis: int = 0) -> DeviceArray:
    return _concatenate([np.expand_dims(part, axis) for part in _parts(arrays)], axis)


@implements(np.diff)
def _diff(a: DeviceArray, n: int = 1, axis: int = -1) -> DeviceArray:
    np.diff(np.empty((0,) * a.ndim), n, axis)  # Checks the arguments.
    before = (slice(None),) * (axis % a.ndim)
    differ: Callable[..., DeviceArray] = np.not_equal if a.dtype.kind == "b" else np.subtract
    for _ in range(n):
        a = differ(a[(*before, slice(1, None))], a[(*before, slice(-1))])
    return a
