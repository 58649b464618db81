"""The outside of a masked array, its no-data value, and how much weight an output needs."""

import tracemalloc

import numpy as np
import pytest
from support import geometry, layouts
from support.checks import assert_matches, assert_matches_with_nans
from support.missing_problems import LOCAL, for_each
from support.missing_reference import with_holes

import pyinterp

RASTER = np.ma.masked_equal([1000, 1000, -9999, 1000], -9999)


@pytest.mark.parametrize("fill", [None, -9999, np.nan])
@pytest.mark.parametrize("dtype", ["int16", "int64", "float32"])
@pytest.mark.parametrize("mode", ["linear", "label"])
def test_the_outside_of_a_masked_array_is_missing(fill, dtype, mode):
    x, options = RASTER.astype(dtype), {"mode": mode, "nan": "omit", "fill": fill}
    assert pyinterp.warp(x, [[1, -1.5]], **options).tolist() == [None, 1000, 1000, 1000]
    y = pyinterp.resize(x, 4, box=(-1.5, 2.5), boundary="constant", **options)
    assert y.tolist() == [None, 1000, 1000, 1000]


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic", "spline3"])
def test_another_fill_is_a_present_sample(mode):
    assert pyinterp.sample(RASTER, [-30.0, 40.0], mode=mode, fill=7).tolist() == [7, 7]
    assert pyinterp.sample(RASTER, [-30.0, 40.0], mode=mode).tolist() == [None, None]


@pytest.mark.parametrize(
    ("dtype", "no_data", "levels"),
    [("u1", 0, (1, 250)), ("u1", 255, (5, 254)), ("i2", 0, (-1, 1)), ("i8", 3, (2, 4))],
)
@pytest.mark.parametrize("mode", ["cubic", "spline3"])
def test_a_present_output_moves_one_level_off_the_no_data_value(dtype, no_data, levels, mode, isa):
    x = np.ma.masked_equal(np.tile(np.repeat(levels, 4), (9, 5)).astype(dtype), no_data)
    points = np.stack(np.meshgrid([4.0], np.arange(4, 35, 0.125), indexing="ij"), -1)
    for function in (
        lambda x, **options: pyinterp.resize(x, scale=4, mode=mode, **options),
        lambda x, **options: pyinterp.sample(x, points, mode=mode, boundary="edge", **options),
    ):
        y, plain = function(x), function(x.data)
        assert (plain == no_data).any() and not y.mask.any()
        assert np.all(abs(y.data.astype(int)[plain == no_data] - no_data) == 1)
        assert_matches(y.data[plain != no_data], plain[plain != no_data])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_present_float_moves_to_the_next_one(dtype):
    x = np.ma.masked_equal(np.array([-2, 4], dtype), 1)
    assert pyinterp.resize(x, 1).data.tolist() == [np.nextafter(x.dtype.type(1), x.data[1])]


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_few_points_and_a_small_resize_copy_no_masked_array(mode, dtype, rng):
    x = np.ma.masked_equal(rng.integers(0, 9, (1024, 1024)).astype(dtype), 0)
    coords = rng.uniform(0, 1000, (100, 2))
    tracemalloc.start()
    try:
        pyinterp.sample(x, coords, mode=mode, nan="omit")
        pyinterp.resize(x, (32, 32), mode=mode, nan="omit")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < x.size / 8


class Raster:
    """Stands for an array with a no-data value in its attributes."""

    def __init__(self, values, no_data):
        self.values, self.attrs = values, {"_FillValue": no_data}

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize("seed", range(40))
def test_masks_and_no_data_values_give_what_nan_gives_on_every_kernel(seed, isa):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["u1", "i2", ">i2", "i4", "f2", "f4", "f8"])
    rank, channels = rng.integers(1, 4), rng.choice([1, 3, 4, 19])
    lengths = tuple(rng.integers(5, [300, 70, 16][rank - 1], rank))
    is_planar = rng.random() < 0.5
    shape = (channels, *lengths) if is_planar else (*lengths, channels)
    layout = [np.copy, np.copy, layouts.cropped, layouts.reversed_all][rng.integers(4)]
    data = rng.integers(1, 100, shape).astype(dtype)
    data[rng.random(shape) < rng.choice([0.003, 0.2])] = 0
    data, mask = layout(data), layout(data == 0)
    options = {
        "axes": [axis + is_planar for axis in range(rank)],
        "mode": rng.choice(["nearest", "linear", "linear", "cubic"]),
        "boundary": rng.choice(["constant", "wrap", "renormalize"]),
        "nan": rng.choice(["propagate", "omit"]),
        "min_weight": 0.47,
    }
    coords = geometry.coords((23, 37), lengths, 1)(rng)
    for function, argument in (
        (pyinterp.resize, rng.integers(3, 60, rank)),
        (pyinterp.sample, coords),
    ):
        exact = function(
            np.where(mask, np.nan, data.astype(float)), argument, fill=np.nan, **options
        )
        for x in (np.ma.MaskedArray(data, mask), Raster(data, 0)):
            y = function(x, argument, **options)
            np.testing.assert_array_equal(y.mask, np.isnan(exact))
            # A present output that would be 0 moves one level.
            is_clear = ~y.mask & (exact > 0.5)
            assert_matches(y.data[is_clear], exact[is_clear], slack=4)


@for_each(LOCAL)
@pytest.mark.parametrize("min_weight", [0, 0.1, 0.8, 1])
@pytest.mark.parametrize("fill", [0, 2, np.nan])
def test_min_weight_is_the_share_that_must_be_present(problem, min_weight, fill, on_every_device):
    x = with_holes(np.random.default_rng(3), problem.shape, share=0.5)
    exact = problem.weights.omitting(x, fill, min_weight)
    options = {"nan": "omit", "min_weight": min_weight, "fill": fill}
    recorded, _ = pyinterp.vjp(lambda x: problem(x, **options), x)
    for y in (problem(x, **options), recorded):
        assert_matches_with_nans(y, exact, slack=1e3)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("mode", ["area", "linear", "label"])
def test_at_zero_one_sample_in_a_million_is_enough_and_exact(dtype, mode, on_every_device):
    x = np.full((1000, 2000), np.nan, dtype)
    x[300, 400] = 7
    y = pyinterp.resize(x, (1, 2), mode=mode, antialias=True, nan="omit", min_weight=0)
    np.testing.assert_allclose(y, [[7, np.nan]], rtol=1e-6)


def test_at_zero_a_spline_does_not_reach_deep_into_a_hole():
    x = np.where(np.arange(40) < 10, 5.0, np.nan)
    y = pyinterp.resize(x, 80, mode="spline3", nan="omit", min_weight=0)
    np.testing.assert_allclose(y[:20], 5)
    assert np.isnan(y[23:]).all()


@pytest.mark.parametrize("min_weight", [-0.1, 1.5, np.nan, "half"])
def test_a_share_outside_0_to_1_is_refused(min_weight):
    with pytest.raises((ValueError, TypeError), match="min_weight"):
        pyinterp.resize([1.0], 2, nan="omit", min_weight=min_weight)


@pytest.mark.parametrize("mode", ["nearest", "linear", "spline3"])
def test_splat_omits_nan_and_masked_values(mode, on_every_device, rng):
    values, coords = with_holes(rng, (40, 3)), rng.uniform(0, 5, (40, 2))

    def splat(values, **options):
        return pyinterp.splat(values, coords, (6, 7, 3), axes=(0, 1), mode=mode, **options)

    assert_matches(splat(values, nan="omit"), splat(np.nan_to_num(values)))
    gradient = pyinterp.grad(lambda values: splat(values, nan="omit").sum())(values)
    assert not gradient[np.isnan(values)].any() and gradient[~np.isnan(values)].all()


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_splat_follows_a_mask(dtype):
    values = np.ma.masked_equal(np.array([4, -1, 8], dtype), -1)
    assert pyinterp.splat(values, [0.25, 1.0, 3.0], 4).tolist() == [3, None, 0, 8]
    assert pyinterp.splat(values, [0.25, 1.0, 3.0], 4, nan="omit").tolist() == [3, 1, 0, 8]


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_samples_that_a_splat_does_not_reach_stay_0_though_that_is_the_no_data_value(dtype):
    counts = np.ma.masked_equal(np.array([3, 0, 2], dtype), 0)
    assert pyinterp.splat(counts, [0, 1, 1.0], 4, nan="omit").tolist() == [3, 2, 0, 0]
