"""Sampling and warping, described in terms that belong to no library."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from harness.records import Array

from ..arrays import random_batch

# The gradient for the grid jumps at whole positions. Libraries that round a position differently
# must still find it on the same side.
CLEARANCE_PIXELS = 1e-3


class Turn(NamedTuple):
    """A rotation in the plane of two spatial axes."""

    degrees: float
    axes: tuple[int, int]


OBLIQUE_TURNS = (Turn(17, (0, 1)), Turn(17, (1, 2)))


@dataclass(frozen=True)
class PointJob(ABC):
    """Reads a batch at one position per output pixel, with PyTorch's filters and padding.

    The output has the input's shape, and results are compared in that axis order.
    """

    shape: tuple[int, ...]
    """(N, C, *spatial), whatever the order in memory."""
    filter: Literal["linear", "cubic"] = "linear"
    padding: Literal["zeros", "border"] = "zeros"
    dtype: str = "float32"
    channels_last: bool = False

    @property
    def size(self) -> tuple[int, ...]:
        return self.shape[2:]

    @property
    def rank(self) -> int:
        return len(self.size)

    @property
    def data_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    @property
    def torch_options(self) -> dict[str, str | bool]:
        return {"mode": "bi" + self.filter, "padding_mode": self.padding, "align_corners": False}

    def input(self) -> Array:
        return random_batch(self.shape, self.dtype, self.channels_last, seed=0)

    def output_gradient(self) -> Array:
        return random_batch(self.shape, self.dtype, self.channels_last, seed=1)

    @abstractmethod
    def positions(self) -> Array:
        """(N, rank, *size): the input index that each output reads, outermost axis first."""

    def grid(self) -> Array:
        """The positions as `grid_sample` takes them: from -1 to 1, innermost axis first."""
        normalised = (2 * np.moveaxis(self.positions(), 1, -1) + 1) / self.size - 1
        return np.ascontiguousarray(normalised[..., ::-1], np.float32)


@dataclass(frozen=True)
class SampleJob(PointJob):
    """Positions from a grid, which differs from image to image."""

    deformation: Literal["smooth", "random"] = "smooth"

    @property
    def grid_bytes(self) -> int:
        return self.shape[0] * math.prod(self.size) * self.rank * 4

    def positions(self) -> Array:
        rng = np.random.default_rng(2)
        deform = _smooth_positions if self.deformation == "smooth" else _random_positions
        positions = np.stack([deform(self.size, rng) for _ in range(self.shape[0])])
        whole = np.floor(positions)
        return whole + np.clip(positions - whole, CLEARANCE_PIXELS, 1 - CLEARANCE_PIXELS)

    def join_gradients(self, gradients: Sequence[Array]) -> Array:
        """One array to compare, scaled so that the grid's gradient doesn't drown the data's."""
        for_data, for_grid = map(np.asarray, gradients)
        return np.concatenate([for_data.ravel(), for_grid.ravel() / max(self.size)])


@dataclass(frozen=True)
class WarpJob(PointJob):
    """Positions from rotations about the centre of a single image."""

    turns: tuple[Turn, ...] = ()

    def matrix(self) -> Array:
        """(rank, rank + 1), from output index to input index, outermost axis first."""
        rotation = np.eye(self.rank)
        for degrees, axes in self.turns:
            cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            turn = np.eye(self.rank)
            turn[np.ix_(axes, axes)] = [[cos, -sin], [sin, cos]]
            rotation = turn @ rotation
        centre = (np.array(self.size) - 1) / 2
        return np.column_stack([rotation, centre - rotation @ centre])

    def theta(self) -> Array:
        """The matrix as `affine_grid` takes it. There the centre is 0, so nothing is shifted."""
        size = np.array(self.size)
        linear = self.matrix()[:, :-1] * size / size[:, None]
        return np.column_stack([linear[::-1, ::-1], np.zeros(self.rank)])[None].astype(np.float32)

    def positions(self) -> Array:
        homogeneous = np.stack([*np.indices(self.size), np.ones(self.size)])
        return np.tensordot(self.matrix(), homogeneous, axes=1)[None]


def _smooth_positions(size: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Along each axis, a shift of up to 2% that waves once across every axis."""
    indices = np.indices(size, sparse=True)
    cycles = sum(index / length for index, length in zip(indices, size, strict=True))
    return np.stack(
        [
            index + 0.02 * length * np.sin(2 * np.pi * (cycles + rng.random()))
            for index, length in zip(indices, size, strict=True)
        ]
    )


def _random_positions(size: tuple[int, ...], rng: np.random.Generator) -> Array:
    return np.stack([rng.uniform(-0.5, length - 0.5, size) for length in size])
