"""A resize that covers only a window of its output, as a `LinearMap`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._core.separable import Separable
from .._device import device_of, empty_with, zeros
from .._layout import Layout, Shape
from ..ops.arrays import Array


class WindowedResize(NamedTuple):
    """`job` writes the indices `window` of an array of `shape`, and `fill` the others.

    A range that runs backwards flips its axis. If one is empty, `job` is never run.
    """

    job: Separable
    shape: Shape
    window: tuple[range, ...]
    fill: complex

    def transposed(self, dtype: np.dtype[Any]) -> WindowedResize:
        return self._replace(job=self.job.transposed(dtype), fill=0)

    def __call__(self, x: Array) -> Array:
        return self._from_window(x) if self.job.is_transposed else self._to_window(x)

    def _index(self) -> tuple[slice, ...]:
        return tuple(slice(r.start, None if r.stop < 0 else r.stop, r.step) for r in self.window)

    def _to_window(self, x: Array) -> Array:
        layout = Layout.of(x).packed_alike(self.shape, self.job.target_dtype)
        y: Array = empty_with(layout, device_of(x))
        if not all(self.window):
            y[...] = self.fill
            return y
        for axis, kept in enumerate(self.window):
            low, high = sorted((kept[0], kept[-1]))
            for margin in (slice(low), slice(high + 1, None)):
                y[(*(slice(None),) * axis, margin)] = self.fill
        self.job(x, y[self._index()])
        return y

    def _from_window(self, y: Array) -> Array:
        if all(self.window):
            return self.job(y[self._index()])
        nothing: Array = zeros(self.job.target_shape, self.job.target_dtype, device_of(y))
        return nothing
