"""`upscale2d`: enlarging images, with or without a batch axis."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..autograd import Tensor
from . import arguments, arrays
from .arrays import ArrayOrTensor
from .interpolate import interpolate


def upscale2d(
    input: ArrayLike | Tensor, size: int | Sequence[int], method: str = "nearest"
) -> ArrayOrTensor:
    """Enlarge the last two axes of ``(C, H, W)`` or ``(N, C, H, W)``.

    Parameters
    ----------
    input
        An array or Tensor.
    size
        The new ``(H, W)``, no smaller than the old.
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
    if x.ndim not in (3, 4):
        raise ValueError(f"input must have the shape (C, H, W) or (N, C, H, W), not {x.shape}")
    sizes = tuple(arguments.integer("size", n) for n in arguments.per_axis("size", size, 2))
    if sizes[0] < x.shape[-2] or sizes[1] < x.shape[-1]:
        raise ValueError(
            f"size={size!r} is smaller than the input's {x.shape[-2:]}; resize can shrink"
        )
    corners = arguments.choice("method", method, ("nearest", "bilinear")) == "bilinear"
    if x.ndim == 4:
        return interpolate(x, sizes, mode=method, align_corners=corners or None)
    # The gradient of an index would be a copy, and these have views.
    batch = interpolate(np.expand_dims(x, 0), sizes, mode=method, align_corners=corners or None)
    return np.squeeze(batch, 0)
