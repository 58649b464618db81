"""What an object says about its samples."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import NDArray

from .units import Unit


class Traits(NamedTuple):
    """The part that decides how arguments are checked. It holds no array, so it can be cached."""

    is_masked: bool = False  # Samples may be missing, and the result has a mask.
    has_nan_for_no_data: bool = False  # Its loader has put NaN there, so 0 is a value.
    has_bands: bool = False  # The last axis holds the channels of one colour.
    has_alpha: bool = False  # As the last channel of the last axis.
    is_indexed: bool = False  # The values stand for colours, so a blend of two means neither.


class Metadata(NamedTuple):
    traits: Traits = Traits()
    # True where a sample is missing, with the samples' shape. None if it is nowhere.
    mask: NDArray[Any] | None = None
    # The value that stands for a missing sample in a file.
    no_data: Any = None
    # Whether samples that equal it are missing, as they are not in a NumPy masked array.
    marks_by_value: bool = False
    unit: Unit | None = None


PLAIN = Metadata()
