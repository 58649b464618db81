"""The size of values: when a type cannot hold their sums, and how integers round."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._layout import unbroadcast
from . import native

_FLOAT64_INTEGER_LIMIT = 2**40


def may_be_beyond_float64(source: np.dtype[Any], target: np.dtype[Any], fill: complex) -> bool:
    """Rule it out from the dtypes if possible, which saves reading the data."""
    are_integers = source.kind in "iub" and target.kind in "iub"
    return are_integers and (source.itemsize == 8 or abs(fill) > _FLOAT64_INTEGER_LIMIT)


def is_beyond_float64(x: NDArray[Any], fill: complex) -> bool:
    x = unbroadcast(x)
    return max(abs(fill), int(x.max()), -int(x.min())) > _FLOAT64_INTEGER_LIMIT


def largest_magnitude(x: Any) -> float:
    """Of the parts of float items: not finite if one is not. For integers it is 0, unread."""
    if x.dtype.kind in "iub" or x.size == 0:
        return 0
    if x.dtype.kind == "c":
        return float(np.max([largest_magnitude(x.real), largest_magnitude(x.imag)]))
    if isinstance(x, np.ndarray):
        return native.largest_magnitude(x)
    return float(np.maximum(x.max(), -x.min()))


def has_holes(x: Any) -> bool:
    return not math.isfinite(largest_magnitude(x))


def rounded_away(fill: complex, dtype: np.dtype[Any]) -> complex:
    """Break a tie away from zero, for a fill value that the kernels store without summing it."""
    is_tie = dtype.kind in "iub" and fill.real % 1 == 0.5
    return fill.real + math.copysign(0.5, fill.real) if is_tie else fill
