"""Operations that are linear in their one input, and so are differentiated by transposing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, overload

from .deferred import ShapeDtype
from .dtypes import DType, Value, accumulator
from .memory import Array
from .operation import apply_operation
from .tensor import Tensor, as_array_or_tensor


class LinearMap(Protocol):
    """A linear or affine map that takes arrays of any strides and any float dtype.

    Tapes keep the map, so it must not change, nor refer to an array that the user can write to.
    One that is given a `Deferred` also needs the attributes `target_shape` and `target_dtype`.
    """

    def __call__(self, x: Array, /) -> Array:
        """Return a fresh array."""

    def transposed(self, dtype: DType, /) -> LinearMap:
        """Return the conjugate transpose of the linear part, with results in `dtype`.

        That is the input's dtype, or float32 in place of a half.
        """


@dataclass(slots=True)
class LinearBackward:
    """The backward rule of a map, which gives gradients in `dtype`."""

    linear_map: LinearMap
    dtype: DType

    def __call__(
        self, cotangent: Value, needed: Sequence[bool], saved: Sequence[Value]
    ) -> Sequence[Value]:
        # Arithmetic on 0-d arrays gives scalars, which maps need not accept.
        cotangent = as_array_or_tensor(cotangent)
        return (apply_linear(self.linear_map.transposed(self.dtype), cotangent),)


@overload
def apply_linear(linear_map: LinearMap, x: Tensor) -> Tensor: ...
@overload
def apply_linear(linear_map: LinearMap, x: Array) -> Array: ...
def apply_linear(linear_map: LinearMap, x: Tensor | Array) -> Tensor | Array:
    """Apply a map, differentiably to any order, without copying or keeping `x`.

    Parameters
    ----------
    linear_map
        The map. It is only ever called with arrays.
    x
        Its input.

    Returns
    -------
    Tensor or ndarray
        A Tensor if `x` is one.

    Examples
    --------
    >>> from pyinterp.autograd import grad
    >>> class Double:
    ...     def __call__(self, x):
    ...         return 2 * x
    ...     def transposed(self, dtype):
    ...         return self
    >>> grad(lambda x: apply_linear(Double(), x).sum())([1.0, 5.0])
    array([2., 2.])
    """
    if not isinstance(x, Tensor):
        return linear_map(x)
    backward = LinearBackward(linear_map, accumulator(x.dtype))
    result: Tensor = apply_operation(
        linear_map, backward, (x,), shape_dtype=lambda: _shape_dtype(linear_map, x.device)
    )
    return result


def _shape_dtype(linear_map: Any, device: str) -> ShapeDtype:
    return ShapeDtype(linear_map.target_shape, linear_map.target_dtype, device)
