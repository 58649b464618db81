"""When integers are too large for float64 to keep a result within one level."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_FLOAT64_INTEGER_LIMIT = 2**40


def may_be_beyond_float64(source: np.dtype[Any], target: np.dtype[Any], fill: complex) -> bool:
    """Rule it out from the dtypes if possible, which saves reading the data."""
    are_integers = source.kind in "iub" and target.kind in "iub"
    return are_integers and (source.itemsize == 8 or abs(fill) > _FLOAT64_INTEGER_LIMIT)


def is_beyond_float64(x: NDArray[Any], fill: complex) -> bool:
    x = x[(*(slice(None if stride else 1) for stride in x.strides), ...)]  # Undo broadcasting.
    return max(abs(fill), int(x.max()), -int(x.min())) > _FLOAT64_INTEGER_LIMIT
