"""The positions' gradient of an antialiased sampling, which the engine has to the first order.

As a function of the cotangent it is linear, and its transpose is the tangent. Forward mode needs no
more than that.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._device import as_array
from .._spec import Spec
from ..autograd import ShapeDtype, apply_operation, device_of
from .arrays import NoGradientError

_READS = ((), (), (), (0, 1, 2))


def position_gradient(
    spec: Spec, x: Any, coords: Any, matrix: Any, values: Any, needed: Sequence[bool]
) -> tuple[Any, Any]:
    """Return the gradients of `sum(values * sample(x))` for the coords and the matrix."""
    first, second = (
        _gradient(spec, (k == 1, k == 2), x, coords, matrix, values) if needed[k] else None
        for k in (1, 2)
    )
    return first, second


def _gradient(spec: Spec, wanted: tuple[bool, bool], *operands: Any) -> Any:
    def forward(x: Any, coords: Any, matrix: Any, values: Any) -> Any:
        return spec.position_gradient(x, coords, matrix, as_array(values), wanted)[wanted[1]]

    def backward(change: Any, needed: Sequence[bool], saved: Sequence[Any]) -> Sequence[Any]:
        _check_first_order(needed)
        return None, None, None, _tangent(spec, wanted, *saved[:3], change)

    def shape_dtype() -> ShapeDtype:
        _, coords, matrix, _ = operands
        return ShapeDtype.of(coords) if wanted[0] else ShapeDtype(matrix.shape, np.dtype(float))

    return apply_operation(forward, backward, operands, _READS, shape_dtype)


def _tangent(spec: Spec, wanted: tuple[bool, bool], *operands: Any) -> Any:
    def forward(x: Any, coords: Any, matrix: Any, change: Any) -> Any:
        changes = (change if is_wanted else None for is_wanted in wanted)
        return spec.position_tangent(x, coords, matrix, *changes)

    def backward(values: Any, needed: Sequence[bool], saved: Sequence[Any]) -> Sequence[Any]:
        _check_first_order(needed)
        return None, None, None, _gradient(spec, wanted, *saved[:3], values)

    def shape_dtype() -> ShapeDtype:
        return ShapeDtype(spec.target_shape, spec.target_dtype, device_of(operands[0]))

    return apply_operation(forward, backward, operands, _READS, shape_dtype)


def _check_first_order(needed: Sequence[bool]) -> None:
    if any(needed[:3]):
        raise NoGradientError(
            "where antialiasing widens the filter, the positions have first derivatives only, and"
            " splat has no forward mode in them; pass antialias=False"
        )
