"""Integer results: when float64 cannot keep them within one level, and how they round."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layout import unbroadcast

_FLOAT64_INTEGER_LIMIT = 2**40


def may_be_beyond_float64(source: np.dtype[Any], target: np.dtype[Any], fill: complex) -> bool:
    """Rule it out from the dtypes if possible, which saves reading the data."""
    are_integers = source.kind in "iub" and target.kind in "iub"
    return are_integers and (source.itemsize == 8 or abs(fill) > _FLOAT64_INTEGER_LIMIT)


def is_beyond_float64(x: NDArray[Any], fill: complex) -> bool:
    x = unbroadcast(x)
    return max(abs(fill), int(x.max()), -int(x.min())) > _FLOAT64_INTEGER_LIMIT


def rounded_away(fill: complex, dtype: np.dtype[Any]) -> complex:
    """Break a tie away from zero, for a fill value that the kernels store without summing it."""
    is_tie = dtype.kind in "iub" and fill.real % 1 == 0.5
    return fill.real + math.copysign(0.5, fill.real) if is_tie else fill
