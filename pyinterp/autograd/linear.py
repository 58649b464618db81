"""Operations that are linear in their one input, and so are differentiated by transposing."""

from __future__ import annotations

from typing import Protocol, overload

from .memory import Array
from .operation import apply_unary
from .tensor import Tensor, as_array_or_tensor


class LinearMap(Protocol):
    """A linear or affine map that takes arrays of any strides and any float dtype.

    Tapes keep the map, so it must not change, nor refer to an array that the user can write to.
    """

    def __call__(self, x: Array, /) -> Array:
        """Return a fresh array."""

    def transposed(self) -> LinearMap:
        """Return the conjugate transpose of the linear part, which gives the input's dtype."""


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
    ...     def transposed(self):
    ...         return self
    >>> grad(lambda x: apply_linear(Double(), x).sum())([1.0, 5.0])
    array([2., 2.])
    """
    if not isinstance(x, Tensor):
        return linear_map(x)

    def adjoint(cotangent: Tensor | Array) -> Tensor | Array:
        # Arithmetic on 0-d arrays gives scalars, which maps need not accept.
        return apply_linear(linear_map.transposed(), as_array_or_tensor(cotangent))

    result: Tensor = apply_unary(linear_map, adjoint, x)
    return result
