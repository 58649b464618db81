"""Seeded random sampling problems against the reference, forward and backward."""

import math

import numpy as np
import pytest
from support import dtypes, geometry, layouts, point_reference, reference
from support.checks import assert_matches
from support.draws import pick

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")

# Bounds points times elements, which is what the reference costs.
MOST_WORK = 4_000_000
CHANNELS = [1, 2, 3, 3, 4, 5, 8, 17, 64]
RANKS = [1, 2, 2, 2, 2, 3, 3, 3, 4, 5]
LENGTH_RANGES = [(1, 4), (2, 8), (4, 16), (12, 48)]
POINT_COUNTS = [1, 7, 60, 511, 512, 513, 1100, 1700]
MODES = [*point_reference.MODES, "nearest", "linear", "linear", "linear", "cubic", "cubic"]
MODES += reference.BSPLINES
DTYPES = ["uint8", "uint8", "uint16", "int16", "float16", *["float32"] * 4, "float64", "float64"]
LAYOUTS = [*[np.copy] * 8, layouts.fortran, layouts.cropped, layouts.reversed_all]


def factors(rng, count, rank):
    """A shape of about `count` elements, which is longest along its last axis more often."""
    shares = rng.dirichlet([2] * (rank - 1) + [4])
    return tuple(max(1, round(count**share)) for share in shares)


def draw_geometry(rng):
    """The shape of the data, its sampled axes, and about how many points to take."""
    rank, count = pick(rng, RANKS), pick(rng, POINT_COUNTS)
    channels, kind = pick(rng, CHANNELS), pick(rng, ["planar", "interleaved", "scattered"])
    batch = pick(rng, [[], [], [2]])
    lengths = [int(rng.integers(*pick(rng, LENGTH_RANGES))) for _ in range(rank)]
    while count * channels * math.prod([*batch, *(n + 1 for n in lengths)]) > MOST_WORK:
        if max(lengths) > 3:
            lengths[np.argmax(lengths)] = max(lengths) * 2 // 3
        else:
            count //= 2
    if kind == "planar":
        return (*batch, channels, *lengths), list(range(-rank, 0)), count
    if kind == "interleaved":
        return (*batch, *lengths, channels), list(range(-rank - 1, -1)), count
    shape = rng.permutation([*lengths, *batch, channels]).tolist()
    axes = []
    for n in lengths:
        axes.append(next(a for a, length in enumerate(shape) if length == n and a not in axes))
    return tuple(shape), axes, count


def draw_options(rng, axes):
    boundaries = [pick(rng, [*reference.BOUNDARIES, "constant", "fade"]) for _ in axes]
    usable = [mode for mode in MODES if (mode, len(axes)) != ("lanczos5", 5)]
    modes = [pick(rng, usable) for _ in axes]
    return {
        "axes": axes,
        "mode": pick(rng, [modes[0], modes[0], modes]),
        "boundary": pick(rng, [boundaries[0], boundaries[0], boundaries]),
        "cubic_a": pick(rng, [-0.5, -0.75, -1.0, -0.3]),
    }


def draw_coords(rng, points, lengths):
    """Well inside, across the edges, periods away, along a line, or on the kinks and ties."""
    n, shape = np.array(lengths), (*points, len(lengths))
    kind = pick(rng, ["inside", "across", "across", "far", "line", "halves"])
    margin = {"inside": -np.minimum(2, (n - 1) / 3), "far": 3 * n}.get(kind, 2)
    share = rng.random(shape)
    if kind == "line":
        share = np.linspace(0.01, 0.99, share.size).reshape(shape) + share / 100
    coords = share * (n - 1 + 2 * margin) - margin
    if kind == "halves":
        coords = np.where(rng.random(shape) < 0.7, np.round(2 * coords) / 2, coords)
    return coords.astype(pick(rng, ["float32", "float64"]))


def draw_matrix(rng, shape, lengths):
    """One that maps the output onto about the input, or a signed permutation that is exact."""
    d, out, n = len(shape), np.array(shape), np.array(lengths)
    matrix = np.eye(d + 1)
    kind = pick(rng, ["affine", "affine", "projective", "projective", "exact"])
    if kind == "exact":
        linear = np.diag(rng.choice([1, 1, -1, 0.5, 2], d))[rng.permutation(d)]
        matrix[:d, d] = np.round(n - linear @ out) / 2
    else:
        turn = pick(rng, [np.eye(d) + rng.normal(0, 0.05, (d, d)), rng.normal(0, 0.7, (d, d))])
        linear = pick(rng, [0.5, 1, 1.5]) * n[:, None] * turn / out
        matrix[:d, d] = (n - 1 - linear @ (out - 1)) / 2 + rng.uniform(-0.5, 0.5, d)
    matrix[:d, :d] = linear
    if kind == "projective":
        matrix[d, :d] = rng.uniform(-0.4, 0.4, d) / out / d
        matrix *= pick(rng, [1, -1, 2.5])
    rows = d + (kind == "projective" or rng.random() < 0.2)
    return matrix[:rows].astype(pick(rng, ["float32", "float64", "float64"]))


def draw_cotangent(rng, points, dtype):
    """Random, but 0 where `renormalize` has so little weight left that a slope loses digits."""
    rows = dtypes.random_array(rng, (points.count, points.channels), dtype)
    for positions, n, boundary in zip(
        points.positions.T, points.lengths, points.boundaries, strict=True
    ):
        if boundary == "renormalize":
            beyond = np.maximum(-positions, positions - (n - 1))
            rows[(beyond > 0.8) & (beyond < 1)] = 0
    return points.from_rows(rows)


def assert_gradient(actual, exact, source, dtype, magnitude, slack=1):
    assert actual.dtype == source.dtype
    assert_matches(actual, exact, magnitude=magnitude, slack=slack, computed_in=dtype)


def summed_magnitude(points, dy):
    """The terms of a long sum cancel, but their rounding errors do not."""
    return max(1, np.abs(points.transpose(np.abs(reference.widen(dy)))).max())


@pytest.mark.parametrize("seed", range(120))
def test_a_random_sample_agrees_with_the_reference(seed, isa):
    rng = np.random.default_rng([0, seed])
    shape, axes, count = draw_geometry(rng)
    dtype, layout = pick(rng, DTYPES), pick(rng, LAYOUTS)
    options = draw_options(rng, axes) | {"fill": pick(rng, [0, 1, 0.25])}
    x = layout(dtypes.random_array(rng, shape, dtype))
    point_shape = factors(rng, count, pick(rng, [1, 1, 2, 3]))
    coords = pick(rng, LAYOUTS)(draw_coords(rng, point_shape, [shape[axis] for axis in axes]))
    print(shape, dtype, layout.__name__, coords.shape, coords.dtype, options)
    exact = point_reference.Points(shape, coords, **options)
    assert_matches(pyinterp.sample(x, coords, **options), exact.forward(x))
    if dtypes.is_integer(dtype):
        return
    _, pullback = pyinterp.vjp(lambda *arrays: pyinterp.sample(*arrays, **options), x, coords)
    dy = layout(draw_cotangent(rng, exact, dtype))
    dx, dcoords = pullback(dy)
    assert_gradient(dx, exact.transpose(dy), x, dtype, summed_magnitude(exact, dy))
    assert_gradient(dcoords, exact.coords_gradient(x, dy), coords, dtype, exact.channels**0.5, 2)


@pytest.mark.parametrize("seed", range(50))
def test_a_random_splat_agrees_with_the_reference(seed, isa):
    rng = np.random.default_rng([1, seed])
    shape, axes, count = draw_geometry(rng)
    dtype, layout, options = pick(rng, DTYPES), pick(rng, LAYOUTS), draw_options(rng, axes)
    point_shape = factors(rng, count, pick(rng, [1, 1, 2, 3]))
    coords = draw_coords(rng, point_shape, [shape[axis] for axis in axes])
    print(shape, dtype, layout.__name__, coords.shape, coords.dtype, options)
    exact = point_reference.Points(shape, coords, **options)
    values = layout(draw_cotangent(rng, exact, dtype))
    y = pyinterp.splat(values, coords, shape, **options)
    assert y.dtype == dtype
    assert_matches(y, exact.transpose(values), magnitude=summed_magnitude(exact, values))
    if dtypes.is_integer(dtype):
        return
    _, pullback = pyinterp.vjp(lambda *a: pyinterp.splat(*a, shape, **options), values, coords)
    dy = layout(dtypes.random_array(rng, shape, dtype))
    dvalues, dcoords = pullback(dy)
    assert_gradient(dvalues, exact.forward(dy), values, dtype, 1)
    wanted = exact.coords_gradient(dy, values)
    assert_gradient(dcoords, wanted, coords, dtype, exact.channels**0.5, 2)


@pytest.mark.parametrize("seed", range(120))
def test_a_random_warp_agrees_with_the_reference(seed, isa):
    rng = np.random.default_rng([2, seed])
    shape, axes, count = draw_geometry(rng)
    dtype, layout = pick(rng, DTYPES), pick(rng, LAYOUTS)
    options = draw_options(rng, axes) | {"fill": pick(rng, [0, 1, 0.25])}
    options["antialias"] = False
    options["shape"] = size = factors(rng, count, len(axes))
    x = layout(dtypes.random_array(rng, shape, dtype))
    field = rng.normal(0, 1.5, (*size, len(axes))).astype(pick(rng, ["float32", "float64"]))
    motions = {
        "matrix": draw_matrix(rng, size, [shape[axis] for axis in axes]),
        "displacement": pick(rng, LAYOUTS)(field),
    }
    names = pick(rng, [["matrix"], ["matrix"], ["displacement"], ["matrix", "displacement"]])
    motions = {name: motions[name] for name in names}
    print(shape, dtype, layout.__name__, options, names, motions.get("matrix"))

    def warp(x, *arrays):
        return pyinterp.warp(x, **dict(zip(names, arrays, strict=True)), **options)

    exact = point_reference.warp_points(shape, **motions, **options)
    # Positions are rounded in float64, which shows in float64 results once they are large.
    slack = max(1, np.abs(exact.positions).max() / 16) if dtype == "float64" else 1
    assert_matches(warp(x, *motions.values()), exact.forward(x), slack=slack)
    if dtypes.is_integer(dtype):
        return
    _, pullback = pyinterp.vjp(warp, x, *motions.values())
    dy = layout(draw_cotangent(rng, exact, dtype))
    dx, *gradients = pullback(dy)
    assert_gradient(dx, exact.transpose(dy), x, dtype, summed_magnitude(exact, dy), slack)
    dcoords = exact.coords_gradient(x, dy)
    for (name, motion), gradient in zip(motions.items(), gradients, strict=True):
        wanted, magnitude = dcoords, exact.channels**0.5
        if name == "matrix":
            wanted = point_reference.matrix_gradient(motion, dcoords)
            noise = point_reference.matrix_gradient(motion, np.ones(dcoords.shape))
            magnitude *= np.abs(noise).max() / exact.count**0.5
        assert_gradient(gradient, wanted, motion, dtype, magnitude, 2 * slack)


@pytest.mark.parametrize("seed", range(50))
def test_a_random_grid_sample_agrees_with_the_reference(seed, isa):
    rng = np.random.default_rng([3, seed])
    shape, axes, count = draw_geometry(rng)
    lengths = [shape[axis] for axis in axes]
    channels = math.prod(shape) // math.prod(lengths)
    images, grids = pick(rng, [(1, 1), (1, 1), (2, 2), (1, 3), (3, 1)])
    dtype, layout = pick(rng, DTYPES), pick(rng, [*LAYOUTS, *[layouts.channels_last] * 6])
    corners = pick(rng, [False, True])
    options = {
        "mode": pick(rng, ["nearest", "bilinear", "linear", "bicubic", "cubic"]),
        "padding_mode": pick(rng, point_reference.PADDING_MODES),
        "align_corners": corners,
    }
    x = layout(dtypes.random_array(rng, (images, channels, *lengths), dtype))
    point_shape = (grids, *factors(rng, count, len(axes)))
    grid = geometry.grid(point_shape, lengths, corners, pick(rng, [0, 2, 30]))(rng)
    grid = pick(rng, LAYOUTS)(grid.astype(pick(rng, ["float32", "float64"])))
    print(x.shape, dtype, layout.__name__, grid.shape, grid.dtype, options)
    exact = point_reference.grid_sample(x, grid, **options)
    assert_matches(pyinterp.grid_sample(x, grid, **options), exact, slack=2)
    if dtypes.is_integer(dtype):
        return
    _, pullback = pyinterp.vjp(lambda *arrays: pyinterp.grid_sample(*arrays, **options), x, grid)
    dy = layout(dtypes.random_array(rng, exact.shape, dtype))
    dx, dgrid = pullback(dy)
    wanted = point_reference.grid_sample_gradients(x, grid, dy, **options)
    bound, _ = point_reference.grid_sample_gradients(x, grid, np.abs(dy), **options)
    assert_gradient(dx, wanted[0], x, dtype, max(1, np.abs(bound).max()), 2)
    assert_gradient(dgrid, wanted[1], grid, dtype, channels**0.5 * max(lengths) / 2, 2)
