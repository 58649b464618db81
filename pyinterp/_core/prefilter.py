"""The splines' prefilter by itself, between any dtypes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._layout import Shape
from . import caches
from .precision import has_holes
from .separable import converted, transposed_prefilter
from .splines import PrefilterAxis, coefficients, compute_dtype, spoilt, without_holes


class Prefilter(NamedTuple):
    """The prefilter or its transpose, as a `LinearMap`."""

    axes: tuple[PrefilterAxis, ...]
    shape: Shape
    source_dtype: np.dtype[Any]
    target_dtype: np.dtype[Any]
    fill: complex = 0
    is_transposed: bool = False
    # Nobody else sees the coefficients or their gradient, so the transpose may overwrite that.
    is_private: bool = False
    is_precise: bool = False
    # As in `Separable`.
    takes_cotangents: bool = False

    @property
    def target_shape(self) -> Shape:
        return self.shape

    def transposed(self, dtype: np.dtype[Any]) -> Prefilter:
        return self._replace(
            source_dtype=self.target_dtype,
            target_dtype=dtype,
            fill=0,
            is_transposed=not self.is_transposed,
            takes_cotangents=True,
        )

    def unrounded(self) -> Prefilter:
        return self._replace(target_dtype=_compute_dtype(self, self.source_dtype))

    def __call__(self, x: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
        if x.shape != self.shape:
            raise ValueError(f"expected an array of shape {self.shape}, not {x.shape}")
        if self.is_transposed and self.is_private and x.size:
            return transposed_prefilter(x, self.axes, self.target_dtype, out)
        if self.takes_cotangents and self.axes and has_holes(x):
            present, holes = without_holes(x)
            return converted(spoilt(self(present), holes), self.target_dtype, out)
        if self.axes and x.size:
            dtype = _compute_dtype(self, x.dtype)
            if dtype == self.target_dtype:
                return coefficients(x, self.axes, dtype, self.fill, self.is_transposed, out)
            x = coefficients(x, self.axes, dtype, self.fill, self.is_transposed)
        return converted(x, self.target_dtype, out)


@caches.memoized
def _compute_dtype(job: Prefilter, source: np.dtype[Any]) -> np.dtype[Any]:
    return compute_dtype(
        source, job.target_dtype, (axis.filter for axis in job.axes), job.fill, job.is_precise
    )
