"""The splines' prefilter: from samples to the B-spline coefficients that interpolate them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import caches, native
from .device import common_device, empty_with
from .layout import Layout, Shape
from .precision import is_beyond_float64, may_be_beyond_float64

# The most that the prefilter of each spline magnifies one axis by.
SPLINE_GAINS = {"spline2": 2.0, "spline3": 3.0, "spline4": 4.8, "spline5": 7.5}
# Up to this, float32 coefficients of 16-bit integers err by under a quarter of a level.
_FLOAT32_GAIN = 64


class PrefilterAxis(NamedTuple):
    """A "constant" or "edge" boundary goes on for `padding` samples. None is for ever."""

    axis: int
    filter: str
    boundary: str
    padding: int | None = None


class Prefilter(NamedTuple):
    """The prefilter or its transpose, as a `LinearMap`."""

    axes: tuple[PrefilterAxis, ...]
    shape: Shape
    source_dtype: np.dtype[Any]
    target_dtype: np.dtype[Any]
    fill: complex = 0
    is_transposed: bool = False

    def transposed(self, dtype: np.dtype[Any]) -> Prefilter:
        axes = tuple(
            axis._replace(padding=tail_of(axis, self._compute_dtype())) for axis in self.axes
        )
        return Prefilter(axes, self.shape, self.target_dtype, dtype, 0, not self.is_transposed)

    def __call__(self, x: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
        device, compute = common_device(x, out), self._compute_dtype()
        if x.shape != self.shape:
            raise ValueError(f"expected an array of shape {self.shape}, not {x.shape}")
        if not self.axes or x.size == 0:
            return _converted(x, self.target_dtype, out)
        if compute != self.target_dtype:
            return _converted(self._replace(target_dtype=compute)(x), self.target_dtype, out)

        source = Layout(x.shape, x.strides, x.dtype)
        if out is None:
            out = empty_with(Layout.packed(x.shape, compute, source.memory_order()), device)
        if compute.kind == "c" and (x.dtype.kind != "c" or self.fill):
            imag = x.imag if x.dtype.kind == "c" else np.broadcast_to(np.float32(0), x.shape)
            real = self._replace(source_dtype=x.real.dtype, target_dtype=out.real.dtype)
            real._replace(fill=self.fill.real)(x.real, out.real)
            real._replace(fill=self.fill.imag)(imag, out.imag)
        else:
            _plan_for(self, source, Layout(out.shape, out.strides, out.dtype)).run(x, out)
        return out

    def _compute_dtype(self) -> np.dtype[Any]:
        filters = (axis.filter for axis in self.axes)
        return coefficient_dtype(self.source_dtype, self.target_dtype, filters)


def coefficient_dtype(
    source: np.dtype[Any], result: np.dtype[Any], filters: Iterable[str]
) -> np.dtype[Any]:
    """Return the dtype that is precise enough for interpolating `source` into `result`."""
    is_narrow = all(dtype.itemsize <= 2 or dtype.char in "fF" for dtype in (source, result))
    if result.char in "hH" and math.prod(SPLINE_GAINS[name] for name in filters) > _FLOAT32_GAIN:
        is_narrow = False
    if "c" in (source.kind, result.kind):
        return np.dtype(np.complex64 if is_narrow else np.complex128)
    return np.dtype(np.float32 if is_narrow else np.float64)


def tail_of(axis: Any, coefficients: np.dtype[Any]) -> int:
    """Return how many coefficients settle beyond an end. `axis` has a filter and a padding."""
    if axis.padding is not None:
        return int(axis.padding)
    return native.spline_horizon(axis.filter, "float32" if coefficients.char in "fF" else "float64")


def check_within_one_level(x: NDArray[Any], result: np.dtype[Any], fill: complex) -> None:
    if may_be_beyond_float64(x.dtype, result, fill) and x.size and is_beyond_float64(x, fill):
        raise ValueError(
            "a spline of integers beyond 2**40 would not be exact to one level;"
            " pass dtype=float64, or use another mode"
        )


def _converted(x: NDArray[Any], dtype: np.dtype[Any], out: NDArray[Any] | None) -> NDArray[Any]:
    from .separable import Separable  # It imports this module.

    return Separable((), x.shape, x.dtype, x.shape, dtype)(x, out)


@caches.keep_last(32)
def _plan_for(job: Prefilter, source: Layout, target: Layout) -> native.PrefilterPlan:
    order = range(len(job.shape))
    axes = [axis._replace(padding=tail_of(axis, target.dtype)) for axis in job.axes]
    layouts = source.for_kernels(order), target.for_kernels(order)
    return native.PrefilterPlan(*layouts, axes, job.is_transposed, job.fill.real)
