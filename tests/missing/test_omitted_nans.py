"""nan="omit" on arrays: fused on the host, and composed for devices, splines and complex data."""

import numpy as np
import pytest
from support import devices, dtypes, layouts
from support.checks import assert_matches, assert_matches_with_nans, assert_same_bits
from support.missing_problems import ALL, LOCAL, NEAREST, RESIZE, SAMPLE, WARP, for_each
from support.missing_reference import with_holes

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")
for_each_fill = pytest.mark.parametrize("fill", [0.75, np.nan])


def as_array(call, x):
    return call(x)


def as_tensor(call, x):
    with pyinterp.Tape() as tape:
        return call(tape.watch(x)).numpy()


on_each_route = pytest.mark.parametrize("route", [as_array, as_tensor])


@for_each(ALL)
@for_each_fill
def test_the_present_samples_are_rescaled_in_every_float_dtype(problem, fill, isa, rng):
    for dtype in devices.usable([*dtypes.FLOATS, *dtypes.COMPLEXES]):
        x = with_holes(rng, problem.shape, dtype)
        before = x.copy()
        y = problem(x, nan="omit", fill=fill)
        assert (type(y), y.dtype) == (np.ndarray, x.dtype)
        assert_matches_with_nans(y, problem.weights.omitting(x, fill))
        assert_same_bits(x, before)


@on_each_route
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exactly_half_of_the_weight_is_enough_and_less_is_not(route, dtype):
    x = np.array([3, np.nan], dtype)
    coords = [[0.5], [0.5 + (1e-5 if dtype == "float32" else 1e-12)]]
    y = route(lambda x: pyinterp.sample(x, coords, nan="omit"), x)
    np.testing.assert_array_equal(y, [3, np.nan])
    # None of these weights is exact in binary.
    for half in (3, 5, 7, 11, 49):
        for row in (np.repeat(x, half), np.tile(x, half)):
            y = route(lambda x: pyinterp.resize(x, 1, mode="area", nan="omit"), row)
            assert_matches(y, [3])


@on_each_route
def test_an_infinity_is_not_missing(route):
    x = np.array([np.inf, np.nan, 1, 2, -np.inf, 5], np.float32)
    expected = [np.inf, 1.5, -np.inf]
    y = route(lambda x: pyinterp.resize(x, 3, mode="area", nan="omit"), x)
    np.testing.assert_array_equal(y, expected)
    y = route(lambda x: pyinterp.sample(x, [[0.5], [2.5], [4.5]], nan="omit"), x)
    np.testing.assert_array_equal(y, expected)


@pytest.mark.cpu_only
def test_a_complex_sample_is_missing_if_either_part_is_nan():
    x = np.array([complex(np.nan, 7), 1 + 2j, complex(7, np.nan), complex(np.inf, 3)])
    y = pyinterp.resize(x, 2, mode="area", nan="omit")
    np.testing.assert_array_equal(y.view(float), [1, 2, np.inf, 3])


@pytest.mark.cpu_only
def test_real_data_may_have_a_complex_fill_and_result(rng):
    x = with_holes(rng, SAMPLE.shape)
    y = SAMPLE(x, nan="omit", fill=1j, dtype=np.complex64)
    assert y.dtype == np.complex64
    assert_matches_with_nans(y, SAMPLE.weights.omitting(x, 1j))


@on_each_route
@pytest.mark.parametrize("mode", ["nearest", "linear", "lanczos3", "spline3"])
def test_an_identity_keeps_the_holes_and_every_other_bit(route, mode, rng):
    x = with_holes(rng, (5, 9), "float32")
    x[0, :3] = [np.inf, -np.inf, 1e-42]
    options = {"mode": mode, "nan": "omit"}
    assert_same_bits(route(lambda x: pyinterp.resize(x, x.shape, **options), x), x)
    assert_same_bits(route(lambda x: pyinterp.warp(x, **options), x), x)


@for_each(NEAREST)
def test_nearest_still_copies_bit_for_bit(problem, rng):
    x = dtypes.random_bits(rng, problem.shape, "float32")
    assert_same_bits(problem(x, nan="omit"), problem(x))


@for_each(LOCAL)
def test_integer_data_has_no_holes_but_a_nan_fill_is_one(problem, rng):
    x = dtypes.random_array(rng, problem.shape, "int16")
    assert_same_bits(problem(x, nan="omit", fill=9), problem(x, fill=9))
    y = problem(x, nan="omit", fill=np.nan, dtype=np.float32)
    assert_matches_with_nans(y, problem.weights.omitting(x, np.nan), magnitude=2**15)


@for_each(ALL)
@pytest.mark.parametrize(("dtype", "fill"), [("int16", -9999), ("uint8", 0), ("int32", 7)])
def test_an_integer_result_holds_fill_where_it_is_missing(problem, dtype, fill, rng):
    x = 400 * with_holes(rng, problem.shape, "float32", share=0.5)
    exact = problem.weights.omitting(x, fill)
    y = problem(x, nan="omit", fill=fill, dtype=dtype)
    assert y.dtype == dtype
    assert_matches(y, np.where(np.isnan(exact), fill, exact))
    assert set(y[np.isnan(exact)]) == {fill}


@for_each([RESIZE, SAMPLE, WARP, ALL[-1]])
@pytest.mark.parametrize("layout", layouts.WRITABLE)
def test_the_data_and_out_may_have_any_layout(problem, layout, rng):
    x = with_holes(rng, problem.shape, "float32")
    exact = problem.weights.omitting(x)
    out = layout(np.full(exact.shape, 7, np.float16))
    assert problem(layout(x), nan="omit", out=out) is out
    assert_matches_with_nans(out, exact)


@on_each_route
@pytest.mark.parametrize("mode", ["linear", "spline3"])
def test_the_result_keeps_the_memory_order_of_the_data(route, mode, rng):
    x = layouts.channels_last(with_holes(rng, (2, 3, 5, 6), "float16"))
    y = route(lambda x: pyinterp.resize(x, (7, 4), axes=(2, 3), mode=mode, nan="omit"), x)
    assert layouts.memory_order(y, range(4)) == [0, 2, 3, 1]


@on_each_route
def test_one_point_no_point_and_nothing_but_holes_are_no_special_cases(route):
    x = np.array([2, np.nan], np.float16)
    y = route(lambda x: pyinterp.sample(x, [0.25], nan="omit"), x)
    assert_same_bits(y, np.array(2, np.float16))
    assert route(lambda x: pyinterp.sample(x, np.zeros((0, 1)), nan="omit"), x).shape == (0,)
    assert np.isnan(route(lambda x: pyinterp.resize(x, 5, nan="omit"), x + np.nan)).all()


@for_each([RESIZE, SAMPLE, WARP])
def test_the_usual_refusals_apply(problem, rng):
    x = with_holes(rng, problem.shape)
    out = np.full(problem.weights.shape, 7.0)
    with pytest.raises(ValueError, match="nan must be one of 'propagate', 'omit', not 'skip'"):
        problem(x, nan="skip")
    with pytest.raises(ValueError, match="out has the shape"):
        problem(x, nan="omit", out=out[1:])
    with pytest.raises(ValueError, match="fill=nan cannot be stored as int16"):
        problem(x, nan="omit", fill=np.nan, dtype=np.int16)
    with pytest.raises(TypeError, match="out cannot be used with a Tensor"):
        as_tensor(lambda x: problem(x, nan="omit", out=out), x)
    with pytest.raises(TypeError, match="no gradient"):
        as_tensor(lambda x: problem(x, nan="omit", dtype=np.uint8), x)
    assert np.all(out == 7)
