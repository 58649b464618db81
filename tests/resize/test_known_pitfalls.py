"""Inputs that other libraries get wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import reference
from support.checks import assert_matches, assert_same_bits
from support.dtypes import random_array

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")


def ramp(n):
    return np.arange(n, dtype=np.float32)[None, None]


def gradient_of_sum(x, **options):
    y, pullback = pyinterp.vjp(lambda x: pyinterp.interpolate(x, **options), x)
    return pullback(np.ones_like(y))[0]


def test_nearest_from_26_to_22_reads_index_13_at_output_11():
    assert pyinterp.interpolate(ramp(26), 22)[0, 0, 11] == 13


def test_exact_nearest_from_128_to_160_reads_6_and_102():
    exact = pyinterp.interpolate(ramp(128), 160, mode="nearest-exact")[0, 0]
    native = pyinterp.resize(np.arange(128), 160, mode="nearest")
    assert exact[[7, 127]].tolist() == native[[7, 127]].tolist() == [6, 102]


def test_nearest_indices_follow_the_integer_formulas_for_all_small_sizes():
    for n in range(1, 50):
        for m in range(1, 50):
            i, x = np.arange(m), ramp(n)
            floor, centre = (i * n // m).tolist(), ((2 * i + 1) * n // (2 * m)).tolist()
            assert pyinterp.interpolate(x, m)[0, 0].tolist() == floor
            assert pyinterp.interpolate(x, m, mode="nearest-exact")[0, 0].tolist() == centre
            assert pyinterp.resize(x[0, 0], m, mode="nearest").tolist() == centre


@pytest.mark.parametrize(
    ("mode", "counts"), [("nearest", [3, 2, 3, 2]), ("nearest-exact", [2, 3, 2, 3])]
)
def test_the_gradient_of_nearest_counts_the_reads_of_each_sample(mode, counts):
    assert gradient_of_sum(ramp(4), size=10, mode=mode).ravel().tolist() == counts


@pytest.mark.parametrize(("rank", "axis"), [(r, a) for r in (1, 2, 3, 4) for a in range(r)])
def test_a_scale_factor_just_above_two_is_not_taken_for_two(rank, axis):
    x = ramp(4).reshape(1, 1, *(4 if a == axis else 1 for a in range(rank)))
    factors = tuple(2.05 if a == axis else 1.0 for a in range(rank))
    y = pyinterp.interpolate(x, scale_factor=factors)
    assert y.ravel().tolist() == [0, 0, 0, 1, 1, 2, 2, 3]
    assert gradient_of_sum(x, scale_factor=factors).ravel().tolist() == [3, 2, 2, 1]


def test_a_scale_factor_is_the_simple_fraction_it_stands_for():
    y = pyinterp.interpolate(ramp(200), scale_factor=1.1)
    assert_array_equal(y[0, 0], np.arange(220) * 10 // 11)


def test_equal_sizes_do_not_make_an_identity():
    y = pyinterp.interpolate([[[1.0, 2.0, 3.0]]], scale_factor=1.3, mode="linear")
    assert_allclose(y[0, 0], [1, 43 / 26, 63 / 26], rtol=1e-15)


def test_bicubic_to_the_same_size_passes_image_and_gradient_through(rng):
    x, dy = random_array(rng, (2, 1, 1, 3, 5), "float32")
    y, pullback = pyinterp.vjp(lambda x: pyinterp.interpolate(x, (3, 5), mode="bicubic"), x)
    assert_same_bits(y, x)
    assert_same_bits(pullback(dy)[0], dy)


def test_bilinear_from_four_pixels_to_one_is_their_mean():
    x = np.array([[1.0, 2.0], [4.0, 9.0]])
    assert pyinterp.interpolate(x[None, None], (1, 1), mode="bilinear").item() == 4
    assert pyinterp.resize(x, (1, 1)).item() == 4


@pytest.mark.parametrize("mode", ["lanczos2", "lanczos3", "lanczos4", "lanczos5"])
def test_flat_grey_stays_flat_under_lanczos(mode):
    y = pyinterp.resize(np.full((17, 11, 3), 128, np.uint8), (153, 11), axes=(0, 1), mode=mode)
    assert_same_bits(y, np.full((153, 11, 3), 128, np.uint8))


def test_ringing_at_a_uint16_step_saturates_and_never_wraps():
    x = np.repeat(np.array([0, 65535], np.uint16), 50)
    exact = reference.resize(x, 20, mode="lanczos3")
    assert exact.min() < -100
    assert exact.max() > 65635
    assert_matches(pyinterp.resize(x, 20, mode="lanczos3"), exact)


def test_a_float16_gradient_does_not_stall_at_2048():
    dx = gradient_of_sum(np.ones((1, 1, 1, 1), np.float16), size=(128, 128), mode="bicubic")
    assert_same_bits(dx, np.full((1, 1, 1, 1), 16384, np.float16))


@pytest.mark.parametrize(("channels", "dtype"), [(129, "float32"), (129, "uint8"), (5, "uint8")])
def test_unusual_channel_counts_just_work(channels, dtype, rng):
    x = random_array(rng, (13, 17, channels), dtype)
    options = {"size": (20, 9), "axes": (0, 1), "mode": "cubic"}
    assert_matches(pyinterp.resize(x, **options), reference.resize(x, **options))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_side_of_40000_just_works(dtype, turn, rng):
    x = random_array(rng, (3, 40_000), dtype)
    halved = reference.resize(x.reshape(3, -1, 2).mean(-1), 5, axes=0, mode="area")
    y = pyinterp.resize(turn(x).copy(), turn(halved).shape, mode="area")
    assert_matches(y, turn(halved))


def test_big_endian_floats_give_the_values_of_native_ones(rng):
    x = random_array(rng, (19, 23), "<f4")
    y = pyinterp.resize(x.astype(">f4"), (30, 11), mode="cubic")
    assert y.dtype == ">f4"
    assert_array_equal(y, pyinterp.resize(x, (30, 11), mode="cubic"))
