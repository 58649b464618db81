"""The operations on JAX's arrays, under `jit`, `grad`, `jvp` and `vmap`, on the CPU.

Examples
--------
>>> import jax
>>> jax.jit(jax.grad(lambda x: resize(x, 4).sum()))(jax.numpy.ones(2)).tolist()
[2.0, 2.0]
"""

import importlib.util as _util

if _util.find_spec("jax") is None:
    raise ModuleNotFoundError(
        'pyinterp.jax needs JAX: pip install "pyinterp-kernels[jax]"', name="jax"
    )


import pyinterp as _pyinterp

from ._primitive import JAX as _JAX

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

resize = _JAX.public(
    _pyinterp.resize,
    """Resize any axes of an array, as `pyinterp.resize` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> resize(jnp.array([0.0, 4.0]), 4).tolist()
    [0.0, 1.0, 3.0, 4.0]
    """,
)

sample = _JAX.public(
    _pyinterp.sample,
    """Interpolate an array at any positions, as `pyinterp.sample` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> sample(jnp.array([0.0, 4.0]), jnp.array([[0.25], [0.5]])).tolist()
    [1.0, 2.0]
    """,
)

warp = _JAX.public(
    _pyinterp.warp,
    """Resample an array by a matrix and a displacement, as `pyinterp.warp` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> warp(jnp.array([0.0, 2.0, 4.0]), [[1, 0.5]], boundary="edge").tolist()
    [1.0, 3.0, 4.0]
    """,
)

splat = _JAX.public(
    _pyinterp.splat,
    """Spread values with the weights of `sample`, as `pyinterp.splat` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> splat(jnp.array([4.0]), jnp.array([[0.25]]), (3,)).tolist()
    [3.0, 1.0, 0.0]
    """,
)

interpolate = _JAX.public(
    _pyinterp.interpolate,
    """Resize the spatial axes of ``(N, C, *spatial)``, as `pyinterp.interpolate` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> interpolate(jnp.array([[[0.0, 4.0]]]), scale_factor=2, mode="linear").tolist()
    [[[0.0, 1.0, 3.0, 4.0]]]
    """,
)

upscale2d = _JAX.public(
    _pyinterp.upscale2d,
    """Enlarge the last two axes of images, as `pyinterp.upscale2d` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> upscale2d(jnp.array([[[0.0, 3.0]]]), (1, 4), "bilinear").round().tolist()
    [[[0.0, 1.0, 2.0, 3.0]]]
    """,
)

grid_sample = _JAX.public(
    _pyinterp.grid_sample,
    """Sample ``(N, C, *spatial)`` on a grid, as `pyinterp.grid_sample` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> grid_sample(jnp.array([[[0.0, 4.0]]]), jnp.array([[[0.0]]])).tolist()
    [[[2.0]]]
    """,
)

affine_grid = _JAX.public(
    _pyinterp.affine_grid,
    """Make a grid for `grid_sample`, as `pyinterp.affine_grid` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> affine_grid(jnp.array([[[1.0, 0.0]]]), (1, 1, 2)).tolist()
    [[[-0.5], [0.5]]]
    """,
)

conv_transpose1d = _JAX.public(
    _pyinterp.conv_transpose1d,
    """Run a transposed convolution on one axis, as `pyinterp.conv_transpose1d` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> conv_transpose1d(jnp.array([[1.0, 2.0]]), jnp.ones((1, 1, 2)), stride=2).tolist()
    [[1.0, 1.0, 2.0, 2.0]]
    """,
)

conv_transpose2d = _JAX.public(
    _pyinterp.conv_transpose2d,
    """Run a transposed convolution on two axes, as `pyinterp.conv_transpose2d` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> tuple(conv_transpose2d(jnp.ones((8, 4, 5)), jnp.ones((8, 3, 2, 2)), stride=2).shape)
    (3, 8, 10)
    """,
)

conv_transpose3d = _JAX.public(
    _pyinterp.conv_transpose3d,
    """Run a transposed convolution on three axes, as `pyinterp.conv_transpose3d` does.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> tuple(conv_transpose3d(jnp.ones((8, 4, 5, 6)), jnp.ones((8, 3, 2, 2, 2))).shape)
    (3, 5, 6, 7)
    """,
)
