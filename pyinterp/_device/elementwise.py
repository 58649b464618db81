"""Arithmetic, comparisons, selection and conversion on a device."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._layout import Layout, Shape
from . import operands, views
from .array import DeviceArray, implements, unsupported
from .operands import Operand
from .placement import empty_with

_FOR_ANY = (
    *(np.add, np.subtract, np.multiply, np.maximum, np.minimum),
    *(np.negative, np.absolute, np.sign, np.square),
)
_FOR_FLOATS = (
    *(np.divide, np.power, np.reciprocal, np.sqrt, np.exp, np.expm1, np.log, np.log1p),
    *(np.sin, np.cos, np.tanh),
)
_PREDICATES = (
    *(np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal),
    *(np.logical_and, np.logical_or, np.logical_xor, np.logical_not),
    *(np.isnan, np.isinf, np.isfinite),
)
_FOR_BOOLS = {
    np.bitwise_and: "logical_and",
    np.bitwise_or: "logical_or",
    np.bitwise_xor: "logical_xor",
    np.invert: "logical_not",
}


def _run(function: str, dtype: np.dtype[Any], inputs: Sequence[Operand], out: DeviceArray) -> None:
    """Compute as NumPy's loop for `dtype` would."""
    if not out._writable:
        raise ValueError("the DeviceArray is read-only, so it cannot be written; copy it first")
    # Items are written in no order, so an input may share memory only item for item.
    inputs = [x.copy("K") if _is_clobbered(x, out) else x for x in inputs]
    compute = operands.compute_type(dtype, [out, *inputs])
    described = [operands.for_kernel(x, out.shape, dtype, compute) for x in inputs]
    out._storage.device.apply(function, compute, (out._address, out._layout), described)


def _is_clobbered(x: Operand, out: DeviceArray) -> bool:
    if type(x) is not DeviceArray or not operands.may_share_memory(x, out):
        return False
    return (x._address, x._layout[:2], x.itemsize) != (out._address, out._layout[:2], out.itemsize)


def _allocate(inputs: Sequence[Operand], dtype: np.dtype[Any]) -> DeviceArray:
    """Make room for a result, in the memory order of the input that has the most to say."""
    arrays = [x for x in inputs if type(x) is DeviceArray]
    shape: Shape = np.broadcast_shapes(*(x.shape for x in arrays))
    layouts = (views.broadcast(x._layout, shape) for x in arrays)
    leader = min(layouts, key=lambda layout: layout.strides.count(0))
    layout = Layout.packed(shape, dtype, leader.memory_order())
    result: DeviceArray = empty_with(layout, arrays[0].device)
    return result


def _define(ufunc: np.ufunc, function: str, kinds: str = "biufV") -> None:
    is_predicate = ufunc in _PREDICATES

    @implements(ufunc)
    def call(*values: Any, out: tuple[Any] | None = None, casting: Any = "same_kind") -> Any:
        inputs = operands.gather(values, out or ())
        probes = operands.probes(inputs)
        dtype = ufunc(*probes).dtype
        loop = np.result_type(*probes) if is_predicate else dtype
        if loop.kind not in kinds:
            raise unsupported(f"{ufunc.__name__} of {loop}")
        if (
            is_predicate
            and loop.kind == "f"
            and all(np.result_type(x).kind in "iu" for x in probes)
        ):
            raise unsupported(f"{ufunc.__name__} between uint64 and a signed integer")
        if out is not None and not np.can_cast(dtype, out[0].dtype, casting):
            raise TypeError(f"{ufunc.__name__} gives {dtype}, but out has {out[0].dtype}")
        result = _allocate(inputs, dtype) if out is None else out[0]
        _run(function, loop, inputs, result)
        return result


_ufunc: np.ufunc
for _ufunc in (*_FOR_ANY, *_PREDICATES):
    _define(_ufunc, _ufunc.__name__)
for _ufunc in _FOR_FLOATS:
    _define(_ufunc, _ufunc.__name__, "fV")  # bfloat16 is of the kind V.
for _ufunc, _function in _FOR_BOOLS.items():
    _define(_ufunc, _function, "b")
_define(np.positive, "copy")
_define(np.conjugate, "copy")


@implements(np.where)
def _where(condition: Any, x: Any, y: Any) -> DeviceArray:
    condition, *choices = operands.gather((condition, x, y))
    dtype = np.where(True, *operands.probes(choices)).dtype
    is_array = type(condition) is DeviceArray
    inputs = [condition.astype(bool, copy=False) if is_array else bool(condition), *choices]
    result = _allocate(inputs, dtype)
    _run("where", dtype, inputs, result)
    return result


@implements(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    lower, upper = min if a_min is None else a_min, max if a_max is None else a_max
    raised = a if lower is None else np.maximum(a, lower)
    if upper is not None:
        return np.minimum(raised, upper)
    return a.copy("K") if lower is None else raised


@implements(operator.setitem)
def assign(target: DeviceArray, value: Any) -> None:
    (source,) = operands.gather((value,), (target,))
    if type(source) is not DeviceArray:
        _run("copy", target.dtype, [np.asarray(source, target.dtype)], target)
    elif source.dtype == target.dtype:
        bits = np.dtype(f"i{target.itemsize}")  # A copy of integers keeps every bit.
        source, target = (x._view(x._layout._replace(dtype=bits)) for x in (source, target))
        _run("copy", bits, [source], target)
    else:
        _run("copy", source.dtype, [source], target)


def _empty_like(a: DeviceArray, dtype: Any, order: str, shape: Any = None) -> DeviceArray:
    shape = a.shape if shape is None else views.stand_in(shape).shape
    axes = list(range(len(shape)))
    orders = {"C": axes, "F": axes[::-1]}
    orders["K"] = a._layout.memory_order() if len(shape) == a.ndim else axes
    if order not in orders:
        raise unsupported(f"order={order!r}")
    dtype = a.dtype if dtype is None else np.dtype(dtype)
    result: DeviceArray = empty_with(Layout.packed(shape, dtype, orders[order]), a.device)
    return result


@implements(np.ndarray.astype, getattr(np, "astype", np.ndarray.astype))
def _astype(x: DeviceArray, dtype: Any, order: str = "K", *, copy: bool = True) -> DeviceArray:
    if not copy and x.dtype == dtype and (order == "K" or (order == "C" and x.flags.c_contiguous)):
        return x
    result = _empty_like(x, np.dtype(dtype), order)
    assign(result, x)
    return result


@implements(np.copy)
def _copy(a: DeviceArray, order: str = "K") -> DeviceArray:
    return a.copy(order)


def _define_like(function: Callable[..., Any], value: int | None) -> None:
    @implements(function)
    def call(a: DeviceArray, dtype: Any = None, order: str = "K", *, shape: Any = None) -> Any:
        result = _empty_like(a, dtype, order, shape)
        if value is not None:
            assign(result, value)
        return result


_define_like(np.empty_like, None)
_define_like(np.zeros_like, 0)
_define_like(np.ones_like, 1)


@implements(np.real)
def _real(val: DeviceArray) -> DeviceArray:
    return val


@implements(np.imag)
def _imag(val: DeviceArray) -> Any:
    return np.zeros_like(val)
