"""The convolution engine, on the device of its arrays."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import caches, native
from .device import HOST, AnyArray, common_device, empty_with, registry, zeros
from .layout import Layout, Shape

# The three arrays: a transposed convolution's input, its output and its weight.
COARSE, FINE, WEIGHT = range(3)


class ConvolvedAxis(NamedTuple):
    """Tap `k` joins coarse index `i` to fine index `i * stride + k * dilation - padding`."""

    stride: int
    dilation: int
    padding: int


class Convolution(NamedTuple):
    """Computes one of the three arrays from the other two."""

    shapes: tuple[Shape, Shape, Shape]
    axes: tuple[ConvolvedAxis, ...]
    result: int
    dtype: np.dtype[Any]

    @property
    def factors(self) -> tuple[int, int]:
        """The arrays that `run` takes."""
        return ((FINE, WEIGHT), (COARSE, WEIGHT), (COARSE, FINE))[self.result]

    def run(
        self, first: NDArray[Any], second: NDArray[Any], bias: NDArray[Any] | None = None
    ) -> AnyArray:
        device = common_device(first, second, bias)
        if first.size == 0:
            return zeros(self.shapes[self.result], self.dtype, device)
        if bias is not None:
            is_double = 8 in (first.itemsize, second.itemsize, self.dtype.itemsize)
            bias = bias.astype(np.float64 if is_double else np.float32, "C", copy=False)
        key = self, first.strides, first.dtype, second.strides, second.dtype, device
        if device == HOST:
            return plan_for(*key).run(first, second, bias)
        # A result that cannot be allocated fails before its tables are built.
        result = empty_with(
            _result_layout(self, Layout(first.shape, first.strides, first.dtype)), device
        )
        plan_for(*key).queue(first, second, bias, result)
        return result


@caches.keep_last(128)
def _result_layout(job: Convolution, first: Layout) -> Layout:
    shape = job.shapes[job.result]
    order = range(len(shape)) if job.result == WEIGHT else first.memory_order()
    return Layout.packed(shape, job.dtype, order)


# A plan holds a few offsets for each tap, and a network needs three plans for each layer.
@caches.keep_last(128)
def plan_for(
    job: Convolution,
    first_strides: Shape,
    first_dtype: np.dtype[Any],
    second_strides: Shape,
    second_dtype: np.dtype[Any],
    device: str,
) -> native.ConvolutionPlan:
    first, second = (job.shapes[factor] for factor in job.factors)
    layouts = [
        Layout(first, first_strides, first_dtype),
        Layout(second, second_strides, second_dtype),
    ]
    layouts.insert(job.result, _result_layout(job, layouts[0]))
    return native.ConvolutionPlan(layouts, job.axes, job.result, registry.planning_target(device))
