"""`upscale2d`: enlarging images, with or without a batch axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._spec import Axis, AxisMap, Boundary, Spec
from ..autograd import Tensor, apply_linear
from . import arguments, arrays
from .arrays import ArrayOrTensor


def upscale2d(
    input: ArrayLike | Tensor, size: int | Sequence[int], method: str = "nearest"
) -> ArrayOrTensor:
    """Enlarge the last two axes of ``(C, H, W)`` or ``(N, C, H, W)``.

    Parameters
    ----------
    input
        An array or Tensor.
    size
        The new ``(H, W)``, or one length for both. It must be no smaller than the old.
    method
        "nearest", which rounds positions down, or "bilinear", which aligns the corners.

    Returns
    -------
    ndarray or Tensor
        A Tensor if `input` is one. It has the dtype and memory order of `input`.

    Examples
    --------
    >>> upscale2d([[[0.0, 3.0]]], (1, 4), "bilinear")
    array([[[0., 1., 2., 3.]]])
    """
    x = arrays.as_input("input", input)
    return apply_linear(_describe(x.shape, x.dtype, size, method), x)


@arguments.memoized
def _describe(shape: tuple[int, ...], dtype: np.dtype[Any], size: Any, method: Any) -> Spec:
    if len(shape) not in (3, 4):
        raise ValueError(f"input must have the shape (C, H, W) or (N, C, H, W), not {shape}")
    sizes = tuple(arguments.integer("size", n) for n in arguments.per_axis("size", size, 2))
    if sizes[0] < shape[-2] or sizes[1] < shape[-1]:
        raise ValueError(
            f"size={size!r} is smaller than the input's {shape[-2:]}; resize can shrink"
        )
    corners = arguments.choice("method", method, ("nearest", "bilinear")) == "bilinear"
    arrays.checked_dtype("the dtype of input", dtype)
    axes = range(len(shape) - 2, len(shape))
    target_shape = arguments.resized_shape("size", sizes, shape, axes, sizes)
    # Rounding down from the first centres is rounding to nearest from half a sample earlier.
    mode, align, start = ("linear", "corners", 0) if corners else ("nearest", "asymmetric", -0.5)
    maps = {axis: AxisMap.aligned(align, start, shape[axis], target_shape[axis]) for axis in axes}
    resized = (Axis(axis, mode, Boundary("edge"), map=maps[axis]) for axis in axes)
    return Spec("resize", shape, target_shape, dtype, resized)
