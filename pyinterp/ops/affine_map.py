"""The grids of affine maps, on the device of the matrices."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import native
from .._device import HOST, device_of, empty, moved
from .._layout import Layout, Shape

Array = NDArray[Any]


class AffineGrid(NamedTuple):
    """The linear map from matrices to grids, or its transpose. Sums are made in float64."""

    batch: int
    lengths: Shape
    corners: bool
    target_dtype: np.dtype[Any]
    is_transposed: bool = False

    @property
    def target_shape(self) -> Shape:
        rank = len(self.lengths)
        return (
            (self.batch, rank, rank + 1)
            if self.is_transposed
            else (self.batch, *self.lengths, rank)
        )

    def transposed(self, dtype: np.dtype[Any]) -> AffineGrid:
        return self._replace(target_dtype=dtype, is_transposed=not self.is_transposed)

    def __call__(self, x: Array) -> Array:
        plan = _native_plan(self, x)
        if plan is not None and self.is_transposed:
            with np.errstate(over="ignore"):
                return plan.to_matrices(x).astype(self.target_dtype, copy=False)
        if plan is not None:
            return plan.from_matrices(x)
        with np.errstate(invalid="ignore", over="ignore"):
            return self._to_matrices(x) if self.is_transposed else self._to_grid(x)

    def _times_positions(self, factor: Array, axis: int) -> Array:
        """Multiply by the positions on a spatial axis. A position of 0 hides even NaN."""
        positions = _positions(self.lengths[axis], self.corners, device_of(factor))
        positions = positions.reshape(-1, *[1] * (len(self.lengths) - 1 - axis))
        return np.where(positions == 0, 0.0, factor * positions)

    def _to_grid(self, theta: Array) -> Array:
        rank = len(self.lengths)
        grid: Array = empty(self.target_shape, self.target_dtype, device_of(theta))
        entries = theta.astype(np.float64).reshape(*theta.shape, *[1] * rank)
        for k in range(rank):
            *outer, inner = (
                self._times_positions(entries[:, k, rank - 1 - axis], axis) for axis in range(rank)
            )
            np.add(sum(outer, entries[:, k, rank]), inner, out=grid[..., k], casting="unsafe")
        return grid

    def _to_matrices(self, grid: Array) -> Array:
        rank = len(self.lengths)
        spatial = tuple(range(1, rank + 1))
        theta: Array = empty(self.target_shape, np.float64, device_of(grid))
        for k in range(rank):
            for axis in range(rank):
                others = spatial[:axis] + spatial[axis + 1 :]
                sums = grid[..., k].sum(others, np.float64, keepdims=True)
                theta[:, k, rank - 1 - axis] = self._times_positions(sums, axis).sum(spatial)
            theta[:, k, rank] = sums.sum(spatial)
        return theta.astype(self.target_dtype)


@native.keep_last(16)
def _positions(length: int, corners: bool, device: str) -> Array:
    centred = 2 * np.arange(length) - (length - 1)
    positions: Array = moved(centred / max(length - corners, 1), device)
    return positions


@native.keep_last(16)
def _native_plan(job: AffineGrid, x: Array) -> native.AffineGridPlan | None:
    """It serves packed float32 and float64 grids on the host. NumPy's functions serve the rest."""
    rank, dtype = len(job.lengths), x.dtype if job.is_transposed else job.target_dtype
    if device_of(x) != HOST or dtype not in (np.float32, np.float64) or job.batch == 0:
        return None
    if job.is_transposed and not x.flags.c_contiguous:
        return None
    grid = Layout.packed((job.batch, *job.lengths, rank), dtype, range(rank + 2))
    matrices = Layout.packed((job.batch, rank, rank + 1), np.dtype(np.float64), range(3))
    return native.AffineGridPlan(grid, matrices, job.corners)
