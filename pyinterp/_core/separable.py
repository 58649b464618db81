"""The separable engine, on the device of its input."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import caches, native
from .device import HOST, common_device, empty, empty_with, registry
from .layout import Layout, Shape, packed_strides
from .precision import is_beyond_float64, may_be_beyond_float64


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

    def transposed(self, dtype: np.dtype[Any]) -> Separable:
        axes, source_shape, _, target_shape, target_dtype, _, is_transposed = self
        return Separable(
            axes, target_shape, target_dtype, source_shape, dtype, 0, not is_transposed
        )

    def __call__(self, x: NDArray[Any], out: NDArray[Any] | None = None) -> NDArray[Any]:
        if out is None and type(x) is np.ndarray:  # The common case skips a function call.
            return runner_for(self, x.shape, x.strides, x.dtype, None, HOST)(x, None)
        out_strides = None if out is None else out.strides
        device = common_device(x, out)
        return runner_for(self, x.shape, x.strides, x.dtype, out_strides, device)(x, out)


_Runner = Callable[[NDArray[Any], NDArray[Any] | None], NDArray[Any]]


# A plan usually keeps a few KB of tables. For each axis, it is at most about 2 MB on the host.
@caches.keep_last(32)
def runner_for(
    job: Separable,
    shape: Shape,
    strides: Shape,
    dtype: np.dtype[Any],
    out_strides: Shape | None,
    device: str,
) -> _Runner:
    """Settle all that does not depend on the values, and return what is left to do."""
    if shape != job.source_shape:
        raise ValueError(f"expected an array of shape {job.source_shape}, not {shape}")
    source = Layout(shape, strides, dtype)
    order = source.memory_order()
    if out_strides is None:
        out_strides = packed_strides(job.target_shape, job.target_dtype.itemsize, order)
    target = Layout(job.target_shape, out_strides, job.target_dtype)
    kinds = {dtype.kind, target.dtype.kind}
    if 0 in shape:
        return lambda x, out: empty(target.shape, target.dtype, device) if out is None else out
    if device != HOST:
        registry.check_holds(registry.open_device(device), target.dtype)
    if "c" in kinds and (len(kinds) > 1 or job.fill):
        return functools.partial(_run_on_parts, job, target)

    @functools.cache
    def plan(wide: bool) -> native.ResizePlan:
        axes = [axis._replace(axis=order.index(axis.axis)) for axis in job.axes]
        layouts = source.for_kernels(order), target.for_kernels(order)
        where = registry.planning_target(device)
        return native.ResizePlan(
            *layouts, axes, job.is_transposed, job.fill.real, wide, target, where
        )

    if device != HOST:
        return functools.partial(_queue, plan, target)
    copies = dtype == target.dtype and all(axis.filter == "nearest" for axis in job.axes)
    if copies or not may_be_beyond_float64(dtype, target.dtype, job.fill):
        return plan(False).run
    return lambda x, out: plan(is_beyond_float64(x, job.fill)).run(x, out)


def _queue(plan: Callable[[bool], native.ResizePlan], target: Layout, x: Any, out: Any) -> Any:
    # A result that cannot be allocated fails before its tables are built.
    out = empty_with(target, x.device) if out is None else out
    plan(False).queue(x, out)
    return out


def _run_on_parts(
    job: Separable, target: Layout, x: NDArray[Any], out: NDArray[Any] | None
) -> NDArray[Any]:
    """Treat real and imaginary parts apart, where they cannot be two channels of one run."""
    if out is None:
        out = np.ndarray(target.shape, target.dtype, strides=target.strides)
    real = job._replace(target_dtype=out.real.dtype, fill=job.fill.real)
    real(x.real, out.real)
    if out.dtype.kind == "c":
        imag = x.imag if x.dtype.kind == "c" else np.broadcast_to(np.float32(0), x.shape)
        real._replace(fill=job.fill.imag)(imag, out.imag)
    return out
