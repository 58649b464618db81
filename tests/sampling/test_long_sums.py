"""Sums of very many terms lose no counts: piles of points, many channels, huge enlargements."""

import numpy as np
import pytest
from support import point_reference
from support.checks import assert_same_bits, assert_within

import pyinterp

on_every_device = pytest.mark.usefixtures("on_every_device")

# A running float32 sum of this is off by 4e-5 after 4,000 terms, and by 1e-4 after 10,000.
TENTH = np.float32(0.1)


def tenths(shape, dtype=np.float32):
    return np.full(shape, TENTH, dtype)


def assert_sums(actual, exact):
    """To 1e-5 of each sum, beside what rounding the weights costs."""
    actual, exact = np.asarray(actual), np.broadcast_to(exact, np.shape(actual)) * np.float64(1)
    assert_within(actual, exact, 1e-5 * np.abs(exact) + 1e-7 * min(np.abs(exact).max(), 1))


def pull_back(function, *arrays, cotangent=TENTH):
    y, backward = pyinterp.vjp(function, *arrays)
    return backward(np.full(y.shape, cotangent, y.dtype))


def test_twenty_million_ones_at_one_position():
    count = 20_000_000
    values, coords = np.broadcast_to(np.float32(1), count), np.broadcast_to(1.0, (count, 1))
    assert pyinterp.splat(values, coords, 3, mode="nearest").tolist() == [0, count, 0]


@on_every_device
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic", "lanczos3", "spline3"])
@pytest.mark.parametrize("shape", [(1,), (40,), (2, 3), (30, 1), (30, 37), (9, 10, 21)])
def test_a_pile_under_any_filter(shape, mode, isa):
    count, spot = 10_000, 0.43 * np.array([shape])
    sums = pyinterp.splat(tenths(count), spot.repeat(count, 0), shape, mode=mode)
    exact = point_reference.splat(np.array([count * float(TENTH)]), spot, shape, mode=mode)
    assert_within(sums, exact, 1e-5 * np.abs(exact).max())


@on_every_device
@pytest.mark.parametrize("boundary", ["constant", "edge", "wrap", "reflect", "symmetric"])
@pytest.mark.parametrize("spot", [(-0.75,), (36.5,), (-0.5, 36.25), (29.5, -0.25), (-70.5, 90.25)])
def test_a_pile_beyond_the_border(spot, boundary, isa):
    count, shape = 10_000, (30, 37)[-len(spot) :]
    sums = pyinterp.splat(tenths(count), np.tile(spot, (count, 1)), shape, boundary=boundary)
    total = np.array([count * float(TENTH)])
    assert_sums(sums, point_reference.splat(total, np.array([spot]), shape, boundary=boundary))


@on_every_device
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((9, 20, 3), (0, 1)),
        ((9, 20, 35), (0, 1)),
        ((6, 9, 20), (1, 2)),
        ((9, 5, 20), (0, 2)),
        ((3, 9, 20, 2), (1, 2)),
        ((2, 9, 20, 16), (1, 2)),
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_each_channel_keeps_its_own_pile(shape, axes, order, isa, rng):
    count, spot = 8000, np.array([[4.25, 15.5]])
    one = rng.random(point_reference.sample(np.zeros(shape), spot, axes=axes).shape, np.float32)
    values = np.asarray(one.repeat(count, one.shape.index(1)), order=order)
    sums = pyinterp.splat(values, spot.repeat(count, 0), shape, axes=axes)
    assert_sums(sums, point_reference.splat(count * one.astype(float), spot, shape, axes=axes))


@on_every_device
@pytest.mark.parametrize("dtype", ["float16", "complex64"])
def test_a_pile_of_other_dtypes(dtype):
    count, value = 500_000, np.dtype(dtype).type(0.1 + 0.3j if dtype == "complex64" else 0.1)
    sums = pyinterp.splat(np.full(count, value), np.ones((count, 1), np.float32), 3)
    assert_sums(sums, np.array([0, count * value.item(), 0]).astype(dtype))


@on_every_device
@pytest.mark.parametrize("shape", [(2_200_000,), (1500, 1500)])
@pytest.mark.parametrize("share", [0, 1 / 64, 1])
def test_a_pile_among_scattered_points_in_a_large_array(shape, share, rng):
    count = 400_000
    coords = rng.integers(0, shape, (count, len(shape)))
    if share:
        coords[:: round(1 / share)] = 777
    counts = np.bincount(np.ravel_multi_index(coords.T, shape), minlength=np.prod(shape))
    sums = pyinterp.splat(tenths(count), coords.astype(np.float32), shape)
    assert_sums(sums.ravel(), counts * float(TENTH))


@on_every_device
@pytest.mark.parametrize(
    "matrix", [[[0, 0, 2.5], [0, 0, 3.25]], [[2**-8, 0, 1], [0, 2**-8, 2]], [[1, 0, 0], [0, 1, 0]]]
)
def test_the_gradient_of_a_warp_that_piles_up(matrix, isa):
    x, size, matrix = np.ones((6, 7), np.float32), (300, 280), np.array(matrix, float)
    (gradient,) = pull_back(lambda x: pyinterp.warp(x, matrix, size, boundary="edge"), x)
    coords = np.moveaxis(np.indices(size), 0, -1) @ matrix[:, :2].T + matrix[:, 2]
    exact = point_reference.splat(tenths(size, float), coords, x.shape, boundary="edge")
    assert_sums(gradient, exact)


@on_every_device
def test_the_joint_gradient_of_a_batch_of_piles(isa, rng):
    x, spots = rng.random((3, 2, 8, 9), np.float32), rng.random((3, 1, 1, 2), np.float32)
    grid = np.tile(spots, (1, 100, 100, 1))
    for_x, for_grid = pull_back(pyinterp.grid_sample, x, grid)
    exact = point_reference.grid_sample_gradients(x, spots, tenths((3, 2, 1, 1), float))
    assert_sums(for_x, 10_000 * exact[0])
    assert_within(for_grid, np.broadcast_to(exact[1], grid.shape), 1e-5)


@pytest.mark.parametrize("boundary", ["constant", "edge", "wrap", "reflect"])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [((301,), (0,)), ((90, 1), (0, 1)), ((47, 21), (0, 1)), ((6, 31, 5), (1, 2))],
)
def test_piles_have_the_same_bits_on_any_number_of_threads(
    shape, axes, mode, boundary, isa, rng, set_threads
):
    count, lengths = 200_000, np.take(shape, axes)
    # In order along the first axis, so that a thread passes over most tiles.
    coords = rng.uniform(-4, lengths + 3, (count, len(axes))).astype(np.float32)
    coords[:, 0].sort()
    coords[::97] = np.nan
    values = rng.random((*shape[: axes[0]], count), np.float32)
    results = []
    for threads in (1, 2, 7):
        set_threads(threads)
        results.append(
            pyinterp.splat(values, coords, shape, axes=axes, mode=mode, boundary=boundary)
        )
        assert_same_bits(results[-1], results[0])


@on_every_device
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((2, 2, 100_003), (0, 1)),
        ((20_003, 2, 2), (1, 2)),
        ((10_000, 2, 2, 2), (1, 2)),
        ((2000, 2, 2, 16), (1, 2)),
    ],
)
def test_the_gradient_of_positions_over_many_channels(shape, axes, isa):
    x = np.zeros(shape, np.float32)
    np.moveaxis(x, axes, (0, 1))[1] = 1
    coords = np.float32([[0.5, 0.5], [-0.5, 0.5]])
    (gradient,) = pull_back(lambda c: pyinterp.sample(x, c, axes=axes, fill=-1), coords)
    assert_sums(gradient, x.size / 4 * float(TENTH) * np.array([[1, 0], [1, 0]]))


@on_every_device
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_the_gradient_of_an_affine_grid(dtype):
    theta = np.zeros((1, 2, 3), dtype)
    (gradient,) = pull_back(lambda t: pyinterp.affine_grid(t, (1, 1, 500, 400)), theta)
    assert_sums(gradient[0, :, 2], np.full(2, 200_000 * float(TENTH.astype(dtype)), dtype))


@on_every_device
@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("size", [(300_000,), (2000,), (4000,), (4000, 100), (60, 60, 60)])
def test_the_gradient_of_a_huge_enlargement(size, mode, isa):
    x = np.ones([1] * len(size), np.float32)
    (gradient,) = pull_back(lambda x: pyinterp.resize(x, size, mode=mode), x)
    assert_sums(gradient.item(), np.prod(size) * float(TENTH))


@on_every_device
@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("boundary", ["edge", "wrap"])
def test_the_gradient_of_a_box_far_beyond_the_array(boundary, mode, isa):
    options = {"size": 400_000, "box": [(-49_999, 50_001)], "mode": mode, "boundary": boundary}
    (gradient,) = pull_back(lambda x: pyinterp.resize(x, **options), np.ones(2, np.float32))
    assert_sums(gradient, 200_000 * float(TENTH))


@on_every_device
@pytest.mark.parametrize("shape", [(300_000,), (4000,), (4000, 100), (60, 60, 60)])
def test_the_mean_of_a_long_axis(shape, isa):
    assert_sums(pyinterp.resize(tenths(shape), [1] * len(shape), mode="area").item(), TENTH)


@pytest.mark.parametrize(("shape", "axis"), [((1_000_000,), 0), ((100_000, 3), 0)])
def test_reductions_on_a_device(shape, axis, accelerator):
    x = pyinterp.to_device(tenths(shape), accelerator)
    assert_sums(x.sum(axis).numpy(), shape[axis] * float(TENTH))
    assert_sums(x.mean(axis).numpy(), TENTH)
