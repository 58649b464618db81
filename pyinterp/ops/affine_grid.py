"""`affine_grid`: the grid of an affine map, for `grid_sample`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core import native
from .._layout import Shape
from ..autograd import Tensor, apply_linear
from . import arguments, arrays
from .affine_map import AffineGrid
from .arrays import ArrayOrTensor


def affine_grid(
    theta: ArrayLike | Tensor, size: Sequence[int], align_corners: bool | None = False
) -> ArrayOrTensor:
    """Make a grid for `grid_sample`, as `torch.nn.functional.affine_grid` does.

    `warp` does the job of both with no grid in memory.

    Parameters
    ----------
    theta
        Matrices of the shape ``(N, d, d + 1)``, on positions from -1 to 1 in the order x, y, z.
    size
        The shape ``(N, C, *spatial)`` of the output that the grid is for, with ``d`` spatial axes.
    align_corners
        Whether -1 and 1 are the centres of the end samples, instead of their outer edges.

    Returns
    -------
    ndarray or Tensor
        ``(N, *spatial, d)``, in `theta`'s dtype if that is a float. A Tensor if `theta` is one.

    Examples
    --------
    >>> affine_grid([[[1.0, 0.0]]], (1, 1, 4))[0, :, 0]
    array([-0.75, -0.25,  0.25,  0.75])
    """
    theta = arrays.as_numbers("theta", theta)
    return apply_linear(_describe(theta.shape, theta.dtype, size, align_corners), theta)


@arguments.memoized
def _describe(
    theta_shape: Shape, dtype: np.dtype[Any], size: Any, align_corners: Any
) -> AffineGrid:
    arrays.check_real("theta", dtype)
    dtype = np.dtype(np.float64) if arrays.is_integer(dtype) else dtype
    corners = arguments.optional_flag("align_corners", align_corners)
    shape = arguments.integers("size", size)
    if not isinstance(shape, tuple) or not 3 <= len(shape) <= native.MAX_SAMPLED_AXES + 2:
        raise ValueError(
            f"size must be (N, C, *spatial) with 1 to {native.MAX_SAMPLED_AXES} spatial axes,"
            f" not {size!r}"
        )
    batch, _, *lengths = arguments.possible_shape(f"size={shape}", shape)
    rank = len(lengths)
    if theta_shape != (batch, rank, rank + 1):
        raise ValueError(
            f"theta must have the shape {(batch, rank, rank + 1)} for size={shape},"
            f" not {theta_shape}"
        )
    if 0 in lengths:
        raise ValueError(f"size={shape} has an empty spatial axis; each must be at least 1")
    return AffineGrid(batch, tuple(lengths), corners, dtype)
