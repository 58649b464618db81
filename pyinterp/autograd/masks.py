"""Finding the masks that a conversion to an array would drop."""

from __future__ import annotations

import array
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np

_FLAT_SEQUENCES = (str, bytes, bytearray, memoryview, range, array.array)

# NumPy refuses deeper nesting, and a list may contain itself.
_MAX_DIMENSIONS = 64


def has_mask(value: object) -> bool:
    """Tell whether `value` is a masked array, or a sequence that holds one at any depth.

    Examples
    --------
    >>> has_mask([[1.0, 2.0], np.ma.array([3.0, 4.0], mask=[0, 1])])
    True
    >>> has_mask([[1.0, 2.0], np.array([3.0, 4.0])])
    False
    """
    if not _can_nest(type(value)):
        return _is_masked(type(value))
    # Each level is judged by its set of types, so there is no Python call for each number.
    level: Collection[Any] = (value,)
    for _ in range(_MAX_DIMENSIONS):
        types = set(map(type, chain.from_iterable(level)))
        if any(map(_is_masked, types)):
            return True
        nested = set(filter(_can_nest, types))
        if not nested:
            break
        level = {id(x): x for x in chain.from_iterable(level) if type(x) in nested}.values()
    return False


def _is_masked(kind: type) -> bool:
    # Known by the attribute, as the first use of np.ma imports it.
    return issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def _can_nest(kind: type) -> bool:
    return issubclass(kind, Sequence) and not issubclass(kind, _FLAT_SEQUENCES)
