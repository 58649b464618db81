"""GridSample and AffineGrid, which are PyTorch's operations under other names."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from ..autograd import Tensor
from ..ops import arrays
from ..ops.affine_grid import affine_grid as torch_affine_grid
from ..ops.arrays import ArrayOrTensor
from ..ops.grid_sample import grid_sample as torch_grid_sample
from . import _node

# The last two are the names before opset 20.
_MODES = ("linear", "nearest", "cubic", "bilinear", "bicubic")
_PADDING_MODES = ("zeros", "border", "reflection")


def grid_sample(
    X: ArrayLike | Tensor, grid: ArrayLike | Tensor, **attributes: Any
) -> ArrayOrTensor:
    """Sample ``(N, C, *spatial)`` on a grid, as the ONNX operator GridSample does.

    Parameters
    ----------
    X
        An array or Tensor with ``d`` spatial axes, in any memory order and numeric dtype.
    grid
        Positions of the shape ``(N, *output, d)``, from -1 to 1 across `X`, with the last spatial
        axis first.
    **attributes
        ``mode``: "linear" (the default), "nearest" or "cubic"; also "bilinear" and "bicubic".
        ``padding_mode``: "zeros" (the default), "border" or "reflection".
        ``align_corners``: 1 if -1 and 1 are the centres of the end samples.

    Returns
    -------
    ndarray or Tensor
        ``(N, C, *output)``, with the dtype and memory order of `X`. A Tensor if any input is.

    Examples
    --------
    >>> grid_sample([[[0.0, 2.0, 4.0]]], [[[-0.5], [3.0]]], align_corners=1, padding_mode="border")
    array([[[1., 4.]]])
    """
    given = _node.Attributes("GridSample", attributes, ("align_corners", "mode", "padding_mode"))
    x = arrays.as_input("X", X)
    arrays.checked_dtype("the dtype of X", x.dtype)
    if x.ndim < 3:
        raise ValueError(f"X must have the shape (N, C, *spatial), not {x.shape}")
    return torch_grid_sample(
        x,
        grid,
        given.choice("mode", "linear", _MODES),
        given.choice("padding_mode", "zeros", _PADDING_MODES),
        given.flag("align_corners"),
    )


def affine_grid(theta: ArrayLike | Tensor, size: ArrayLike, **attributes: Any) -> ArrayOrTensor:
    """Make a grid for `grid_sample`, as the ONNX operator AffineGrid does.

    Parameters
    ----------
    theta
        Matrices of the shape ``(N, d, d + 1)``, on positions from -1 to 1 in the order x, y, z.
    size
        The shape ``(N, C, *spatial)`` of the output that the grid is for, with ``d`` spatial axes.
    **attributes
        ``align_corners``: 1 if -1 and 1 are the centres of the end samples.

    Returns
    -------
    ndarray or Tensor
        ``(N, *spatial, d)``, in `theta`'s dtype if that is a float. A Tensor if `theta` is one.

    Examples
    --------
    >>> affine_grid([[[1.0, 0, 0], [0, 1, 0]]], [1, 1, 2, 3], align_corners=1)[0, ..., 0]
    array([[-1.,  0.,  1.],
           [-1.,  0.,  1.]])
    """
    given = _node.Attributes("AffineGrid", attributes, ("align_corners",))
    theta = arrays.as_numbers("theta", theta)
    shape = _node.lengths("size", size, theta) or ()
    return torch_affine_grid(theta, shape, given.flag("align_corners"))
