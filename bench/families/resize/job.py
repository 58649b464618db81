"""A resize, described in terms that belong to no library."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from harness.records import Array

from ..arrays import random_batch


@dataclass(frozen=True)
class ResizeJob:
    """Half-pixel centres, with PyTorch's filters.

    Without antialiasing, taps are clamped to the edge and cubic has a = -0.75. With it, taps are
    renormalised and cubic has a = -0.5. Results are compared in the axis order of `shape`.
    """

    shape: tuple[int, ...]
    """(N, C, *spatial), whatever the order in memory."""
    size: tuple[int, ...]
    filter: Literal["nearest", "linear", "cubic", "lanczos3"]
    antialias: bool = False
    dtype: str = "float32"
    channels_last: bool = False

    @property
    def output_shape(self) -> tuple[int, ...]:
        return (*self.shape[:2], *self.size)

    @property
    def rank(self) -> int:
        return len(self.size)

    @property
    def bytes_moved(self) -> int:
        elements = math.prod(self.shape) + math.prod(self.output_shape)
        return elements * np.dtype(self.dtype).itemsize

    @property
    def torch_mode(self) -> str:
        prefix = ("", "bi", "tri")[self.rank - 1]
        return {"nearest": "nearest", "lanczos3": "lanczos"}.get(self.filter, prefix + self.filter)

    def input(self) -> Array:
        return random_batch(self.shape, self.dtype, self.channels_last, seed=0)

    def output_gradient(self) -> Array:
        return random_batch(self.output_shape, self.dtype, self.channels_last, seed=1)
