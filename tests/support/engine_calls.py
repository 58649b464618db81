"""One call for each way into the kernels, large enough for several threads."""

import zlib
from functools import partial

import numpy as np

import pyinterp


def with_gradients(function, *arrays):
    y, pullback = pyinterp.vjp(function, *arrays)
    return [y, *pullback(y)]


def engine_calls(length=200):
    """Functions by name. Each returns a list of arrays, and `length` decides their plans."""
    rng = np.random.default_rng(length)
    x = rng.random((4, length, 300), np.float32)
    holes = np.where(x < 0.1, np.nan, x)
    mask = (3 * x).astype(np.uint8)
    coords = rng.random((length, 200, 2), np.float32) * length
    features = x.reshape(1, 24, length, 50)
    weight = rng.random((24, 16, 4, 4), np.float32)
    matrix = np.array([[0.9, 0.3, -9], [-0.3, 0.9, 30]])
    resize = partial(pyinterp.resize, size=(250, length + 150), axes=(1, 2))
    sample = partial(pyinterp.sample, axes=(1, 2))
    warp = partial(pyinterp.warp, axes=(1, 2))
    grid = partial(pyinterp.affine_grid, size=(1, 1, length, 900))
    convolve = partial(pyinterp.conv_transpose2d, stride=2)
    return {
        "resize": lambda: with_gradients(partial(resize, mode="cubic"), x),
        "omit": lambda: [resize(holes, nan="omit"), warp(holes, matrix, nan="omit")],
        "spline": lambda: with_gradients(partial(resize, mode="spline3"), x),
        "label": lambda: [resize(mask, mode="label"), sample(mask, coords, mode="label")],
        "sample": lambda: with_gradients(sample, x, coords),
        "warp": lambda: with_gradients(partial(warp, mode="cubic"), x, matrix),
        "affine_grid": lambda: with_gradients(grid, matrix[None]),
        "convolution": lambda: with_gradients(convolve, features, weight),
    }


NAMES = list(engine_calls(1))


def checksum(results):
    return zlib.crc32(b"".join(y.tobytes() for y in results))
