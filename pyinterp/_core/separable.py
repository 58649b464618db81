"""The separable engine on NumPy arrays."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import native
from .layout import Layout, Shape, packed_strides

# Beyond this, float64 sums of integers may be off by more than one level.
_FLOAT64_INTEGER_LIMIT = 2**40


class ResizeAxis(NamedTuple):
    """From the pixel edge `start` on, `inputs` samples of an axis become `outputs` samples."""

    axis: int
    inputs: float
    outputs: float
    filter: str
    boundary: str
    align: str = "half_pixel"
    start: float = 0.0
    antialias: bool = False
    cubic_a: float = -0.5


class Separable(NamedTuple):
    """A resize or its transpose, as a `LinearMap`."""

    axes: tuple[ResizeAxis, ...]
    source_shape: Shape
    source_dtype: np.dtype[Any]
    target_shape: Shape
    target_dtype: np.dtype[Any]
    fill: complex = 0
    is_transposed: bool = False

    def transposed(self) -> Separable:
        axes, source_shape, source_dtype, target_shape, target_dtype, _, is_transposed = self
        return Separable(
            axes, target_shape, target_dtype, source_shape, source_dtype, 0, not is_transposed
        )

    def __call__(self, x: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
        if x.shape != self.source_shape:
            raise ValueError(f"expected an array of shape {self.source_shape}, not {x.shape}")
        if x.size == 0:
            return np.empty(self.target_shape, self.target_dtype) if out is None else out
        kind, target_kind = x.dtype.kind, self.target_dtype.kind
        if "c" in (kind, target_kind) and (kind != target_kind or self.fill):
            return self._run_on_parts(x, out)
        wide = kind in "iub" and target_kind in "iub" and self._needs_wide_arithmetic(x)
        out_strides = None if out is None else out.strides
        plan, strides = plan_for(self, x.strides, x.dtype, out_strides, wide)
        if out is None:
            out = np.ndarray(self.target_shape, self.target_dtype, None, 0, strides)
        plan.run(x, out)
        return out

    def _run_on_parts(self, x: NDArray[Any], out: NDArray[Any] | None) -> NDArray[Any]:
        """Treat real and imaginary parts apart, where they cannot be two channels of one run."""
        if out is None:
            order = Layout(x.shape, x.strides, x.dtype).memory_order()
            strides = packed_strides(self.target_shape, self.target_dtype.itemsize, order)
            out = np.ndarray(self.target_shape, self.target_dtype, strides=strides)
        real = self._replace(target_dtype=out.real.dtype, fill=self.fill.real)
        real(x.real, out.real)
        if out.dtype.kind == "c":
            imag = x.imag if x.dtype.kind == "c" else np.broadcast_to(np.float32(0), x.shape)
            real._replace(fill=self.fill.imag)(imag, out.imag)
        return out

    def _needs_wide_arithmetic(self, x: NDArray[Any]) -> bool:
        if abs(self.fill) > _FLOAT64_INTEGER_LIMIT:
            return True
        if x.itemsize < 8:
            return False
        if x.dtype == self.target_dtype and all(axis.filter == "nearest" for axis in self.axes):
            return False
        return max(int(x.max()), -int(x.min())) > _FLOAT64_INTEGER_LIMIT


# A plan keeps at most 2 MB of tables for each axis, and usually a few KB.
@functools.lru_cache(maxsize=32)
def plan_for(
    job: Separable, strides: Shape, dtype: np.dtype[Any], out_strides: Shape | None, wide: bool
) -> tuple[native.ResizePlan, Shape]:
    """Return the plan, and the strides of the output that it writes."""
    source = Layout(job.source_shape, strides, dtype)
    order = source.memory_order()
    if out_strides is None:
        out_strides = packed_strides(job.target_shape, job.target_dtype.itemsize, order)
    target = Layout(job.target_shape, out_strides, job.target_dtype)
    plan = native.ResizePlan(
        source.for_kernels(order),
        target.for_kernels(order),
        [axis._replace(axis=order.index(axis.axis)) for axis in job.axes],
        job.is_transposed,
        job.fill.real,
        wide,
    )
    return plan, out_strides
