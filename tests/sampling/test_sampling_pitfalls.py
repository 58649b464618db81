"""Inputs that other libraries get wrong."""

import numpy as np
import pytest
from support import dtypes, geometry, point_reference
from support.checks import assert_matches, assert_same_bits

import pyinterp

pytestmark = pytest.mark.usefixtures("isa")

for_each_grid_mode = pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
for_each_padding = pytest.mark.parametrize("padding", point_reference.PADDING_MODES)


def grid_sample_and_gradients(x, grid, *options):
    y, pullback = pyinterp.vjp(lambda *arrays: pyinterp.grid_sample(*arrays, *options), x, grid)
    return y, *pullback(np.ones_like(y))


@for_each_grid_mode
@for_each_padding
@pytest.mark.parametrize("corners", [False, True])
def test_a_grid_point_at_the_limit_of_float32_is_simply_outside(corners, padding, mode, rng):
    x = dtypes.random_array(rng, (1, 2, 5, 6), "float32")
    grid = np.array([[[[3e38, -3e38]]]], np.float32)
    y, dx, dgrid = grid_sample_and_gradients(x, grid, mode, padding, corners)
    assert all(np.isfinite(array).all() for array in (y, dx, dgrid))
    if padding == "zeros":
        assert not any(array.any() for array in (y, dx, dgrid))
    if padding == "border":
        assert_matches(y[..., 0, 0], x[..., 0, -1])


@for_each_grid_mode
@for_each_padding
@pytest.mark.parametrize("lengths", [(6,), (5, 6), (4, 5, 3), (3, 2, 4, 3)], ids=str)
def test_a_nan_in_the_grid_spoils_that_point_alone(lengths, padding, mode, rng):
    x = dtypes.random_array(rng, (1, 2, *lengths), "float32")
    clean = geometry.grid((1, *[1] * (len(lengths) - 1), 21), lengths)(rng).astype(np.float32)
    grid = np.insert(clean, 9, 0.25, axis=-2)
    grid[..., 9, rng.integers(len(lengths))] = np.nan
    y, dx, dgrid = grid_sample_and_gradients(x, grid, mode, padding)
    expected = grid_sample_and_gradients(x, clean, mode, padding)
    assert np.isnan(y[..., 9]).all()
    assert_matches(np.delete(y, 9, -1), expected[0])
    assert_matches(dx, expected[1])
    assert_matches(dgrid, np.insert(expected[2], 9, 0, axis=-2))
    assert not pyinterp.grid_sample(np.full(x.shape, 9, "u1"), grid, mode, padding)[..., 9].any()


@pytest.mark.parametrize("mode", point_reference.MODES)
@pytest.mark.parametrize("dtype", dtypes.ALL)
def test_warping_by_the_identity_returns_the_input_bit_for_bit(dtype, mode, rng):
    for shape, axes in [((2, 9, 37), (1, 2)), ((9, 21, 3), (0, 1)), ((4, 5, 19), (0, 1, 2))]:
        x, d = dtypes.random_array(rng, shape, dtype), len(axes)
        still = np.zeros([*(shape[axis] for axis in axes), d], np.float32)
        motions = [{"matrix": np.eye(d, d + 1)}, {"matrix": np.eye(d + 1)}, {"displacement": still}]
        for motion in [{}, *motions]:
            assert_same_bits(pyinterp.warp(x, axes=axes, mode=mode, **motion), x)


@pytest.mark.parametrize("mode", ["linear", "cubic", "lanczos3"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_the_identity_spreads_neither_nan_nor_infinity_nor_the_fill(dtype, mode, rng):
    x = dtypes.random_array(rng, (12, 37), dtype)
    x.flat[rng.integers(0, x.size, 30)] = [np.nan, np.inf, -np.inf] * 10
    np.testing.assert_array_equal(pyinterp.warp(x, np.eye(2, 3), mode=mode, fill=np.nan), x)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "uint64"])
def test_the_identity_keeps_negative_zeros_and_integers_that_no_float_holds(dtype, mode):
    value = 2**62 + 1 if dtypes.is_integer(dtype) else -0.0
    x = np.resize(np.array([value, 1, 2], dtype), (5, 19))
    assert_same_bits(pyinterp.warp(x, np.eye(2, 3), mode=mode), x)


@pytest.mark.parametrize("mode", point_reference.MODES)
def test_wrap_has_the_period_of_the_axis(mode):
    y = pyinterp.sample(np.arange(4.0), np.arange(8.0)[:, None], mode=mode, boundary="wrap")
    assert y.tolist() == [0, 1, 2, 3, 0, 1, 2, 3]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_weights_are_not_quantised(dtype):
    assert_same_bits(pyinterp.sample(np.array([0, 1], dtype), [[0.3]]), np.array([0.3], dtype))


@for_each_grid_mode
@pytest.mark.parametrize("lengths", [(1,), (1, 5), (5, 1), (1, 1), (3, 1, 4)], ids=str)
def test_an_axis_of_length_one_reflects_without_dividing_by_zero(lengths, mode, rng):
    x = dtypes.random_array(rng, (1, 2, *lengths))
    grid = geometry.grid((1, *[4] * len(lengths)), lengths, True)(rng)
    options = {"mode": mode, "padding_mode": "reflection", "align_corners": True}
    y, *gradients = grid_sample_and_gradients(x, grid, *options.values())
    assert_matches(y, point_reference.grid_sample(x, grid, **options))
    exact = point_reference.grid_sample_gradients(x, grid, np.ones(y.shape), **options)
    for actual, expected in zip(gradients, exact, strict=True):
        assert_matches(actual, expected)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_gradient_of_the_grid_is_zero_along_a_clamped_axis(dtype, mode, rng):
    x = dtypes.random_array(rng, (1, 3, 6, 7), dtype)
    grid = np.array([[[[1.7, 0.1], [-2.3, 0.3], [0.2, 1.9], [-0.4, -31.1]]]], dtype)
    _, _, dgrid = grid_sample_and_gradients(x, grid, mode, "border")
    np.testing.assert_array_equal(dgrid == 0, np.abs(grid) > 1)


@pytest.mark.parametrize("mode", point_reference.MODES)
@pytest.mark.parametrize("boundary", ["constant", "edge", "reflect", "renormalize"])
@pytest.mark.parametrize(("dtype", "level"), [("uint8", 128), ("uint8", 255), ("uint16", 65535)])
def test_a_constant_image_stays_constant(dtype, level, boundary, mode, rng):
    x, coords = np.full((9, 11, 3), level, dtype), geometry.coords((600,), (9, 11))(rng)
    y = pyinterp.sample(x, coords, axes=(0, 1), mode=mode, boundary=boundary, fill=level)
    np.testing.assert_array_equal(y, level)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_many_points_on_one_half_precision_sample_all_count(dtype):
    count = 16384
    y = pyinterp.splat(np.ones(count, dtypes.resolve(dtype)), np.ones((count, 2)), (3, 3))
    assert y.astype(float).tolist() == [[0, 0, 0], [0, count, 0], [0, 0, 0]]


def test_positions_on_a_long_axis_keep_their_fraction():
    n = 2**24 + 8
    x = np.zeros(n, np.uint8)
    x[-3] = 200
    assert pyinterp.sample(x, [[n - 3.25], [n - 2.5]]).tolist() == [150, 100]
    assert pyinterp.warp(x, [[0.75, n - 3.25]], (2,)).tolist() == [150, 100]
    assert pyinterp.grid_sample(x[None, None], [[[(2 * (n - 3.25) + 1) / n - 1]]]).item() == 150


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_an_axis_may_be_longer_than_a_32_bit_index(mode):
    n = 2**33
    x = np.broadcast_to(np.float32([1, 2, 3]), (n, 3))
    coords = [[2**31 + 0.5, 1], [n - 1, 2], [n + 2, 1], [2**32 + 7, 0]]
    assert_matches(pyinterp.sample(x, coords, mode=mode), np.array([2, 3, 0, 1]))


def test_nearest_by_a_matrix_breaks_ties_upwards_in_any_memory_order(rng):
    x = rng.random((64, 64), np.float32)
    in_twentieths = np.array([[2, 14, 1], [6, 2, 4]])
    i, j = np.indices(x.shape)
    expected = x[tuple((a * i + b * j + c + 10) // 20 for a, b, c in in_twentieths)]
    for data in (x, np.asfortranarray(x)):
        y = pyinterp.warp(data, in_twentieths / 20, mode="nearest")
        np.testing.assert_array_equal(y, expected)
