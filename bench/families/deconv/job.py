"""A transposed convolution, described in terms that belong to no library."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from harness.records import Array

from ..arrays import random_batch


@dataclass(frozen=True)
class DeconvJob:
    """A layer with the same settings on every axis. Results are compared as (N, C, *spatial)."""

    shape: tuple[int, ...]
    """(N, C, *spatial), whatever the order in memory."""
    out_channels: int
    kernel: int
    stride: int = 1
    padding: int = 0
    groups: int = 1
    has_bias: bool = False
    dtype: str = "float32"
    channels_last: bool = False
    dilation: int = 1
    output_padding: int = 0

    @property
    def rank(self) -> int:
        return len(self.shape) - 2

    @property
    def function_name(self) -> str:
        return f"conv_transpose{self.rank}d"

    @property
    def options(self) -> dict[str, int]:
        names = ("stride", "padding", "output_padding", "groups", "dilation")
        return {name: getattr(self, name) for name in names}

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return (self.shape[1], self.out_channels // self.groups, *[self.kernel] * self.rank)

    @property
    def output_shape(self) -> tuple[int, ...]:
        first = self.dilation * (self.kernel - 1) + 1 - 2 * self.padding + self.output_padding
        size = (first + (n - 1) * self.stride for n in self.shape[2:])
        return (self.shape[0], self.out_channels, *size)

    @property
    def input_bytes(self) -> int:
        """Of the data and the weight."""
        return (math.prod(self.shape) + math.prod(self.weight_shape)) * self._item_size

    @property
    def output_bytes(self) -> int:
        return math.prod(self.output_shape) * self._item_size

    @property
    def flops(self) -> int:
        """In float32's terms: a vector holds half as many float64s, and halves are widened."""
        products = math.prod(self.shape) * math.prod(self.weight_shape[1:])
        return 2 * products * max(1, self._item_size // 4)

    @property
    def _item_size(self) -> int:
        return np.dtype(self.dtype).itemsize

    def inputs(self) -> list[Array]:
        """The data, the weight, and the bias if there is one."""
        x = self._signed(self.shape, self.channels_last, seed=0)
        weight = self._signed(self.weight_shape, self.channels_last, seed=2)
        bias = self._signed((self.out_channels,), interleaved=False, seed=3)
        return [x, weight, bias] if self.has_bias else [x, weight]

    def output_gradient(self) -> Array:
        return self._signed(self.output_shape, self.channels_last, seed=1)

    def join_gradients(self, gradients: Sequence[Array]) -> Array:
        """One array to compare, with each gradient scaled by the root of its number of terms."""
        terms = [self.flops / math.prod(gradient.shape) for gradient in gradients[:2]]
        terms += [math.prod(self.output_shape) / self.out_channels] * self.has_bias
        pairs = zip(gradients, terms, strict=True)
        return np.concatenate([np.asarray(g).ravel() / math.sqrt(count) for g, count in pairs])

    def _signed(self, shape: tuple[int, ...], interleaved: bool, seed: int) -> Array:
        """Sums of positive values all look alike, which would hide a misplaced term."""
        wide = "float32" if self.dtype == "float16" else self.dtype
        return (2 * random_batch(shape, wide, interleaved, seed) - 1).astype(self.dtype, copy=False)
