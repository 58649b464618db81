"""Sampling at drawn positions, near and absurdly far, against the reference."""

from functools import partial

import numpy as np
from support import dtypes, geometry, point_reference, reference
from support.checks import assert_matches, assert_matches_with_nans
from support.strategies import (
    BATCHES,
    DTYPES,
    FLOATS,
    assert_is_linear_map,
    for_many_cases,
    summed_magnitude,
)

import pyinterp

MODES = ["linear", "nearest", "linear", "linear", "cubic", "cubic", *point_reference.MODES]
MODES += reference.BSPLINES


def draw_data(draws, **choices):
    """The shape of the data, the lengths of its sampled axes, and how to sample it."""
    shape, axes = draws.shape_and_axes(**choices)
    options = draws.sampling_options(axes) | {"mode": draws.per_axis(MODES, len(axes))}
    options |= {"cubic_a": draws.pick([-0.5, -0.75]), "antialias": False}
    return shape, [shape[axis] for axis in axes], options


def draw_cotangent(draws, points, dtype):
    """Zero where `renormalize` has so little weight left that a slope loses digits."""
    rows = dtypes.random_array(draws.rng, (points.count, points.channels), dtype)
    beyond = np.maximum(-points.positions, points.positions + 1 - points.lengths)
    is_renormalized = np.equal(points.boundaries, "renormalize")
    rows[((beyond > 0.8) & (beyond < 1) & is_renormalized).any(1)] = 0
    return draws.laid_out(points.from_rows(rows))


def assert_is_slope(actual, exact, points, dtype, reach=1):
    magnitude = reach * max(1, points.channels) ** 0.5
    assert_matches(actual, exact, magnitude=magnitude, slack=2, computed_in=dtype)


@for_many_cases
def test_sample(draws):
    shape, lengths, options = draw_data(draws)
    options |= {"coords": draws.coords(lengths), "fill": draws.pick([0, 1])}
    x, exact = draws.array(shape, draws.pick(DTYPES)), point_reference.Points(shape, **options)
    assert_is_linear_map(draws, partial(pyinterp.sample, **options), x, exact)


@for_many_cases
def test_sample_at_non_finite_positions(draws):
    shape, lengths, options = draw_data(draws)
    x, coords = (
        draws.array(shape, draws.pick(FLOATS)),
        draws.coords(lengths, [np.nan, np.inf, -np.inf]),
    )
    y, exact = pyinterp.sample(x, coords, **options), point_reference.sample(x, coords, **options)
    assert_matches_with_nans(y, exact)


@for_many_cases
def test_the_derivatives_of_sample(draws):
    shape, lengths, options = draw_data(draws)
    options["fill"], dtype = draws.pick([0, 1]), draws.pick(FLOATS)
    x, coords = draws.array(shape, dtype), draws.coords(lengths)
    exact = point_reference.Points(shape, coords, **options)
    dy = draw_cotangent(draws, exact, dtype)
    dx, dcoords = pyinterp.vjp(partial(pyinterp.sample, **options), x, coords)[1](dy)
    assert_matches(dx, exact.transpose(dy), magnitude=summed_magnitude(exact.transpose, dy))
    assert_is_slope(dcoords, exact.coords_gradient(x, dy), exact, dtype)

    tangent, exact.fill = draws.array(shape, dtype), 0
    _, dy = pyinterp.jvp(lambda x: pyinterp.sample(x, coords, **options), [x], [tangent])
    assert_matches(dy, exact.forward(tangent))


@for_many_cases
def test_splat(draws):
    shape, lengths, options = draw_data(draws)
    coords, dtype = draws.coords(lengths), draws.pick(FLOATS)
    exact = point_reference.Points(shape, coords, **options)
    values, dy = draw_cotangent(draws, exact, dtype), draws.array(shape, dtype)
    y, pullback = pyinterp.vjp(partial(pyinterp.splat, shape=shape, **options), values, coords)
    assert_matches(y, exact.transpose(values), magnitude=summed_magnitude(exact.transpose, values))
    dvalues, dcoords = pullback(dy)
    assert_matches(dvalues, exact.forward(dy))
    assert_is_slope(dcoords, exact.coords_gradient(dy, values), exact, dtype)


@for_many_cases
def test_warp(draws):
    shape, lengths, options = draw_data(draws)
    options |= {"matrix": draws.matrix(lengths), "shape": draws.shape(len(lengths))}
    options["fill"] = draws.pick([0, 1])
    x, exact = draws.array(shape, draws.pick(DTYPES)), point_reference.warp_points(shape, **options)
    assert_is_linear_map(draws, partial(pyinterp.warp, **options), x, exact)


@for_many_cases
def test_the_gradients_of_a_warp_by_a_matrix_and_a_displacement(draws):
    shape, lengths, options = draw_data(draws, channels=[1, 2, 3, 4, 17])
    rank, dtype = len(lengths), draws.pick(FLOATS)
    size = [min(n, round(300 ** (1 / rank))) for n in draws.shape(rank)]
    matrix = draws.laid_out(geometry.matrix(size, projective=draws.flag())(draws.rng))
    x, field = draws.array(shape, dtype), draws.array((*size, rank), draws.pick(FLOATS[1:]))
    exact = point_reference.warp_points(shape, matrix, displacement=field, **options)
    y, pullback = pyinterp.vjp(
        lambda x, m, d: pyinterp.warp(x, m, displacement=d, **options), x, matrix, field
    )
    # Positions are rounded in float64, which shows in float64 results once they are large.
    reach = max(1, np.abs(exact.positions).max() / 16) if dtype == "float64" else 1
    assert_matches(y, exact.forward(x), slack=reach)
    dy = draw_cotangent(draws, exact, dtype)
    _, dmatrix, dfield = pullback(dy)
    dcoords = exact.coords_gradient(x, dy)
    assert_is_slope(dfield, dcoords, exact, dtype, reach)
    reach *= np.abs(point_reference.matrix_gradient(matrix, np.ones(dcoords.shape))).max()
    assert_is_slope(dmatrix, point_reference.matrix_gradient(matrix, dcoords), exact, dtype, reach)


@for_many_cases
def test_affine_grid(draws):
    rank, batch, corners = draws.pick([1, 2, 2, 3, 4]), draws.pick(BATCHES), draws.flag()
    theta = draws.array((batch, rank, rank + 1), draws.pick(FLOATS))
    size = (batch, 1, *draws.shape(rank))
    grid, pullback = pyinterp.vjp(lambda theta: pyinterp.affine_grid(theta, size, corners), theta)
    assert_matches(grid, point_reference.affine_grid(theta, size, corners))
    dy, points = draws.array(grid.shape, theta.dtype.name), np.prod(size[2:])
    base = point_reference.affine_grid(np.eye(rank + 1)[None], size, corners).reshape(points, -1)
    exact = np.einsum("npi,pj->nij", dy.reshape(batch, points, rank).astype(float), base)
    assert_matches(*pullback(dy), exact, magnitude=points**0.5)


@for_many_cases
def test_grid_sample(draws):
    rank, corners, dtype = draws.pick([1, 2, 2, 2, 3]), draws.flag(), draws.pick(DTYPES)
    images, grids = draws.pick([(1, 1), (2, 2), (1, 3), (3, 1), (0, 0)])
    channels, lengths = draws.pick([1, 2, 3, 4, 17]), draws.shape(rank)
    x, points = draws.array((images, channels, *lengths), dtype), (grids, *draws.shape(rank))
    grid = geometry.grid(points, lengths, corners, draws.pick([0, 2, 30]))(draws.rng)
    grid = draws.laid_out(grid.astype(draws.pick(["float32", "float64"])))
    options = {
        "mode": draws.pick(["bilinear", "nearest", "bicubic"]),
        "padding_mode": draws.pick(point_reference.PADDING_MODES),
        "align_corners": corners,
    }
    exact = point_reference.grid_sample(x, grid, **options)
    # A float64 position is rounded in proportion to its size.
    assert_matches(pyinterp.grid_sample(x, grid, **options), exact, slack=8)
    if dtype not in dtypes.FLOATS:
        return
    dy = draws.array(exact.shape, dtype)
    dx, dgrid = pyinterp.vjp(partial(pyinterp.grid_sample, **options), x, grid)[1](dy)
    wanted = point_reference.grid_sample_gradients(x, grid, dy, **options)
    bound, _ = point_reference.grid_sample_gradients(x, grid, np.abs(dy), **options)
    assert_matches(dx, wanted[0], magnitude=np.abs(bound).max(initial=1), slack=8)
    magnitude = channels**0.5 * max(lengths) / 2
    assert_matches(dgrid, wanted[1], magnitude=magnitude, slack=8, computed_in=dtype)
