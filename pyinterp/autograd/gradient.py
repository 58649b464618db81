"""A gradient that its own tape goes on recording, and that also serves as an array."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable, Sequence
from types import MethodDescriptorType
from typing import TYPE_CHECKING, Any

import numpy as np

from .._device import DeviceArray
from .dispatch import RULES, unsupported
from .dtypes import Value
from .memory import Array, Memory
from .tensor import Tensor, has_tensor, values_of
from .trace import MISSED, Links, Node

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

# Their slope is zero, so their results lose nothing by being constants.
_STEPWISE = (np.floor, np.ceil, np.rint, np.trunc, np.round, round)


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Run `function` by its rule, or else on the arrays, whose values thereby escape."""
    if function in RULES and not (kwargs and isinstance(function, np.ufunc)):
        with contextlib.suppress(TypeError):  # The rule lacks an argument, or a dtype.
            return RULES[function](*args, **kwargs)
    found: list[Gradient] = []
    arrays = _as_arrays(args, found)
    options = {name: _as_arrays(value, found) for name, value in kwargs.items()}
    if not found:  # Calling it again would only come back here.
        raise unsupported(f"{function.__name__}, with a container other than a list or a tuple,")
    if isinstance(function, MethodDescriptorType):  # Scalars and DeviceArrays have their own.
        function = _method_named(function.__name__)
    result = function(*arrays, **options)
    if not _is_stepwise(function, result):
        for gradient in found:
            gradient._escape()
    out = kwargs.get("out")
    written = args[:1] if result is None else out if isinstance(out, tuple) else (out,)
    for gradient in written:
        if isinstance(gradient, Gradient):
            gradient._note_write()
            if result is gradient._value:
                return gradient
    return result


def _method_named(name: str) -> Callable[..., Any]:
    return lambda x, *args, **kwargs: getattr(x, name)(*args, **kwargs)


def _as_arrays(x: Any, found: list[Gradient]) -> Any:
    if isinstance(x, Gradient):
        found.append(x)
        return x._plain()
    return type(x)(_as_arrays(each, found) for each in x) if type(x) in (list, tuple) else x


def _is_stepwise(function: Callable[..., Any], result: Any) -> bool:
    if isinstance(result, np.ndarray | np.generic | DeviceArray):
        is_real_sign = function is np.sign and result.dtype.kind != "c"
        return result.dtype.kind in "biu" or is_real_sign or function in _STEPWISE
    return isinstance(result, int)


class _Functions(dict[object, Callable[..., Any]]):
    def __missing__(self, function: Any) -> Callable[..., Any]:
        return functools.partial(_call, function)


def _method(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    return lambda *args: _call(function, *(args[::-1] if reflected else args))


def _in_place(ufunc: np.ufunc) -> Callable[[Gradient, Value], Any]:
    def method(self: Gradient, other: Value) -> Any:
        if self._is_scalar:
            return NotImplemented  # Python then binds the name to a new Tensor.
        if not self._is_recorded() or self._has_views or not self._value.flags.writeable:
            return _call(ufunc, self, other, out=(self,))
        result = RULES[ufunc](self, other)
        ufunc(self._value, values_of(other), out=self._value)
        self._links = result.astype(self.dtype, copy=False)._links
        return self

    return method


def _pass_on(cotangent: Value, needed: Sequence[bool], saved: Sequence[Value]) -> tuple[Value]:
    return (cotangent,)


class Gradient(Tensor):
    """A gradient taken inside its tape's block, or a result of such gradients and constants alone.

    Most are only logged, clipped and applied, so what a Tensor refuses is done on the array. The
    tape notes that, and refuses those later gradients that it could have made incomplete.
    """

    __slots__ = ("_has_views", "_is_scalar")

    _table = staticmethod(_Functions)

    def __init__(self, value: Array, links: Links, memory: Memory) -> None:
        memory.exposed = True
        super().__init__(value, links, memory)
        self._has_views = self._is_scalar = False

    @classmethod
    def inherit(cls, result: Tensor, operands: Sequence[Value]) -> Tensor:
        """Make a new result a Gradient, if all the Tensors among its operands are."""
        tensors = [x for x in operands if has_tensor(x)]
        if not all(isinstance(x, cls) for x in tensors):
            return result
        gradient = cls(result._value, result._links, result._memory)
        gradient._is_scalar = result.ndim == 0  # As NumPy's scalars, it is never written.
        for x in tensors:
            if x._memory is result._memory:
                x._has_views = gradient._has_views = True
        return gradient

    def _plain(self) -> Value:
        return self._value[()] if self._is_scalar else self._value

    def _escape(self) -> None:
        for key, position in self._links.items():
            if (trace := key()) is not None and trace.is_open and position != MISSED:
                trace.escapes.note_escape(position)

    def _note_write(self) -> None:
        """It now counts as computed since an escape, or else too late for its tape."""
        self._escape()
        self._links = {
            key: trace.add(Node(self.shape, self.dtype, (position,), _pass_on))
            for key, position in self._links.items()
            if (trace := key()) is not None
        }

    def _as_operand(self) -> Value:
        return self if self._is_recorded() else self._value

    def _refuse_while_recording(self, target: str, remedy: str) -> None:
        """A Parameter may take its values: no gradient is expected to flow through a step."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if np.dtype(dtype).kind not in "biu":
            self._escape()
        return np.array(self._value, dtype) if copy else np.asarray(self._value, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return _call(ufunc if method == "__call__" else getattr(ufunc, method), *inputs, **kwargs)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, kwargs: dict[str, Any]
    ) -> Any:
        return _call(function, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"'Gradient' object has no attribute {name!r}")
        attribute = getattr(self._plain(), name)
        if callable(attribute):
            return functools.partial(_call, _method_named(name), self)
        if name not in ("flags", "itemsize", "nbytes", "strides"):
            self._escape()
        return attribute

    def __str__(self) -> str:
        return str(self._plain())

    def __reduce__(self) -> Any:
        return _call(_method_named("__reduce__"), self)

    __float__, __complex__ = _method(float), _method(complex)
    __int__, __round__ = _method(int), _method(round)
    __setitem__ = _method(operator.setitem)
    __mod__, __rmod__ = _method(operator.mod), _method(operator.mod, reflected=True)
    __floordiv__ = _method(operator.floordiv)
    __rfloordiv__ = _method(operator.floordiv, reflected=True)

    # Binding the name instead would make `for g in gradients: g *= scale` do nothing.
    __iadd__, __isub__, __imul__ = map(_in_place, (np.add, np.subtract, np.multiply))
    __itruediv__, __ipow__, __imatmul__ = map(_in_place, (np.divide, np.power, np.matmul))
