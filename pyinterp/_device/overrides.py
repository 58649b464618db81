"""What DeviceArray and Tensor share in standing in for an ndarray."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# From NumPy's functions to their versions for one type.
Table = dict[object, Callable[..., Any]]

_Result = TypeVar("_Result")


class UnsupportedMethodError(TypeError, AttributeError):
    """A TypeError like that of any unsupported function, for which `hasattr` still says no."""


def registering(
    table: Table, kind: str, originals: Sequence[Callable[..., Any]]
) -> Callable[[Function], Function]:
    """Return a decorator that enters a function in `table`, as `originals` for a `kind`."""

    def register(function: Function) -> Function:
        # Python's own error for an unsupported argument then names the function that was called.
        function.__qualname__ = f"for a {kind}, {originals[0].__name__}"
        table.update(dict.fromkeys(originals, function))
        return function

    return register


def method_for(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: ArrayMethods[Any], *args: Any, **kwargs: Any) -> Any:
        return self._table()[function](self, *args, **kwargs)

    method.__doc__ = f"The same as ``{function.__name__}(self, ...)``."
    return method


class ArrayMethods(Generic[_Result]):
    """The methods of an ndarray that need only a shape and a type's table of NumPy's functions."""

    __slots__ = ()

    _table: ClassVar[staticmethod[[], Table]]
    # Makes the error for a function that is not in the table, from its name.
    _unsupported: ClassVar[staticmethod[[str], TypeError]]

    astype: Callable[..., _Result] = method_for(np.ndarray.astype)
    clip: Callable[..., _Result] = method_for(np.clip)
    conj: Callable[..., _Result] = method_for(np.conjugate)
    conjugate: Callable[..., _Result] = conj
    dot: Callable[..., _Result] = method_for(np.dot)
    max: Callable[..., _Result] = method_for(np.max)
    mean: Callable[..., _Result] = method_for(np.mean)
    min: Callable[..., _Result] = method_for(np.min)
    ravel: Callable[..., _Result] = method_for(np.ravel)
    squeeze: Callable[..., _Result] = method_for(np.squeeze)
    sum: Callable[..., _Result] = method_for(np.sum)
    swapaxes: Callable[..., _Result] = method_for(np.swapaxes)

    T = property(method_for(np.transpose))
    real = property(method_for(np.real))
    imag = property(method_for(np.imag))

    @property
    def ndim(self: Any) -> int:
        return len(self.shape)

    @property
    def size(self: Any) -> int:
        size: int = math.prod(self.shape)
        return size

    def reshape(self, *shape: Any, order: str = "C") -> _Result:
        """The same as `numpy.ndarray.reshape`."""
        reshape: Callable[..., _Result] = self._table()[np.reshape]
        return reshape(self, shape[0] if len(shape) == 1 else shape, order)

    def transpose(self, *axes: Any) -> _Result:
        """The same as `numpy.ndarray.transpose`."""
        transpose: Callable[..., _Result] = self._table()[np.transpose]
        return transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def __iter__(self: Any) -> Iterator[_Result]:
        return (self[index] for index in range(len(self)))

    def __format__(self: Any, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __copy__(self: Any) -> _Result:
        copy: _Result = self.copy("K")
        return copy

    def __deepcopy__(self, memo: dict[int, Any]) -> _Result:
        return self.__copy__()

    if not TYPE_CHECKING:  # A type checker would take every misspelt attribute as valid.

        def __getattr__(self, name: str) -> NoReturn:
            if not name.startswith("_") and callable(getattr(np.ndarray, name, None)):
                raise UnsupportedMethodError(*self._unsupported(f"the method {name}").args)
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
