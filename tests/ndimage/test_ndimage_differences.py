"""Where SciPy's rounding or a fault of its own breaks our rules, the right value is pinned."""

from fractions import Fraction

import numpy as np
import pytest
from support.checks import assert_same_bits

from pyinterp import ndimage

pytestmark = pytest.mark.usefixtures("on_every_device")

# Each B-spline at the whole numbers, up to a factor.
KNOTS = {2: [1, 6, 1], 3: [1, 4, 1], 4: [1, 76, 230, 76, 1], 5: [1, 26, 66, 26, 1]}


def solved_coefficients(x, order, pad_mode, axis):
    """From the equations that say that the spline passes through the samples."""
    n, knots = x.shape[axis], KNOTS[order]
    extended = np.pad(np.eye(n), [(len(knots) // 2,) * 2, (0, 0)], pad_mode)
    equations = sum(knot * extended[k : k + n] for k, knot in enumerate(knots)) / sum(knots)
    return np.moveaxis(np.tensordot(np.linalg.inv(equations), x, (1, axis)), 0, axis)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_zooms_last_sample_is_never_cval(order):
    overshot = [
        (n, m) for n in range(2, 30) for m in range(2, 60) if (n - 1) / (m - 1) * (m - 1) > n - 1
    ]
    assert len(overshot) > 20
    for n, m in overshot:
        y = ndimage.zoom(np.arange(1.0, n + 1), m / n, order=order, cval=-1)
        assert y[-1] == pytest.approx(n, abs=1e-12)


@pytest.mark.parametrize("grid_mode", [False, True])
def test_zoom_breaks_ties_upwards(grid_mode):
    for n, m in [(4, 95), (14, 47), (16, 23), (2, 49), (6, 47), (10, 77)]:
        if grid_mode:
            positions = [Fraction((2 * i + 1) * n - m, 2 * m) for i in range(m)]
        else:
            positions = [Fraction(i * (n - 1), m - 1) for i in range(m)]
        y = ndimage.zoom(np.arange(float(n)), m / n, order=0, mode="nearest", grid_mode=grid_mode)
        assert y.tolist() == [int(position + Fraction(1, 2)) for position in positions]


def test_grid_mode_applies_to_complex_data():
    y = ndimage.zoom([0, 4 + 8j], 2, order=1, mode="nearest", grid_mode=True)
    assert y.tolist() == [0, 1 + 2j, 3 + 6j, 4 + 8j]


def test_a_diagonal_may_hold_a_zero():
    x = np.arange(12.0).reshape(3, 4)
    y = ndimage.affine_transform(x, [0, 1], [1.5, 0], order=1)
    np.testing.assert_array_equal(y, [[6, 7, 8, 9]] * 3)


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_diagonal_starts_exactly_on_the_last_sample(rng, is_flat):
    for step in -rng.random(20):
        matrix = [step] if is_flat else [[step]]
        y = ndimage.affine_transform(np.arange(8.0), matrix, 7, order=1, cval=-1)
        np.testing.assert_allclose(y, 7 + step * np.arange(8), atol=1e-14)


@pytest.mark.parametrize("order", KNOTS)
@pytest.mark.parametrize("length", [2, 3, 5])
def test_reflect_interpolates_on_short_axes(rng, order, length):
    x = rng.standard_normal(length)
    expected = solved_coefficients(x, order, "symmetric", 0)
    for mode in ("reflect", "nearest"):
        np.testing.assert_allclose(ndimage.spline_filter(x, order, mode=mode), expected, atol=1e-13)
    y = ndimage.map_coordinates(x, [np.arange(float(length))], order=order, mode="reflect")
    np.testing.assert_allclose(y, x, atol=1e-13)


def test_nan_does_not_spread_through_zero_weights():
    x = np.array([1, 2, np.nan, 4, 5])
    np.testing.assert_array_equal(ndimage.shift(x, 1, order=1), [0, 1, 2, np.nan, 4])
    np.testing.assert_array_equal(ndimage.map_coordinates(x, [[1.0, 3.0]], order=1), [2, 4])
    y = ndimage.map_coordinates(x, [[0.0, 4.0]], order=1, mode="grid-constant", cval=np.nan)
    np.testing.assert_array_equal(y, [1, 5])


def test_nan_stays_in_its_plane_along_an_axis_that_is_left_alone(rng):
    x = rng.random((3, 6, 6))
    x[1, 2, 2] = np.nan
    matrix = [[1, 0, 0], [0, 0.9, 0.1], [0, -0.1, 0.9]]
    for y in (ndimage.zoom(x, (1, 2, 2)), ndimage.affine_transform(x, matrix)):
        assert np.isnan(y).any(axis=(1, 2)).tolist() == [False, True, False]


@pytest.mark.parametrize("mode", ["constant", "grid-constant", "nearest", "mirror", "wrap"])
def test_a_nan_coordinate_gives_nan(mode):
    y = ndimage.map_coordinates([1.0, 2.0, 4.0], [[np.nan, 1.0]], mode=mode, cval=7)
    np.testing.assert_allclose(y, [np.nan, 2])


@pytest.mark.parametrize(
    ("mode", "expected"), [("constant", [7, 7]), ("grid-constant", [7, 7]), ("nearest", [1, 4])]
)
@pytest.mark.parametrize("far", [1e300, np.inf])
def test_a_huge_coordinate_is_outside(mode, expected, far):
    y = ndimage.map_coordinates([1.0, 2.0, 4.0], [[-far, far]], order=1, mode=mode, cval=7)
    np.testing.assert_array_equal(y, expected)


def test_integer_coefficients_are_rounded_once_and_saturated(rng):
    x = rng.integers(-100, 100, (7, 9)).astype(np.int8)
    exact = solved_coefficients(solved_coefficients(x, 3, "reflect", 0), 3, "reflect", 1)
    assert np.abs(exact).max() > 128
    y = ndimage.spline_filter(x, output=np.int8)
    np.testing.assert_array_equal(y, np.round(exact).clip(-128, 127))


def test_a_copy_is_rounded_and_saturated_too():
    x = np.array([-3.0, 0.5, 1.7, 2.5, 300.0])
    for y in (ndimage.zoom(x, 1, np.uint8), ndimage.spline_filter1d(x, 1, output=np.uint8)):
        assert y.tolist() == [0, 1, 2, 3, 255]


def test_bool_results_are_rounded():
    mask = np.array([False, True, True, False])
    assert ndimage.zoom(mask, 2.5, order=1).astype(int).tolist() == [0, 0, 1, 1, 1, 1, 1, 1, 0, 0]
    assert ndimage.zoom(np.ones((5, 7), bool), 1.7, order=5).all()


@pytest.mark.parametrize(("mode", "pad_mode"), [("nearest", "edge"), ("grid-constant", "constant")])
@pytest.mark.parametrize("order", [3, 5])
def test_whole_shifts_copy_samples_at_any_distance(rng, mode, pad_mode, order):
    x = rng.standard_normal(30)
    assert_same_bits(
        ndimage.shift(x, 20, order=order, mode=mode), np.pad(x, (20, 0), pad_mode)[:30]
    )


@pytest.mark.parametrize("cval", [3.75, -2])
def test_cval_is_not_cast_to_the_inputs_dtype(cval):
    x = np.array([1, 5, 2, 7, 3], np.uint8)
    options = {"mode": "grid-constant", "output": float}
    expected = ndimage.shift(x - float(cval), 0.5, **options) + cval
    np.testing.assert_allclose(ndimage.shift(x, 0.5, cval=cval, **options), expected, atol=1e-13)
