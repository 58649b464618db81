"""NaN, infinite and huge coordinates, and a horizon inside the output."""

import numpy as np
import pytest
from support import devices, dtypes, geometry, layouts, point_reference, reference
from support.checks import assert_matches, assert_matches_with_nans

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")

HUGE = [2.0**23 + 0.5, 2.0**31 - 0.5, 2.0**31, 2.0**32 + 1.25, 2.0**53, 2.0**63, 2.0**64, 3e38]
ARRANGEMENTS = [
    ((7,), (0,)),
    ((2, 6, 7), (1, 2)),
    ((6, 7, 3), (0, 1)),
    ((3, 5, 6, 9), (0, 1, 2)),
    ((3, 1, 2, 5), (0, 1, 2, 3)),
]
# The last row is 0 all along output row 4, and the others too at its column 6.
HORIZON = np.array([[1, 0.5, -7], [-0.75, 1, -3], [0.25, 0, -1]])

for_each_boundary = pytest.mark.parametrize("boundary", reference.BOUNDARIES)
for_each_mode = pytest.mark.parametrize("mode", ["nearest", "linear", "cubic", "lanczos3"])


def wild_coords(rng, lengths, dtype):
    """Ordinary points, among which each wild value stands in turn on each axis."""
    values = np.array([np.nan, np.inf, np.finfo(dtype).max, *HUGE])
    values = np.concatenate([values, -values])
    coords = geometry.coords((len(lengths), 3 * len(values)), lengths, 0.5)(rng)
    for axis in range(len(lengths)):
        coords[axis, rng.permutation(coords.shape[1])[: len(values)], axis] = values
    coords[-1, -8:] = rng.choice(values, (8, len(lengths)))
    return coords.reshape(-1, len(lengths)).astype(dtype)


def surrounded_by_nan(rng, shape):
    return layouts.cropped(dtypes.random_array(rng, shape, "float32"))


@for_each_boundary
@for_each_mode
@pytest.mark.parametrize("coords_dtype", ["float32", "float64"])
def test_wild_points_have_the_references_values_and_gradients(coords_dtype, mode, boundary, rng):
    for shape, axes in ARRANGEMENTS:
        options = {"axes": axes, "mode": mode, "boundary": boundary}
        x = surrounded_by_nan(rng, shape)
        coords = wild_coords(rng, [shape[axis] for axis in axes], coords_dtype)
        exact = point_reference.Points(shape, coords, fill=0.5, **options)
        y, pullback = pyinterp.vjp(
            lambda x, coords, options=options: pyinterp.sample(x, coords, fill=0.5, **options),
            x,
            coords,
        )
        assert_matches_with_nans(y, exact.forward(x))
        dy = dtypes.random_array(rng, y.shape, "float32")
        dx, dcoords = pullback(dy)
        assert_matches(dx, exact.transpose(dy))
        assert_matches(dcoords, exact.coords_gradient(x, dy), computed_in="float32")
        assert_matches(pyinterp.splat(dy, coords, shape, **options), exact.transpose(dy))


@for_each_boundary
@for_each_mode
def test_an_integer_result_has_the_fill_where_a_float_one_has_nan(mode, boundary, rng):
    names = [devices.usable(["int64", "int32"])[0], "uint8", "uint8", "int16", "uint8"]
    for (shape, axes), dtype in zip(ARRANGEMENTS, names, strict=True):
        options = {"axes": axes, "mode": mode, "boundary": boundary, "fill": 77}
        x = dtypes.random_array(rng, shape, dtype)
        coords = wild_coords(rng, [shape[axis] for axis in axes], "float64")
        exact = point_reference.Points(shape, coords, **options)
        assert_matches(pyinterp.sample(x, coords, **options), exact.forward(x, undefined=77))
        y = pyinterp.sample(x, coords, dtype="float64", **options)
        assert_matches_with_nans(y, exact.forward(x))


@for_each_boundary
@for_each_mode
def test_wild_displacements_act_like_wild_coordinates(mode, boundary, rng):
    x, options = surrounded_by_nan(rng, (6, 7)), {"mode": mode, "boundary": boundary}
    options["displacement"] = wild_coords(rng, x.shape, "float32").reshape(6, -1, 2)
    assert_matches_with_nans(pyinterp.warp(x, **options), point_reference.warp(x, **options))


@for_each_boundary
@for_each_mode
@pytest.mark.parametrize("sign", [1, -1])
def test_a_horizon_inside_the_output_spoils_only_the_points_on_it(sign, mode, boundary, rng):
    x, matrix = surrounded_by_nan(rng, (6, 7, 3)), sign * HORIZON
    options = {"shape": (7, 37), "axes": (0, 1), "mode": mode, "boundary": boundary, "fill": 0.5}
    options["antialias"] = False
    y, pullback = pyinterp.vjp(lambda *arrays: pyinterp.warp(*arrays, **options), x, matrix)
    exact = point_reference.warp_points(x.shape, matrix, **options)
    # Off row 4 the divisor is a power of two, but for row 1, whose thirds make inexact ties.
    rows = [0, 2, 3, 5, 6]
    assert_matches(y[rows], exact.forward(x)[rows])
    np.testing.assert_array_equal(np.isnan(y), np.isnan(exact.forward(x)))
    dy = dtypes.random_array(rng, y.shape, "float32")
    dy[1] = 0
    if boundary == "edge":
        dy[4] = 0  # The sign of the zero divisor picks the corner.
    dx, dmatrix = pullback(dy)
    assert_matches(dx, exact.transpose(dy))
    wanted = point_reference.matrix_gradient(matrix, exact.coords_gradient(x, dy))
    assert_matches(dmatrix, wanted, computed_in="float32", slack=4)


@for_each_boundary
@for_each_mode
def test_points_on_a_horizon_leave_the_gradients_finite(mode, boundary, rng):
    options = {"shape": (9, 600), "mode": mode, "boundary": boundary, "antialias": False}
    x = surrounded_by_nan(rng, (6, 7))
    y, pullback = pyinterp.vjp(lambda *arrays: pyinterp.warp(*arrays, **options), x, HORIZON)
    assert all(np.isfinite(gradient).all() for gradient in pullback(np.ones_like(y)))


@for_each_boundary
@for_each_mode
@pytest.mark.parametrize("scale", [2.0**31, 2.0**62, 2.0**1000])
def test_a_huge_matrix_sends_all_but_the_first_point_far_away(scale, mode, boundary, rng):
    x, matrix = surrounded_by_nan(rng, (6, 7)), scale * np.array([[1, 2, 0], [-1, 4, 0]])
    options = {"shape": (3, 19), "mode": mode, "boundary": boundary, "antialias": False}
    assert_matches(pyinterp.warp(x, matrix, **options), point_reference.warp(x, matrix, **options))


@for_each_mode
@pytest.mark.parametrize("shape", [(9, 11, 1), (9, 11, 3), (9, 11, 17)], ids=str)
def test_a_point_with_a_zero_cotangent_adds_nothing_even_among_nans(shape, mode, rng):
    x, matrix = dtypes.random_array(rng, shape, "float32"), geometry.matrix((12, 14))(rng)
    field = np.zeros((12, 14, 2))
    tainted = x.copy()
    tainted[4, 5] = np.nan

    def vjp(x, fill):
        options = {"axes": (0, 1), "mode": mode, "fill": fill, "antialias": False}
        return pyinterp.vjp(
            lambda x, m, d: pyinterp.warp(x, m, displacement=d, **options), x, matrix, field
        )

    y, pullback = vjp(tainted, np.nan)
    dy = np.where(np.isnan(y), 0, dtypes.random_array(rng, y.shape, "float32"))
    for actual, expected in zip(pullback(dy), vjp(x, 0)[1](dy), strict=True):
        assert_matches(actual, expected, computed_in="float32")


@for_each_mode
def test_a_nan_cotangent_at_a_nan_point_adds_nothing(mode, rng):
    x, coords = dtypes.random_array(rng, (6, 7)), geometry.coords((20,), (6, 7))(rng)
    coords[[3, 17], [0, 1]] = np.nan
    y, pullback = pyinterp.vjp(lambda *arrays: pyinterp.sample(*arrays, mode=mode), x, coords)
    for actual, expected in zip(pullback(y), pullback(np.nan_to_num(y)), strict=True):
        assert_matches(actual, expected)
