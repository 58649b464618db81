"""A masked sample is missing exactly as a NaN is, and the result is masked where it is missing."""

import tracemalloc

import numpy as np
import pytest
from support import dtypes, layouts
from support.checks import assert_matches, assert_same_bits
from support.missing_problems import ALL, LOCAL, NEAREST, RESIZE, SAMPLE, WARP, for_each

import pyinterp

for_each_operation = for_each([RESIZE, SAMPLE, WARP])
for_each_policy = pytest.mark.parametrize("nan", ["propagate", "omit"])


def with_mask(rng, shape, dtype, share=0.15, **options):
    """Any bits may lie under the mask, so one that is read ruins the result."""
    mask = rng.random(shape) < share
    data = dtypes.random_array(rng, shape, dtype)
    data[mask] = dtypes.random_bits(rng, shape, dtype)[mask]
    return np.ma.MaskedArray(data, mask, **options)


def as_nans(x):
    wide = np.full(x.shape, np.nan, complex if x.dtype.kind == "c" else float)
    wide[~np.ma.getmaskarray(x)] = x.data[~np.ma.getmaskarray(x)]
    return wide


def exact_result(problem, x, nan, fill=np.nan):
    oracle = problem.weights.omitting if nan == "omit" else problem.weights.propagating
    return oracle(as_nans(x), fill)


def assert_masks_the_nans_of(y, exact):
    assert type(y) is np.ma.MaskedArray
    np.testing.assert_array_equal(y.mask, np.isnan(exact), strict=True)
    assert_matches(y.data[~y.mask], exact[~y.mask])


@pytest.mark.parametrize(
    ("problem", "nan"), [*((p, "omit") for p in ALL), *((p, "propagate") for p in LOCAL)], ids=str
)
def test_every_dtype_gives_a_masked_result_of_that_dtype(problem, nan, rng):
    for dtype, fill in [*((name, np.nan) for name in dtypes.ALL), ("int8", 1), ("float32", 1)]:
        x = with_mask(rng, problem.shape, dtype)
        before = x.data.tobytes(), x.mask.tobytes()
        y = problem(x, nan=nan, fill=fill)
        assert y.dtype == x.dtype
        assert_masks_the_nans_of(y, exact_result(problem, x, nan, fill))
        assert (x.data.tobytes(), x.mask.tobytes()) == before


def test_16_bit_integers_stay_within_a_level_where_a_spline_magnifies_rounding(rng):
    checkerboard = np.indices((6,) * 4).sum(0) % 2 * 65535
    x = np.ma.array(checkerboard.astype(np.uint16), mask=rng.random(checkerboard.shape) < 0.002)
    coords = rng.uniform(0, 5, (300, 4))
    options = {"mode": "spline5", "boundary": "reflect", "nan": "omit"}
    y = pyinterp.sample(x, coords, **options)
    assert_masks_the_nans_of(y, pyinterp.sample(as_nans(x), coords, **options))


def test_a_spline_propagates_a_masked_sample_only_within_its_support():
    x = np.ma.masked_equal([[5, 5, 5, 5, 5, 0], [5] * 6], 0)
    y = pyinterp.resize(x, 12, axes=1, mode="spline3")
    assert y.tolist() == [[5] * 7 + [None] * 5, [5] * 12]


@for_each(LOCAL)
@for_each_policy
def test_an_unmasked_nan_is_missing_too_also_in_an_integer_result(problem, nan, rng):
    x = with_mask(rng, problem.shape, "float32", share=0.1)
    x.data[~x.mask] *= 300
    x.data.flat[[4, 17]] = np.nan
    for dtype in ("float64", "uint8"):
        y = problem(x, nan=nan, dtype=dtype)
        assert y.dtype == dtype
        assert_masks_the_nans_of(y, exact_result(problem, x, nan))


@for_each(LOCAL)
@for_each_policy
def test_what_lies_under_the_mask_changes_no_bit_of_the_result(problem, nan, rng):
    for dtype in ("uint8", "int64", "float32"):
        x = with_mask(rng, problem.shape, dtype, share=0.4)
        other = np.ma.MaskedArray(x.filled(1), x.mask)
        assert_same_bits(problem(x, nan=nan).data, problem(other, nan=nan).data)


@for_each(NEAREST)
@for_each_policy
@pytest.mark.parametrize("dtype", ["uint64", "int64", "float16", "float64", ">i4"])
def test_nearest_copies_the_present_samples_bit_for_bit(problem, nan, dtype, rng):
    x = np.ma.MaskedArray(dtypes.random_bits(rng, problem.shape, dtype), rng.random((5, 7)) < 0.3)
    y = problem(x, nan=nan, fill=0)
    assert y.count() > 5
    assert_same_bits(y.data[~y.mask], problem(x.data)[~y.mask])


@for_each(LOCAL)
@for_each_policy
@pytest.mark.parametrize("mask", [np.ma.nomask, False], ids=["nomask", "all_false"])
def test_nothing_masked_gives_the_plain_values_but_masks_other_causes(problem, nan, mask, rng):
    x = np.ma.MaskedArray(dtypes.random_array(rng, problem.shape, "uint8"), mask)
    y = problem(x, nan=nan, fill=0)
    assert_masks_the_nans_of(y, exact_result(problem, x, nan, 0))
    assert_same_bits(y.data[~y.mask], problem(x.data)[~y.mask])
    assert_masks_the_nans_of(problem(x, nan=nan), exact_result(problem, x, nan))


@for_each_policy
@pytest.mark.parametrize("dtype", ["int16", "float32"])
@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_an_array_with_nothing_masked_is_not_copied(nan, dtype, mode):
    x = np.ma.MaskedArray(np.ones((500, 600), dtype), False)
    tracemalloc.start()
    try:
        pyinterp.resize(x, (20, 20), mode=mode, nan=nan)
        pyinterp.sample(x, [[1.5, 2.5]], mode=mode, nan=nan)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < x.size / 2


@for_each([RESIZE, SAMPLE, WARP, *NEAREST])
@pytest.mark.parametrize(
    ("source", "no_data", "target", "is_kept"),
    [
        ("int16", -9999, None, True),
        ("uint64", 2**64 - 1, None, True),
        ("float32", -3.4e38, None, True),
        ("float32", np.nan, None, True),
        ("int16", -9999, "float32", True),
        ("int16", -9999, "uint8", False),
        ("float32", np.nan, "int16", False),
        ("float32", -3.4e38, "float16", False),
        ("uint8", None, None, False),
        ("int16", None, "float32", False),
    ],
)
def test_fill_value_is_kept_if_the_result_can_hold_it(
    problem, source, no_data, target, is_kept, rng
):
    x = with_mask(rng, problem.shape, source, fill_value=no_data)
    y = problem(x, dtype=target)
    assert y.mask.any()
    if is_kept:
        np.testing.assert_array_equal(y.fill_value, x.fill_value)
        np.testing.assert_array_equal(y.data[y.mask], x.fill_value)
    else:
        assert y.fill_value == np.ma.default_fill_value(y.dtype)
        np.testing.assert_array_equal(y.data[y.mask], np.nan if y.dtype.kind == "f" else 0)


@for_each_operation
@pytest.mark.parametrize("layout", layouts.ALL)
def test_the_data_and_the_mask_may_each_have_any_layout(problem, layout, rng):
    x = with_mask(rng, problem.shape, "int16")
    for stored in (
        np.ma.array(layout(x.data), mask=x.mask),
        np.ma.array(x.data, mask=layout(x.mask)),
    ):
        y = problem(stored, nan="omit")
        assert y.dtype == stored.dtype
        assert_masks_the_nans_of(y, exact_result(problem, x, "omit"))


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_one_point_no_point_and_nothing_present_are_no_special_cases(mode, dtype):
    x, options = np.ma.masked_equal(np.array([2, 0], dtype), 0), {"mode": mode, "nan": "omit"}
    assert pyinterp.sample(x, [0.25], **options).tolist() == 2
    assert pyinterp.sample(x, [0.75], **options).tolist() is None
    assert pyinterp.sample(x, np.zeros((0, 1)), **options).shape == (0,)
    assert pyinterp.resize(x[1:], 3, **options).tolist() == [None] * 3


@for_each([RESIZE, SAMPLE, WARP, *NEAREST])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_a_masked_out_gets_the_values_and_a_new_mask(problem, dtype, rng):
    x = with_mask(rng, problem.shape, "int16", share=0.4)
    exact = exact_result(problem, x, "omit")
    mosaic = np.ma.array(np.zeros((2, *exact.shape), dtype), mask=True, fill_value=-1)
    for out in (np.ma.zeros(exact.shape, dtype), mosaic[1]):
        assert problem(x, nan="omit", out=out) is out
        assert_masks_the_nans_of(out, exact)
    assert_masks_the_nans_of(mosaic, np.stack([exact + np.nan, exact]))
    assert set(out.data[out.mask]) == {-1}


@for_each_operation
def test_an_out_that_cannot_take_the_mask_is_refused_untouched(problem, rng):
    x, sevens = with_mask(rng, problem.shape, "float64"), np.full(problem.weights.shape, 7.0)
    fixed = np.ma.array(sevens, mask=layouts.read_only(sevens < 0))
    with pytest.raises(TypeError, match="out must be a masked array"):
        problem(x, out=sevens)
    with pytest.raises(ValueError, match="hard mask"):
        problem(x, out=np.ma.array(sevens, hard_mask=True))
    with pytest.raises(ValueError, match="mask of out is read-only"):
        problem(x, out=fixed)
    with pytest.raises(TypeError, match="without a mask"):
        problem(x.data, out=np.ma.array(sevens))
    assert np.all(sevens == 7)


def test_out_may_share_neither_the_data_nor_the_mask(rng):
    x = with_mask(rng, WARP.shape, "float64")
    for out in (np.ma.array(x.data), np.ma.array(np.zeros(x.shape), mask=x.mask)):
        with pytest.raises(ValueError, match="out overlaps an input"):
            WARP(x, out=out)


def test_present_integers_beyond_2_to_the_40_are_refused():
    x = np.ma.masked_equal(np.array([-(2**63), 2**40, -(2**40) - 1]), -(2**63))
    assert pyinterp.resize(x[:2], 1, nan="omit").tolist() == [2**40]
    with pytest.raises(ValueError, match=r"beyond 2\*\*40"):
        pyinterp.resize(x, 1, nan="omit")


def test_a_mask_that_would_be_lost_is_refused():
    x = np.ma.masked_equal([1.0, 0.0, 3.0], 0)
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match=r"has a mask.*Tensor"):
        pyinterp.sample(x, tape.watch([[0.5]]))
    with pytest.raises(TypeError, match="mask"):
        pyinterp.resize([x, x], (3, 3))
    with pytest.raises(TypeError, match="fill has a mask"):
        pyinterp.warp(x, fill=np.ma.masked)
