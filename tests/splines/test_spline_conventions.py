"""What the manual promises of splines: exact copies, limits, and where NaN goes."""

import numpy as np
import pytest
from support import devices, dtypes, geometry, point_reference, reference, spline_reference
from support.checks import (
    assert_is_derivative,
    assert_matches,
    assert_matches_with_nans,
    assert_same_bits,
    central_difference,
)

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")
for_each_mode = pytest.mark.parametrize("mode", spline_reference.MODES)
for_each_boundary = pytest.mark.parametrize("boundary", reference.BOUNDARIES)


def padded(x, width, boundary):
    return np.pad(x, width, boundary if boundary in reference.PADDINGS else "constant")


@for_each_mode
@for_each_boundary
def test_identities_whole_shifts_and_integer_matrices_copy_bit_for_bit(mode, boundary, rng):
    options = {"mode": mode, "boundary": boundary}
    for dtype in ("uint8", "float16", "float32", "float64"):
        x = dtypes.random_bits(rng, (5, 8), dtype)
        assert_same_bits(pyinterp.resize(x, x.shape, **options), x)
        cropped = pyinterp.resize(x, (3, 4), box=[(1, 4), (4, 8)], **options)
        assert_same_bits(cropped, x[1:4, 4:])
        assert_same_bits(pyinterp.warp(x, [[0, 1, 0], [-1, 0, 7]], (8, 5), **options), np.rot90(x))
        shifted = pyinterp.warp(x, [[1, 0, -2], [0, 1, -2]], (9, 12), **options)
        assert_same_bits(shifted, padded(x, 2, boundary))


@for_each_mode
def test_an_axis_that_keeps_its_samples_is_not_filtered(mode, rng):
    x = dtypes.random_array(rng, (5, 8))
    x[2, 3] = np.nan
    y = pyinterp.resize(x, (5, 13), mode=mode)
    assert np.isnan(y[2]).any()
    assert_matches(y[[0, 1, 3, 4]], reference.resize(x[[0, 1, 3, 4]], 13, axes=1, mode=mode))


@for_each_mode
@for_each_boundary
def test_a_constant_stays_constant(mode, boundary, rng):
    coords = geometry.coords((50,), (6, 9), margin=15)(rng)
    for dtype, value in [("uint8", 255), ("int16", -32768), ("int32", 2**31 - 1), ("bool", 1)]:
        x = np.full((6, 9), value, dtype)
        options = {"mode": mode, "boundary": boundary, "fill": value}
        assert np.all(pyinterp.resize(x, (4, 23), **options) == value)
        assert np.all(pyinterp.sample(x, coords, **options) == value)


@for_each_mode
def test_a_polynomial_of_the_splines_degree_is_reproduced_away_from_the_ends(mode, rng):
    curve = np.polynomial.Chebyshev(
        rng.uniform(-1, 1, spline_reference.DEGREES[mode] + 1), (0, 119)
    )
    positions = rng.uniform(52, 67, 40)
    y = pyinterp.sample(curve(np.arange(120)), positions[:, None], mode=mode)
    assert_matches(y, curve(positions))


@for_each_mode
def test_an_overshoot_saturates_and_never_wraps(mode):
    x = np.repeat(np.array([0, 255, 0], np.uint8), 6)
    exact = reference.resize(x, 77, mode=mode)
    assert exact.min() < -10
    assert exact.max() > 265
    assert_matches(pyinterp.resize(x, 77, mode=mode), exact)


@for_each_mode
def test_antialiasing_removes_a_frequency_that_the_output_cannot_hold(mode):
    x = np.cos(0.9 * np.pi * np.arange(400))
    options = {"mode": mode, "boundary": "wrap"}
    assert np.abs(pyinterp.resize(x, 70, **options)).max() < 0.01
    assert np.abs(pyinterp.resize(x, 70, antialias=False, **options)).max() > 0.7


@for_each_mode
@for_each_boundary
def test_wild_positions_follow_the_rules_of_the_other_modes(mode, boundary, rng):
    x = dtypes.random_array(rng, (6, 5))
    wild = [np.nan, np.inf, -np.inf, 3e38, -1e300, 2.0**31 + 0.5, -(2.0**40) - 0.25, 2.5]
    coords = np.stack(np.meshgrid(wild, wild), -1)
    options = {"mode": mode, "boundary": boundary}
    exact = point_reference.Points(x.shape, coords, fill=0.5, **options)
    assert_matches_with_nans(pyinterp.sample(x, coords, fill=0.5, **options), exact.forward(x))
    values = dtypes.random_array(rng, coords.shape[:-1])
    assert_matches(pyinterp.splat(values, coords, x.shape, **options), exact.transpose(values))


@for_each_mode
@pytest.mark.parametrize("fill", [np.nan, np.inf])
def test_a_non_finite_fill_spreads_only_from_a_constant_boundary(mode, fill, rng):
    x, coords = dtypes.random_array(rng, 7), np.array([[-1.0], [-0.5], [3.25], [6.75], [7.0]])
    y = pyinterp.sample(x, coords, mode=mode, fill=fill)
    np.testing.assert_array_equal(y[[0, 1, 3, 4]], fill)
    assert np.isfinite(y[2])
    for boundary in ("edge", "wrap", "renormalize"):
        options = {"mode": mode, "boundary": boundary}
        y = pyinterp.sample(x, coords, fill=fill, **options)
        assert_matches(y[1:-1], point_reference.sample(x, coords[1:-1], **options))
        assert_matches(
            pyinterp.resize(x, 9, fill=fill, **options), reference.resize(x, 9, **options)
        )
    np.testing.assert_array_equal(y[[0, -1]], fill)


@for_each_mode
@pytest.mark.cpu_only
def test_a_complex_fill_goes_to_both_parts(mode, rng):
    coords = geometry.coords((20,), (5, 6))(rng)
    options = {"mode": mode, "boundary": ("constant", "edge"), "fill": 0.5 - 0.25j}
    for x in (dtypes.random_array(rng, (5, 6), name) for name in ("float64", "complex128")):
        y = pyinterp.sample(x, coords, dtype=complex, **options)
        assert_matches(y, point_reference.sample(x + 0j, coords, **options))
        y = pyinterp.resize(x, (8, 9), dtype=complex, **options)
        assert_matches(y, reference.resize(x + 0j, (8, 9), **options))


@pytest.mark.parametrize(
    "call",
    [
        lambda x, **options: pyinterp.resize(x, 7, **options),
        lambda x, **options: pyinterp.sample(x, [[0.5]], **options),
        lambda x, **options: pyinterp.warp(x, [[1, 0.5]], **options),
        lambda x, **options: pyinterp.splat(x, [[0.5]] * 3, 4, **options),
    ],
    ids=["resize", "sample", "warp", "splat"],
)
@pytest.mark.cpu_only
def test_integers_beyond_2_to_the_40_are_refused(call):
    for x in (np.array([0, 2**40 + 1, 5], np.uint64), np.array([0, -(2**40) - 1, 5], np.int64)):
        with pytest.raises(ValueError, match=r"2\*\*40"):
            call(x, mode="spline3")
    x = np.array([0, 2**40, -(2**40)])
    assert_matches(call(x, mode="spline3"), call(x.astype(float), mode="spline3"))


@for_each_mode
def test_every_dtype_is_converted_once_at_the_end(mode, rng):
    coords = geometry.coords((20,), (11,))(rng)
    options = {"axes": 0, "mode": mode}
    for dtype in devices.usable(dtypes.ALL):
        x = dtypes.random_array(rng, (11, 2), dtype)
        y, values = pyinterp.resize(x, 17, **options), pyinterp.sample(x, coords, **options)
        assert y.dtype == values.dtype == x.dtype
        assert_matches(y, reference.resize(x, 17, **options))
        assert_matches(values, point_reference.sample(x, coords, **options))


@for_each_mode
@for_each_boundary
def test_first_and_second_derivatives_hold_inside_and_beyond_the_ends(mode, boundary, rng):
    options = {"mode": mode, "boundary": boundary, "fill": 0.5}
    arrays = [dtypes.random_array(rng, (4, 5)), geometry.coords((40,), (4, 5), margin=1.5)(rng)]
    directions = [dtypes.random_array(rng, array.shape) for array in arrays]

    def loss(x, coords, sample=pyinterp.sample):
        return np.sin(sample(x, coords, **options)).sum()

    def slope(*point):
        gradients = pyinterp.grad(loss, (0, 1))(*point)
        return sum((g * d).sum() for g, d in zip(gradients, directions, strict=True))

    difference = central_difference(lambda *a: loss(*a, point_reference.sample), arrays, directions)
    assert_is_derivative(slope(*arrays), difference)
    others = [dtypes.random_array(rng, array.shape) for array in arrays]
    _, curvature = pyinterp.jvp(slope, arrays, others)
    assert_is_derivative(curvature, central_difference(slope, arrays, others))


@for_each_mode
def test_an_integer_matrix_has_the_gradient_of_the_spline(mode, rng):
    x, dy = dtypes.random_array(rng, (2, 6, 7))
    matrix, options = np.array([[1.0, 0, 1], [0, 1, -2]]), {"mode": mode, "boundary": "edge"}
    dx, dmatrix = pyinterp.vjp(lambda *a: pyinterp.warp(*a, **options), x, matrix)[1](dy)
    exact = point_reference.warp_points(x.shape, matrix, **options)
    assert_matches(dx, exact.transpose(dy))
    assert_matches(dmatrix, point_reference.matrix_gradient(matrix, exact.coords_gradient(x, dy)))
