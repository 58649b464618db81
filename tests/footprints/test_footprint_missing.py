"""NaN, masks, no-data values and alpha under a footprint."""

import numpy as np
import pytest
from support.checks import assert_matches, assert_matches_with_nans
from support.footprint_reference import CASES, operator

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")


def warp(case, x, **options):
    source, target, matrix = CASES[case]
    return pyinterp.warp(x, matrix, target, axes=range(len(source)), **options)


def with_holes(rng, shape=(21, 23, 2)):
    x = rng.uniform(0, 1, shape).astype("float32")
    x[rng.random(shape) < 0.1] = np.nan
    x[5:13, 9:18, 0] = np.nan
    return x


@pytest.mark.parametrize("mode", ["linear", "lanczos2", "bspline3", "area"])
@pytest.mark.parametrize("case", ["oblique", "projective", "diagonal"])
def test_damage_stays_within_the_footprint(isa, rng, case, mode):
    x, exact = rng.uniform(-1, 1, (21, 23, 2)).astype("float32"), operator(case, mode)
    place = exact.weights[2 * 8 + 3, :-1].argmax()
    weights = exact.weights[:, place].reshape(exact.target)
    reached, clean = weights != 0, exact(x)
    assert reached.any() and not reached.all()
    for value in (np.nan, np.inf, -3e38):
        x.flat[2 * place] = value
        y = warp(case, x, mode=mode)
        assert_matches(y[~reached], clean[~reached])
        assert_matches(y[..., 1], clean[..., 1])
        if not np.isfinite(value):
            np.testing.assert_array_equal(y[reached, 0], weights[reached] * value)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("case", ["oblique", "projective"])
def test_under_a_spline_damage_stays_within_the_b_spline(rng, case, value):
    x, exact = rng.random((21, 23)), operator(case, "spline3", "reflect")
    x[9, 13] = np.nan
    is_spoilt = np.isnan(operator(case, "bspline3", "reflect")(x))
    expected = np.where(is_spoilt, np.nan, exact(x, nan="omit"))
    x[9, 13] = value
    assert_matches_with_nans(warp(case, x, mode="spline3", boundary="reflect"), expected, slack=2)


@pytest.mark.parametrize("boundary", ["fade", "cut", "constant"])
@pytest.mark.parametrize("mode", ["cubic", "area"])
@pytest.mark.parametrize("nan", ["propagate", "omit"])
def test_a_nan_fill_in_one_channel(rng, nan, mode, boundary):
    x, fill = rng.random((21, 23, 2)), [np.nan, 3]
    for case in ("turned", "permuted"):
        y = warp(case, x, mode=mode, boundary=boundary, fill=fill, nan=nan)
        assert_matches_with_nans(y, operator(case, mode, boundary)(x, fill, nan), slack=2)


@pytest.mark.parametrize("min_weight", [0, 0.5, 0.9, 1])
@pytest.mark.parametrize("mode", ["linear", "area"])
def test_omitted_nans_leave_their_weight_to_the_rest(isa, rng, mode, min_weight):
    x = with_holes(rng)
    for case, boundary, fill in [
        ("projective", "fade", 0.5),
        ("oblique", "constant", np.nan),
        ("diagonal", "fade", np.nan),
    ]:
        y = warp(
            case, x, mode=mode, boundary=boundary, fill=fill, nan="omit", min_weight=min_weight
        )
        exact = operator(case, mode, boundary)
        # The weights' rounding is divided by their present share.
        present = exact(~np.isnan(x), not np.isnan(fill)).astype("float32")
        assert_matches_with_nans(y * present, exact(x, fill, "omit", min_weight) * present)


@pytest.mark.parametrize("mode", ["lanczos3", "spline3"])
def test_omitted_nans_under_negative_weights(rng, mode):
    x = with_holes(rng).astype(float)
    y = warp("turned", x, mode=mode, nan="omit")
    assert_matches_with_nans(y, operator("turned", mode)(x, 0, "omit"), slack=2)


@pytest.mark.parametrize("case", ["turned", "projective", "diagonal"])
def test_an_omitted_amount_is_like_those_beside_it(rng, case):
    x = with_holes(rng)
    y = warp(case, x, mode="area", conserve=True, nan="omit")
    assert_matches_with_nans(y, operator(case, "area", "fade", True)(x, 0, "omit"))


@pytest.mark.cpu_only
@pytest.mark.parametrize("nan", ["propagate", "omit"])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "complex128"])
@pytest.mark.parametrize(("mode", "conserve"), [("linear", False), ("area", False), ("area", True)])
def test_masked_samples_are_missing(rng, mode, conserve, dtype, nan):
    holes = np.zeros((21, 23, 2), bool)
    holes[2:6, 9:16, 0] = holes[17, 3, 1] = True
    x = np.ma.array(np.where(holes, 99, rng.integers(0, 20, holes.shape)).astype(dtype), mask=holes)
    for case in ("projective", "permuted"):
        exact = operator(case, mode, "fade", conserve)(
            np.where(holes, np.nan, x.data), 0 if conserve else np.nan, nan
        )
        y = warp(case, x, mode=mode, nan=nan, conserve=conserve)
        np.testing.assert_array_equal(y.mask, np.isnan(exact))
        assert_matches(y.compressed(), exact[~y.mask], slack=2)


@pytest.mark.cpu_only
@pytest.mark.parametrize("nan", ["propagate", "omit"])
@pytest.mark.parametrize(("mode", "conserve"), [("linear", False), ("area", False), ("area", True)])
def test_a_no_data_value_is_missing(rng, mode, conserve, nan):
    samples = with_holes(rng) * 100 // 1
    x = np.ma.masked_equal(np.nan_to_num(samples, nan=-9999).astype("int16"), -9999)
    exact = operator("projective", mode, "edge", conserve)(samples, 0, nan)
    y = warp("projective", x, mode=mode, boundary="edge", nan=nan, conserve=conserve)
    assert_matches(y.data, np.nan_to_num(exact, nan=-9999))


@pytest.mark.parametrize("channels", range(2, 7))
@pytest.mark.parametrize("mode", ["linear", "area"])
def test_colours_are_weighted_by_alpha(isa, rng, mode, channels):
    x, fill = rng.uniform(0.1, 1, (21, 23, 2, channels)), rng.uniform(0.1, 1, channels)
    x[5:15, 5:15, 0, -1] = 0
    exact = operator("projective", mode)
    alpha = exact(x[..., -1:], fill[-1])
    colours = exact(x[..., :-1] * x[..., -1:], fill[:-1] * fill[-1]) / np.where(alpha, alpha, 1)
    x[5:15, 5:15, 0, 0] = np.nan  # What is transparent does not show.
    y = warp("projective", x, mode=mode, alpha=-1, fill=fill)
    assert_matches(y[..., -1:], alpha, slack=2)
    assert_matches(y[..., :-1] * alpha, colours * alpha, slack=2)


@pytest.mark.parametrize("mode", ["linear", "spline2", "area"])
def test_alpha_in_planes_of_bytes_is_rounded_once(rng, mode):
    x = rng.integers(0, 256, (21, 23, 5), "uint8")
    x[..., -1] |= 64
    exact = operator("turned", mode, "reflect")
    alpha = exact(x[..., -1:])
    whole = np.concatenate([exact(x[..., :-1] * x[..., -1:].astype(float)) / alpha, alpha], -1)
    _, target, matrix = CASES["turned"]
    planes = x.transpose(2, 0, 1).copy()
    y = pyinterp.warp(planes, matrix, target, axes=(1, 2), mode=mode, alpha=0, boundary="reflect")
    assert abs(y - whole.transpose(2, 0, 1).clip(0, 255)).max() < 0.501
