"""The engine's special paths, on arrays large enough to reach them, against the reference."""

import numpy as np
import pytest
from support import dtypes, layouts, point_reference
from support.checks import assert_matches, assert_same_bits

import pyinterp

pytestmark = pytest.mark.usefixtures("isa")


def drifting_coords(rng, points, lengths, dtype="float32"):
    """Smooth, and beyond both ends of each axis."""
    lines = [np.linspace(-3, n + 2, count) for n, count in zip(lengths, points, strict=True)]
    coords = np.stack(np.meshgrid(*lines, indexing="ij"), -1)
    return (coords + rng.uniform(-0.3, 0.3, coords.shape)).astype(dtype)


def planar(coords):
    return np.moveaxis(np.moveaxis(coords, -1, 0).copy(), 0, -1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("points", [(3, 263), (2, 2, 19), (2, 7)], ids=str)
def test_the_layout_of_the_coords_changes_no_bit(points, dtype, rng):
    x = dtypes.random_array(rng, (9, 8, 11)[: len(points)], "float32")
    coords = drifting_coords(rng, points, x.shape, dtype)
    y = pyinterp.sample(x, coords)
    assert_matches(y, point_reference.Points(x.shape, coords).forward(x))
    for layout in (planar, layouts.cropped, layouts.reversed_all):
        assert_same_bits(pyinterp.sample(x, layout(coords)), y)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nearest_tells_a_tie_from_the_numbers_beside_it(dtype):
    x = np.arange(1, 41, dtype=np.uint8).reshape(2, 20)
    ties = np.arange(-1, 20, dtype=dtype) + 0.5
    row = np.pad(x[1], 1)
    for columns, expected in [
        (np.nextafter(ties, -np.inf), row[:-1]),
        (ties, row[1:]),
        (np.nextafter(ties, np.inf), row[1:]),
    ]:
        coords = np.stack([np.ones_like(columns), columns], -1)
        assert_same_bits(pyinterp.sample(x, coords, mode="nearest"), expected)


@pytest.mark.parametrize(("shift", "step"), [(0.5, 1), (0.5 - 1e-11, 0), (0.5 + 1e-11, 1)])
def test_a_nearest_warp_tells_a_tie_from_a_near_one(shift, step):
    x = np.arange(120, dtype=np.uint8).reshape(3, 40)
    y = pyinterp.warp(x, [[1, 0, 0], [0, 1, shift]], (3, 39), mode="nearest")
    assert_same_bits(y, x[:, step : step + 39])


@pytest.mark.parametrize("boundary", ["constant", "edge", "reflect", "symmetric", "wrap"])
@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
def test_pixels_of_a_few_channels_cross_every_boundary(dtype, mode, boundary, rng):
    for channels in range(1, 5):
        x = dtypes.random_array(rng, (12, 30, channels), dtype)
        coords = drifting_coords(rng, (9, 45), x.shape[:2])
        options = {"axes": (0, 1), "mode": mode, "boundary": boundary}
        exact = point_reference.Points(x.shape, coords, **options).forward(x)
        assert_matches(pyinterp.sample(x, coords, **options), exact)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("is_scattered", [False, True])
@pytest.mark.parametrize(
    ("shape", "axes", "mode"),
    [
        ((24, 20), (0, 1), "linear"),
        ((9, 24, 20), (1, 2), "cubic"),
        ((24, 20, 3), (0, 1), "linear"),
        ((12, 5, 6, 3), (0, 1, 2), "linear"),
        ((12, 5, 6), (0, 1, 2), "linear"),
    ],
    ids=str,
)
def test_threads_share_the_sweep_that_makes_both_gradients(
    shape, axes, mode, is_scattered, dtype, set_threads, rng
):
    x = dtypes.random_array(rng, shape, dtype)
    points = (60, 70) if len(axes) == 2 else (20, 10, 21)
    coords = drifting_coords(rng, points, [shape[axis] for axis in axes], dtype)
    if is_scattered:
        coords = rng.permutation(coords.reshape(-1, len(axes))).reshape(coords.shape)
    options = {"axes": axes, "mode": mode, "fill": 0.25 * is_scattered}
    y, pullback = pyinterp.vjp(lambda *arrays: pyinterp.sample(*arrays, **options), x, coords)
    dy = dtypes.random_array(rng, y.shape, dtype)
    set_threads(1)
    dx, dcoords = pullback(dy)
    exact = point_reference.Points(shape, coords, **options)
    assert_matches(dx, exact.transpose(dy), magnitude=exact.transpose(np.abs(dy)).max())
    assert_matches(dcoords, exact.coords_gradient(x, dy), magnitude=exact.channels**0.5, slack=2)
    for count in (2, 3, 7):
        set_threads(count)
        for gradient, expected in zip(pullback(dy), (dx, dcoords), strict=True):
            assert_same_bits(gradient, expected)


def test_a_large_float16_gradient_is_rounded_as_numpy_rounds(rng):
    x = dtypes.random_array(rng, (150, 140), "float16")
    coords = drifting_coords(rng, (90, 80), x.shape)
    y, pullback = pyinterp.vjp(lambda x: pyinterp.sample(x, coords), x)
    sums = pyinterp.splat(y.astype(np.float32), coords, x.shape)
    assert_same_bits(pullback(y)[0], sums.astype(np.float16))
