"""Parts of a job that the CPU's kernels take, and that are composed from simpler jobs elsewhere."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._layout import Shape, packed_strides


class Fills(NamedTuple):
    """A fill value for each channel. It is no array, so that a plan is found by its values."""

    # It broadcasts against the data, and is 1 on the axes that are resampled.
    shape: Shape
    values: tuple[Any, ...]

    @classmethod
    def of(cls, array: NDArray[Any]) -> Fills:
        return cls(array.shape, tuple(array.ravel().tolist()))

    def array(self, dtype: Any = object) -> NDArray[Any]:
        """Objects keep every digit of an integer."""
        return np.array(self.values, dtype).reshape(self.shape)

    def strides(self) -> Shape:
        packed = packed_strides(self.shape, 1, range(len(self.shape)))
        return tuple(step * (n > 1) for step, n in zip(packed, self.shape, strict=True))

    def within(self, box: Sequence[range]) -> Fills:
        runs = zip(box, self.shape, strict=True)
        index = (slice(run.start, run.stop) if n > 1 else slice(None) for run, n in runs)
        return Fills.of(self.array()[tuple(index)])


class Marks(NamedTuple):
    """How missing samples are marked besides NaN, and what a missing output holds."""

    blank: float
    has_source_mask: bool = False
    no_data: float | None = None
    # The lowest and highest present outputs that would be stored as `blank`, and what those below
    # and above it become.
    avoided: tuple[float, float, float, float] = (math.nan, math.nan, 0, 0)
