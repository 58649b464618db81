"""Rounding loses no border sample, and no sum overflows on the way to a result that fits."""

import numpy as np
import pytest
from support import point_reference, reference
from support.checks import assert_matches

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")
for_each_float = pytest.mark.parametrize("dtype", ["float32", "float64"])


@for_each_float
@pytest.mark.parametrize("mode", ["linear", "cubic", "lanczos3", "spline3", "label"])
@pytest.mark.parametrize("quarters", [1, 2, 3, 4])
def test_a_turn_from_cos_and_sin_loses_no_border(dtype, mode, quarters, rng):
    x = rng.random((200, 200)).astype(dtype)
    cos, sin = np.cos(quarters * np.pi / 2), np.sin(quarters * np.pi / 2)
    y = pyinterp.warp(x, [[cos, sin, 0], [-sin, cos, 0]], centered=True, mode=mode, fill=np.nan)
    assert_matches(y, np.rot90(x, quarters))


@for_each_float
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_a_position_within_rounding_of_a_sample_reads_no_nan_beside_it(dtype, mode):
    x = np.array([1, np.nan, 2, 3], dtype)
    positions = np.nextafter([2, 3], [0, 4])
    assert pyinterp.sample(x, positions, mode=mode, fill=np.nan).tolist() == [2, 3]
    stretch = [[np.nextafter(0.1, 1), 0]]
    assert pyinterp.warp(x, stretch, 31, mode=mode, fill=np.nan)[20::10].tolist() == [2, 3]


@pytest.mark.parametrize("mode", ["linear", "cubic", "area"])
def test_a_box_within_rounding_of_whole_samples_reads_no_nan_beside_it(mode):
    x = np.array([1, 1, np.nan, 2, 3, 4, np.nan, 1])
    assert_matches(pyinterp.resize(x, 3, box=np.nextafter([3, 6], [0, 7]), mode=mode), x[3:6])


@for_each_float
@pytest.mark.parametrize("mode", ["linear", "cubic", "lanczos5", "spline3", "spline5"])
@pytest.mark.parametrize("channels", [1, 40])
def test_the_lowest_float_stays_constant(dtype, mode, channels, rng):
    lowest = np.finfo(dtype).min
    x, options = np.full((20, 37, channels), lowest, dtype), {"mode": mode, "axes": (0, 1)}
    for y in (
        pyinterp.resize(x, (33, 50), **options),
        pyinterp.resize(x, (7, 9), boundary="constant", fill=lowest, **options),
        pyinterp.resize(x, (33, 50), nan="omit", **options),
        pyinterp.sample(x, rng.uniform(-3, 40, (99, 2)), fill=lowest, **options),
        pyinterp.sample(x, rng.uniform(0, 19, (99, 2)), boundary="edge", nan="omit", **options),
    ):
        np.testing.assert_allclose(y, lowest, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("mode", ["cubic", "spline3"])
def test_a_result_is_finite_wherever_the_exact_one_is(mode, rng):
    limit = float(np.finfo(np.float32).max)
    x = (rng.choice([-1, 1], (30, 40)) * rng.uniform(0.7, 1, (30, 40)) * limit).astype("f4")
    coords = rng.uniform(0, 29, (500, 2))
    for y, exact in (
        (pyinterp.resize(x, (47, 71), mode=mode), reference.resize(x, (47, 71), mode=mode)),
        (pyinterp.sample(x, coords, mode=mode), point_reference.sample(x, coords, mode=mode)),
    ):
        fits = abs(exact) < limit
        assert_matches(y[fits], exact[fits], slack=2)
        assert np.isinf(y[abs(exact) > 1.001 * limit]).all()


@pytest.mark.cpu_only
def test_small_values_far_from_a_huge_one_keep_their_bits(rng):
    x = (1e-36 * rng.random((40, 60))).astype("f4")
    huge = x.copy()
    huge[:4, :4] = np.finfo("f4").min
    y, clean = (pyinterp.resize(each, scale=1.5, mode="cubic") for each in (huge, x))
    np.testing.assert_array_equal(y[12:], clean[12:])
