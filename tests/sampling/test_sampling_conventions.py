"""Where axes go, which defaults apply, and what happens exactly on a sample or an edge."""

import numpy as np
import pytest
from support import dtypes, geometry, layouts, point_reference, reference
from support.checks import assert_is_derivative, assert_matches, central_difference

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")


@pytest.mark.parametrize(
    ("axes", "points", "expected"),
    [
        (None, (7,), (7,)),
        (None, (), ()),
        ((1, 2), (), (2, 5)),
        ((1, 2), (7, 8, 9), (2, 7, 8, 9, 5)),
        ((1, 3), (7,), (2, 7, 4)),
        ((3, 1), (7,), (2, 7, 4)),
        (-1, (7, 8), (2, 3, 4, 7, 8)),
        ((0, 1), (0, 6), (0, 6, 4, 5)),
    ],
    ids=str,
)
def test_the_points_stand_where_the_first_sampled_axis_stood(axes, points, expected, rng):
    x = dtypes.random_array(rng, (2, 3, 4, 5))
    coords = rng.random((*points, 4 if axes is None else np.size(axes)))
    y = pyinterp.sample(x, coords, axes=axes)
    assert y.shape == expected
    assert_matches(y, point_reference.sample(x, coords, axes=axes))
    spread = pyinterp.splat(y, coords, x.shape, axes=axes)
    assert_matches(spread, point_reference.splat(y, coords, x.shape, axes=axes))


@pytest.mark.parametrize("dtype", [*dtypes.FLOATS, *dtypes.INTEGERS, ">f4", ">i2"])
def test_coordinates_may_have_any_real_dtype(dtype, rng):
    x, dtype = dtypes.random_array(rng, (6, 7)), dtypes.resolve(dtype)
    coords = rng.uniform(0, 8, (5, 9, 2)).astype(dtype)
    assert_matches(pyinterp.sample(x, coords), point_reference.sample(x, coords))
    assert_matches(
        pyinterp.warp(x, displacement=coords), point_reference.warp(x, displacement=coords)
    )
    matrix = np.array([[0, 1, 0], [1, 0, 2]]).astype(dtype)
    assert_matches(pyinterp.warp(x, matrix), point_reference.warp(x, matrix))


@pytest.mark.parametrize("dtype", dtypes.FLOATS)
@pytest.mark.parametrize("data_dtype", ["uint8", "float32", "float64"])
def test_the_gradient_of_coordinates_has_their_dtype_whatever_the_data(data_dtype, dtype, rng):
    x = dtypes.random_array(rng, (6, 7), data_dtype)
    coords = geometry.coords((30,), x.shape)(rng).astype(dtypes.resolve(dtype))
    y, pullback = pyinterp.vjp(lambda coords: pyinterp.sample(x, coords, dtype="float32"), coords)
    (dcoords,) = pullback(np.ones_like(y))
    assert dcoords.dtype == coords.dtype
    exact = point_reference.Points(x.shape, coords).coords_gradient(x, np.ones(y.shape))
    assert_matches(dcoords, exact, computed_in="float32")


def test_broadcast_coordinates_act_like_a_copy(isa, rng):
    x = dtypes.random_array(rng, (6, 7), "float32")
    for shape in [(2,), (40, 1), (5, 1, 2), ()]:
        view = np.broadcast_to(rng.uniform(0, 3, shape), (5, 40, 2))
        assert_matches(pyinterp.sample(x, view), point_reference.sample(x, view))
        assert_matches(
            pyinterp.warp(x, displacement=view), point_reference.warp(x, displacement=view)
        )


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("layout", [np.copy, layouts.channels_last])
def test_planar_stays_planar_and_channels_last_stays_channels_last(layout, dtype, rng):
    x = layout(dtypes.random_array(rng, (2, 3, 6, 7), dtype))
    coords = geometry.coords((4, 5), (6, 7))(rng)
    y = pyinterp.sample(x, coords, axes=(2, 3))
    results = [
        y,
        pyinterp.splat(y, coords, x.shape, axes=(2, 3)),
        pyinterp.grid_sample(x, geometry.grid((2, 4, 5), (6, 7))(rng)),
    ]
    assert [result.strides for result in results] == [layout(r).strides for r in results]


def test_the_shape_of_a_warp_defaults_to_the_displacements_and_then_to_the_inputs():
    x, matrix, field = np.ones((5, 2, 6)), np.eye(2, 3), np.zeros((3, 4, 2))
    assert pyinterp.warp(x, matrix, axes=(2, 0)).shape == (5, 2, 6)
    assert pyinterp.warp(x, matrix, (3, 4), axes=(2, 0)).shape == (4, 2, 3)
    assert pyinterp.warp(x, matrix, displacement=field, axes=(2, 0)).shape == (4, 2, 3)


def test_a_matrix_maps_output_indices_to_input_indices(isa):
    x = np.arange(1, 13).reshape(3, 4)
    np.testing.assert_array_equal(pyinterp.warp(x, [[0, 1, 0], [-1, 0, 3]], (4, 3)), np.rot90(x))
    assert pyinterp.warp(x, [[1, 0, 2], [0, 1, -1]])[0].tolist() == [0, 9, 10, 11]
    assert pyinterp.warp(x, shape=(1, 6), fill=-1).tolist() == [[1, 2, 3, 4, -1, -1]]


def test_no_points_give_empty_results_and_zero_gradients():
    x, matrix, none = np.ones((5, 6)), np.eye(2, 3), np.zeros((0, 2))
    y, pullback = pyinterp.vjp(lambda x, matrix: pyinterp.warp(x, matrix, (0, 4)), x, matrix)
    assert y.shape == (0, 4)
    for gradient, source in zip(pullback(y), [x, matrix], strict=True):
        np.testing.assert_array_equal(gradient, 0 * source, strict=True)
    np.testing.assert_array_equal(pyinterp.splat(np.ones(0), none, x.shape), 0 * x, strict=True)
    assert pyinterp.sample(np.ones((0, 6)), none).shape == (0,)
    assert pyinterp.grid_sample(x[None, None], np.ones((1, 0, 3, 2))).shape == (1, 1, 0, 3)
    assert pyinterp.affine_grid(np.ones((0, 2, 3)), (0, 1, 4, 5)).shape == (0, 4, 5, 2)


def test_nearest_rounds_ties_up_but_to_even_in_grid_sample(isa):
    x, ties = np.arange(1.0, 5), np.arange(-0.5, 4)[:, None]
    assert pyinterp.sample(x, ties, mode="nearest").tolist() == [1, 2, 3, 4, 0]
    assert pyinterp.warp(x, [[1, -0.5]], (5,), mode="nearest").tolist() == [1, 2, 3, 4, 0]
    y = pyinterp.grid_sample(x[None, None], geometry.to_grid(ties[None], [4]), "nearest")
    assert y.ravel().tolist() == [1, 1, 3, 3, 0]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nearest_rounds_down_just_below_a_tie(dtype, isa):
    below = np.nextafter(np.arange(-0.5, 4, dtype=dtype), -9)[:, None]
    y = pyinterp.sample(np.arange(1, 5, dtype="float32"), below, mode="nearest")
    assert y.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("mode", point_reference.MODES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_renormalize_gives_the_fill_from_one_pixel_outside(dtype, mode, isa):
    positions = np.array([-1.5, -1, -1 + 2.0**-30, -0.6, 4.6, 5 - 2.0**-30, 5, 5.5])[:, None]
    x = np.full(5, 3, dtype)
    y = pyinterp.sample(x, positions, mode=mode, boundary="renormalize", fill=-1)
    assert_matches(y, np.array([-1, -1, 3, 3, 3, 3, -1, -1]))


@pytest.mark.parametrize("mode", reference.FILTERS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values_and_slopes_are_accurate_right_beside_a_sample(dtype, mode, isa, rng):
    x, offsets = dtypes.random_array(rng, (12,), dtype), 10.0 ** -np.r_[1:17, 30, 40, 300]
    coords = np.concatenate([offsets, 5 + offsets, 5 - offsets, -offsets[:15]])[:, None]
    y, pullback = pyinterp.vjp(lambda coords: pyinterp.sample(x, coords, mode=mode), coords)
    exact = point_reference.Points(x.shape, coords, mode=mode)
    assert_matches(y, exact.forward(x))
    ones = np.ones_like(y)
    assert_matches(*pullback(ones), exact.coords_gradient(x, ones), computed_in=dtype)


def test_the_slope_on_a_sample_is_the_one_to_its_right(isa):
    x = np.array([1.0, 4, 9, 16])
    slopes = pyinterp.grad(lambda c: pyinterp.sample(x, c).sum())(np.arange(-2.0, 5)[:, None])
    assert slopes.ravel().tolist() == [0, 1, 3, 5, 7, -16, 0]


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic", "lanczos3"])
@pytest.mark.parametrize("boundary", ["constant", "renormalize"])
def test_derivatives_in_the_coordinates_go_to_third_order(boundary, mode, isa, rng):
    x, coords = dtypes.random_array(rng, (4, 5, 6)), geometry.coords((40,), (4, 5, 6), 0.6)(rng)
    first, second, third = dtypes.random_array(rng, (3, *coords.shape))

    def along(direction, function):
        return lambda coords: (pyinterp.grad(function)(coords) * direction).sum()

    def total(coords):
        return pyinterp.sample(x, coords, mode=mode, boundary=boundary, fill=0.5).sum()

    slope = along(first, total)
    curvature = along(second, slope)
    assert_is_derivative(curvature(coords), central_difference(slope, [coords], [second]))
    difference = central_difference(curvature, [coords], [third])
    assert_is_derivative(along(third, curvature)(coords), difference)


def test_an_integer_splat_is_rounded_and_saturated_once(isa):
    coords = np.full((8, 1), 0.25)
    assert pyinterp.splat(np.ones(8, "uint8"), coords, (3,)).tolist() == [6, 2, 0]
    assert pyinterp.splat(np.full(8, 100, "uint8"), coords, (3,)).tolist() == [255, 200, 0]
    assert pyinterp.splat(np.repeat(np.int8([120, -118]), 4), coords, (3,)).tolist() == [6, 2, 0]


@pytest.mark.parametrize("mode", ["nearest", "cubic"])
@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("uint8", 200), ("uint8", 1000), ("uint8", -90.5), ("int16", -300), ("complex64", 1 - 2j)],
)
def test_the_fill_is_blended_before_anything_is_rounded(dtype, fill, mode, isa, rng):
    x, coords = dtypes.random_array(rng, (6, 7, 3), dtype), geometry.coords((200,), (6, 7))(rng)
    options = {"axes": (0, 1), "mode": mode, "fill": fill}
    exact = point_reference.sample(x, coords, **options)
    assert_matches(pyinterp.sample(x, coords, **options), exact)


@pytest.mark.parametrize("fill", [np.nan, np.inf])
def test_a_non_finite_fill_reaches_only_points_that_weigh_it(fill, isa, rng):
    x = dtypes.random_array(rng, (6, 19), "float32")
    matrix = [[0.5, 0, -0.5], [0, 0.5, -0.5]]
    y = pyinterp.warp(x, matrix, (13, 39), fill=fill)
    assert_matches(y[1:-1, 1:-1], point_reference.warp(x, matrix, (13, 39))[1:-1, 1:-1])
    np.testing.assert_array_equal(y[[0, -1]], fill)
    np.testing.assert_array_equal(y[:, [0, -1]], fill)


@pytest.mark.parametrize("corners", [False, True])
@pytest.mark.parametrize("lengths", [(5,), (1, 4), (3, 1, 2, 4)], ids=str)
def test_affine_grid_works_at_any_rank_and_gives_float64_for_integers(lengths, corners, rng):
    d, size = len(lengths), (2, 3, *lengths)
    theta = rng.integers(-3, 4, (2, d, d + 1))
    grid = pyinterp.affine_grid(theta, size, corners)
    assert grid.dtype == np.float64
    assert_matches(grid, point_reference.affine_grid(theta, size, corners))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_in_affine_grid_a_position_of_zero_hides_nan(dtype):
    theta, size = np.array([[[np.nan, 0, 1], [0, np.nan, 2]]], dtype), (1, 1, 3, 5)
    grid, pullback = pyinterp.vjp(lambda theta: pyinterp.affine_grid(theta, size), theta)
    assert (grid[0, :, 2, 0] == 1).all() and (grid[0, 1, :, 1] == 2).all()
    assert np.isfinite(grid).sum() == 3 + 5
    dy = np.zeros_like(grid)
    dy[0, 1, 2] = np.nan
    np.testing.assert_array_equal(pullback(dy)[0], [[[0, 0, np.nan]] * 2])


def test_one_bare_point_gives_a_result_with_no_axes():
    x, point = np.arange(12.0).reshape(3, 4), np.array([1.5, 2.25])
    result = pyinterp.sample(x, point)
    assert result.shape == () and result == 8.25
    assert np.vdot(pyinterp.splat(1.0, point, x.shape), x) == 8.25
    assert pyinterp.grad(lambda at: pyinterp.sample(x, at))(point).tolist() == [4, 1]
