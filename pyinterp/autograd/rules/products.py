"""Matrix products."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..dispatch import implements, unsupported
from ..dtypes import Value, conjugate, widen
from ..operation import apply_operation, as_operand
from ..sums import product
from ..tensor import as_array_or_tensor


def _conjugate_transpose(matrices: Value) -> Value:
    return conjugate(widen(matrices)).swapaxes(-1, -2)


def _matmul_backward(g: Value, needed: Sequence[bool], saved: Sequence[Value]) -> Sequence[Value]:
    a, b, _ = saved
    g = widen(g)
    return (
        _matmul(g, _conjugate_transpose(b)) if needed[0] else None,
        _matmul(_conjugate_transpose(a), g) if needed[1] else None,
    )


@implements(np.matmul)
def _matmul(a: Value, b: Value) -> Value:
    a, b = as_array_or_tensor(a), as_array_or_tensor(b)
    if b.ndim == 1:
        return _matmul(a, b[:, None]).squeeze(-1)
    if a.ndim == 1:
        return _matmul(a[None], b).squeeze(-2)
    return apply_operation(product, _matmul_backward, (a, b), reads=([1], [0]))


@implements(np.dot)
def _dot(a: Value, b: Value) -> Value:
    a, b = as_operand(a), as_operand(b)
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return a * b
    if a.ndim > 1 and b.ndim > 2:
        raise unsupported("numpy.dot with a stack of matrices on the right (see np.matmul)")
    return _matmul(a, b)
