"""Sampling at drawn positions, near and absurdly far, against the reference."""

import numpy as np
from support import dtypes, point_reference, reference
from support.checks import assert_matches
from support.strategies import (
    DTYPES,
    FLOATS,
    assert_is_linear_map,
    batches,
    channels,
    for_many_cases,
)

import pyinterp

FAR = [-1e30, -(2.0**40), -(2.0**31), 2.0**24, 2.0**31, 2.0**32, 2.0**63, 1e30]


def draw_data(draws):
    """The shape of the data, the lengths of its sampled axes, and how to sample it."""
    rank, carried = draws.pick([1, 2, 2, 2, 3, 3, 4]), draws.draw(channels)
    lengths, is_planar = draws.shape(rank), draws.pick([True, False])
    options = {
        "axes": [axis + is_planar for axis in range(rank)],
        "mode": draws.pick(["nearest", "linear", "linear", "cubic", "lanczos2"]),
        "boundary": draws.pick(reference.PADDINGS),
    }
    return (carried, *lengths) if is_planar else (*lengths, carried), lengths, options


def draw_coords(draws, lengths, oddities):
    """In sixteenths, which makes ties and whole positions common."""
    shape = (draws.pick([0, 1, 7, 16, 17, 70, 530]), len(lengths))
    margin = draws.pick([0, 0, 3, 200])
    last = np.array(lengths) - 1 + margin
    coords = draws.rng.integers(-16 * margin, 16 * last, shape, endpoint=True) / 16
    is_odd = draws.rng.random(shape) < draws.pick([0, 0, 0.02, 0.5])
    coords = np.where(is_odd, draws.rng.choice(oddities, shape), coords)
    return draws.laid_out(coords.astype(draws.pick(["float32", "float64"])))


@for_many_cases
def test_sample(draws):
    shape, lengths, options = draw_data(draws)
    options["fill"] = draws.pick([0, 1])
    x, coords = draws.array(shape, draws.pick(DTYPES)), draw_coords(draws, lengths, FAR)
    exact = point_reference.Points(shape, coords, **options)

    def sample(x):
        return pyinterp.sample(x, coords, **options)

    assert_is_linear_map(draws, sample, x, exact.forward, exact.transpose)


@for_many_cases
def test_sample_at_non_finite_positions(draws):
    shape, lengths, options = draw_data(draws)
    x = draws.array(shape, draws.pick(FLOATS))
    coords = draw_coords(draws, lengths, [np.nan, np.inf, -np.inf])
    y, exact = pyinterp.sample(x, coords, **options), point_reference.sample(x, coords, **options)
    np.testing.assert_array_equal(np.isnan(y), np.isnan(exact))
    assert_matches(np.nan_to_num(y), np.nan_to_num(exact))


@for_many_cases
def test_splat(draws):
    shape, lengths, options = draw_data(draws)
    coords = draw_coords(draws, lengths, FAR)
    exact = point_reference.Points(shape, coords, **options)
    values = draws.array(exact.forward(np.zeros(shape)).shape, draws.pick(FLOATS))
    magnitude = max(1, np.abs(exact.transpose(np.abs(values))).max(initial=0))
    y = pyinterp.splat(values, coords, shape, **options)
    assert_matches(y, exact.transpose(values), magnitude=magnitude)


@for_many_cases
def test_warp(draws):
    shape, lengths, options = draw_data(draws)
    rank = len(lengths)
    options |= {"shape": draws.shape(rank), "fill": draws.pick([0, 1])}
    matrix = draws.rng.integers(-24, 25, (rank, rank + 1)) / 16 * draws.pick([1, 1, 1, 0, 2**30])
    matrix[:, -1] += np.array(lengths) // 2
    x = draws.array(shape, draws.pick(DTYPES))
    exact = point_reference.warp_points(shape, matrix, **options)

    def warp(x):
        return pyinterp.warp(x, matrix, **options)

    assert_is_linear_map(draws, warp, x, exact.forward, exact.transpose)


@for_many_cases
def test_grid_sample_on_an_affine_grid(draws):
    rank, batch, corners = draws.pick([2, 2, 3]), draws.draw(batches), draws.pick([False, True])
    carried = (batch, draws.pick([1, 2, 3, 4, 17]))
    x = draws.array((*carried, *draws.shape(rank)), draws.pick(dtypes.COMMON))
    theta, size = draws.array((batch, rank, rank + 1), "float64"), (*carried, *draws.shape(rank))
    grid = pyinterp.affine_grid(theta, size, corners)
    assert_matches(grid, point_reference.affine_grid(theta, size, corners))
    grid = draws.laid_out(grid.astype(draws.pick(["float32", "float64"])))
    options = (draws.pick(["bilinear", "bicubic"]), draws.pick(point_reference.PADDING_MODES))
    exact = point_reference.grid_sample(x, grid, *options, corners)
    # A float64 position is rounded in proportion to its size.
    assert_matches(pyinterp.grid_sample(x, grid, *options, corners), exact, slack=8)
