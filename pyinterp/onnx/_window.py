"""A resize that covers only a window of its output, as a `LinearMap`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._device import device_of, empty_with, zeros
from .._layout import Layout, Shape
from .._spec import Spec, Transposed
from ..ops.arrays import Array


class WindowedResize(NamedTuple):
    """`spec` writes the indices `window` of an array of `shape`, and `fill` the others.

    A range that runs backwards flips its axis. If one is empty, `spec` is never run.
    """

    spec: Spec | Transposed
    shape: Shape
    window: tuple[range, ...]
    fill: complex

    def transposed(self, dtype: np.dtype[Any]) -> WindowedResize:
        return self._replace(spec=self.spec.transposed(dtype), fill=0)

    def __call__(self, x: Array) -> Any:
        if isinstance(self.spec, Transposed):
            return self._from_window(x)
        return self._to_window(self.spec, x)

    def _index(self) -> tuple[slice, ...]:
        return tuple(slice(r.start, None if r.stop < 0 else r.stop, r.step) for r in self.window)

    def _to_window(self, spec: Spec, x: Array) -> Array:
        layout = Layout.of(x).packed_alike(self.shape, self.spec.target_dtype)
        y: Array = empty_with(layout, device_of(x))
        if not all(self.window):
            y[...] = self.fill
            return y
        for axis, kept in enumerate(self.window):
            low, high = sorted((kept[0], kept[-1]))
            for margin in (slice(low), slice(high + 1, None)):
                y[(*(slice(None),) * axis, margin)] = self.fill
        spec(x, y[self._index()])
        return y

    def _from_window(self, y: Array) -> Any:
        if all(self.window):
            return self.spec(y[self._index()])
        nothing: Array = zeros(self.spec.target_shape, self.spec.target_dtype, device_of(y))
        return nothing
