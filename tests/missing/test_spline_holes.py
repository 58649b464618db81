"""Under a spline, NaN and infinities spoil only the outputs within their B-spline's support."""

import numpy as np
import pytest
from scipy import ndimage as scipy_ndimage
from support import geometry
from support.checks import assert_is_derivative, assert_matches, central_difference

import pyinterp
from pyinterp import ndimage

for_each_order = pytest.mark.parametrize("order", [2, 3, 4, 5])
for_each_hole = pytest.mark.parametrize("hole", [np.nan, np.inf, -np.inf])


def omitted(function, x):
    """The present samples' sum over their weight, by a linear function that is SciPy's."""
    is_present = np.isfinite(x)
    return function(np.where(is_present, x, 0)) / function(is_present.astype(float))


def within_support(positions, place, order):
    return np.all(abs(positions - place) < (order + 1) / 2, axis=-1)


def grid_of(*axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1)


def assert_spoils_only(y, is_spoilt, exact):
    np.testing.assert_array_equal(np.isnan(y), is_spoilt)
    assert_matches(y[~is_spoilt], exact[~is_spoilt], slack=4)


@for_each_order
@for_each_hole
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_resize_and_sample_spoil_the_support_alone(order, hole, dtype, on_every_device, rng):
    x = rng.random((40, 30)).astype(dtype)
    x[20, 11] = hole
    points = grid_of(*((np.arange(n * 3 // 2) + 0.5) / 1.5 - 0.5 for n in x.shape))
    at = np.moveaxis(points, -1, 0)
    exact = omitted(lambda a: scipy_ndimage.map_coordinates(a, at, float, order, "mirror"), x)
    # Whether a weight on the very rim of the support is 0 depends on rounding.
    is_spoilt = within_support(points, (20, 11), order - 1e-6)
    options = {"mode": f"spline{order}", "boundary": "reflect"}
    for y in (pyinterp.resize(x, scale=1.5, **options), pyinterp.sample(x, points, **options)):
        is_on_rim = within_support(points, (20, 11), order + 1e-6) & ~is_spoilt
        assert_spoils_only(y, is_spoilt | (is_on_rim & np.isnan(y)), exact)


@for_each_hole
def test_zoom_gives_scipys_values_around_a_hole(hole, rng):
    x = rng.random((200, 200))
    x[100, 77] = hole
    is_spoilt = within_support(grid_of(*[np.linspace(0, 199, 300)] * 2), (100, 77), 3)
    exact = omitted(lambda a: scipy_ndimage.zoom(a, 1.5, mode="mirror"), x)
    assert_spoils_only(ndimage.zoom(x, 1.5), is_spoilt, exact)


def test_a_widened_spline_spoils_its_widened_support(on_every_device, rng):
    x = rng.random(400)
    x[200] = np.nan
    y = pyinterp.resize(x, 100, mode="spline3")
    is_spoilt = abs(np.arange(100) * 4 + 1.5 - 200) < 2 * 4
    assert_spoils_only(y, is_spoilt, pyinterp.resize(x, 100, mode="spline3", nan="omit"))


def test_an_infinity_stays_local_while_nan_is_omitted(on_every_device):
    x = np.full(40, 7.0)
    x[[10, 30]] = np.nan, np.inf
    y = pyinterp.sample(x, np.arange(39) + 0.75, mode="spline3", boundary="edge", nan="omit")
    is_spoilt = np.isin(np.arange(39), [9, 28, 29, 30, 31])
    assert_spoils_only(y, is_spoilt, np.full(39, 7.0))


@pytest.mark.parametrize("fill", [np.nan, np.inf])
def test_a_fill_that_is_not_finite_stays_at_the_border(fill, on_every_device):
    x = np.full((30, 40), 3.0)
    expected = np.full(x.shape, fill)
    expected[1:-2, 2:-1] = 3
    matrix = [[1, 0, 0.5], [0, 1, -0.25]]
    turned = pyinterp.warp(x, matrix, mode="spline3", boundary="constant", fill=fill)
    np.testing.assert_allclose(turned, expected, rtol=1e-13)
    shifted = ndimage.shift(x, (-0.5, 0.25), mode="grid-constant", cval=fill)
    np.testing.assert_allclose(shifted, expected, rtol=1e-13)
    expected[:-1, 1:] = 3
    np.testing.assert_allclose(pyinterp.warp(x, matrix, mode="spline3", fill=fill), expected, 1e-13)


def test_a_hole_spoils_the_negative_lobes_of_another_axis_too(on_every_device):
    x, coords = np.full((9, 9), 50.0), grid_of([4], np.arange(8) + 0.5)[0]
    x[4, 4] = np.nan
    expected = np.array([50, 50, np.nan, np.nan, np.nan, np.nan, 50, 50])
    np.testing.assert_allclose(pyinterp.sample(x, coords, mode=("spline3", "cubic")), expected)
    y = pyinterp.sample(x, coords, mode=("spline3", "cubic"), dtype="uint8")
    np.testing.assert_array_equal(y, np.nan_to_num(expected))


def test_an_integer_result_holds_zero_for_holes_and_the_fill_for_nan_positions():
    x = np.full(20, 9.0)
    x[5] = np.nan
    y = pyinterp.sample(x, [4.5, 12.5, np.nan], mode="spline3", boundary="edge", fill=3, dtype="u1")
    assert y.tolist() == [0, 9, 3]


@for_each_order
def test_coefficients_are_nan_at_the_holes_alone(order):
    x = np.full((30, 30), 1000.0)
    x[10:16, 8:20] = x[25, 25] = np.nan
    np.testing.assert_allclose(ndimage.spline_filter(x, order), x, rtol=1e-12)


def test_gradients_are_those_of_the_values_around_a_hole(on_every_device, rng):
    x, coords = rng.random((12, 13)), geometry.coords((60,), (12, 13), 0)(rng)
    x[4, 6] = np.nan

    def loss(x, coords):
        y = pyinterp.sample(x, coords, mode="spline3")
        return (np.where(np.isnan(y), 0, y) ** 2).sum()

    gradients = pyinterp.grad(loss, (0, 1))(x, coords)
    assert gradients[0][4, 6] == 0
    directions = [rng.normal(size=x.shape), rng.normal(size=coords.shape)]
    slope = sum((g * d).sum() for g, d in zip(gradients, directions, strict=True))
    assert_is_derivative(slope, central_difference(loss, [x, coords], directions))


@for_each_hole
def test_a_cotangent_or_a_splatted_value_spoils_the_support_alone(hole, on_every_device, rng):
    x, positions = rng.random(30), (np.arange(45) + 0.5) / 1.5 - 0.5
    cotangent = rng.random(45)
    clean = np.where(np.arange(45) == 20, 0, cotangent)
    cotangent[20] = hole
    is_spoilt = abs(np.arange(30) - positions[20]) < 2
    options = {"mode": "spline3", "boundary": "reflect"}
    for function in (
        lambda x: pyinterp.resize(x, 45, **options),
        lambda x: pyinterp.sample(x, positions, **options),
    ):
        _, pullback = pyinterp.vjp(function, x)
        assert_spoils_only(*pullback(cotangent), is_spoilt, *pullback(clean))
        _, tangent = pyinterp.jvp(function, (x,), (np.where(np.arange(30) == 9, hole, 1),))
        np.testing.assert_array_equal(np.isnan(tangent), abs(positions - 9) < 2)
    sums = pyinterp.splat(cotangent, positions, 30, **options)
    assert_spoils_only(sums, is_spoilt, *pullback(clean))
