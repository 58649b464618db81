"""How far a peer that resamples may be from us."""

from collections.abc import Sequence

import numpy as np


def position_error(size: Sequence[int]) -> float:
    """In pixels. Peers hold positions in float32, which is off by 1e-4 and more on long axes."""
    return max(1e-3, 2 * max(size) * float(np.finfo(np.float32).eps))


def value_tolerance(dtype: str, size: Sequence[int], uint8_levels: int) -> float:
    """Relative to the largest value. Neighbours in noise differ by about that much."""
    if dtype == "uint8":
        return max((uint8_levels + 0.5) / 200, position_error(size))
    return position_error(size) + (dtype == "float16") * 2 * float(np.finfo(np.float16).eps)
