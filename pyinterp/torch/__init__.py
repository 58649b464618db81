"""The operations on PyTorch's tensors, under its autograd, `torch.func` and `torch.compile`.

Examples
--------
>>> import torch
>>> x = torch.ones(2, requires_grad=True)
>>> resize(x, 4).sum().backward()
>>> x.grad
tensor([2., 2.])
"""

import importlib.util as _util

if _util.find_spec("torch") is None:
    raise ModuleNotFoundError(
        'pyinterp.torch needs PyTorch: pip install "pyinterp-kernels[torch]"', name="torch"
    )


import pyinterp as _pyinterp

from ._autograd import TORCH as _TORCH

__all__ = [
    "affine_grid",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "grid_sample",
    "interpolate",
    "resize",
    "sample",
    "splat",
    "upscale2d",
    "warp",
]

resize = _TORCH.public(
    _pyinterp.resize,
    """Resize any axes of a tensor, as `pyinterp.resize` does.

    Examples
    --------
    >>> import torch
    >>> resize(torch.tensor([0.0, 4.0]), 4).tolist()
    [0.0, 1.0, 3.0, 4.0]
    """,
)

sample = _TORCH.public(
    _pyinterp.sample,
    """Interpolate a tensor at any positions, as `pyinterp.sample` does.

    Examples
    --------
    >>> import torch
    >>> sample(torch.tensor([0.0, 4.0]), torch.tensor([[0.25], [0.5]])).tolist()
    [1.0, 2.0]
    """,
)

warp = _TORCH.public(
    _pyinterp.warp,
    """Resample a tensor by a matrix and a displacement, as `pyinterp.warp` does.

    Examples
    --------
    >>> import torch
    >>> warp(torch.tensor([0.0, 2.0, 4.0]), [[1, 0.5]], boundary="edge").tolist()
    [1.0, 3.0, 4.0]
    """,
)

splat = _TORCH.public(
    _pyinterp.splat,
    """Spread values with the weights of `sample`, as `pyinterp.splat` does.

    Examples
    --------
    >>> import torch
    >>> splat(torch.tensor([4.0]), torch.tensor([[0.25]]), (3,)).tolist()
    [3.0, 1.0, 0.0]
    """,
)

interpolate = _TORCH.public(
    _pyinterp.interpolate,
    """Resize the spatial axes of ``(N, C, *spatial)``, as `pyinterp.interpolate` does.

    Examples
    --------
    >>> import torch
    >>> interpolate(torch.tensor([[[0.0, 4.0]]]), scale_factor=2, mode="linear").tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """,
)

upscale2d = _TORCH.public(
    _pyinterp.upscale2d,
    """Enlarge the last two axes of images, as `pyinterp.upscale2d` does.

    Examples
    --------
    >>> import torch
    >>> upscale2d(torch.tensor([[[0.0, 3.0]]]), (1, 4), "bilinear").round().tolist()
    [[[0.0, 1.0, 2.0, 3.0]]]
    """,
)

grid_sample = _TORCH.public(
    _pyinterp.grid_sample,
    """Sample ``(N, C, *spatial)`` on a grid, as `pyinterp.grid_sample` does.

    Examples
    --------
    >>> import torch
    >>> grid_sample(torch.tensor([[[0.0, 4.0]]]), torch.tensor([[[0.0]]])).tolist()
    [[[2.0]]]
    """,
)

affine_grid = _TORCH.public(
    _pyinterp.affine_grid,
    """Make a grid for `grid_sample`, as `pyinterp.affine_grid` does.

    Examples
    --------
    >>> import torch
    >>> affine_grid(torch.tensor([[[1.0, 0.0]]]), (1, 1, 2)).tolist()
    [[[-0.5], [0.5]]]
    """,
)

conv_transpose1d = _TORCH.public(
    _pyinterp.conv_transpose1d,
    """Run a transposed convolution on one axis, as `pyinterp.conv_transpose1d` does.

    Examples
    --------
    >>> import torch
    >>> conv_transpose1d(torch.tensor([[1.0, 2.0]]), torch.ones((1, 1, 2)), stride=2).tolist()
    [[1.0, 1.0, 2.0, 2.0]]
    """,
)

conv_transpose2d = _TORCH.public(
    _pyinterp.conv_transpose2d,
    """Run a transposed convolution on two axes, as `pyinterp.conv_transpose2d` does.

    Examples
    --------
    >>> import torch
    >>> tuple(conv_transpose2d(torch.ones((8, 4, 5)), torch.ones((8, 3, 2, 2)), stride=2).shape)
    (3, 8, 10)
    """,
)

conv_transpose3d = _TORCH.public(
    _pyinterp.conv_transpose3d,
    """Run a transposed convolution on three axes, as `pyinterp.conv_transpose3d` does.

    Examples
    --------
    >>> import torch
    >>> tuple(conv_transpose3d(torch.ones((8, 4, 5, 6)), torch.ones((8, 3, 2, 2, 2))).shape)
    (3, 5, 6, 7)
    """,
)
