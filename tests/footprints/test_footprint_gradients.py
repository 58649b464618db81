"""Derivatives through a footprint, against differences of the reference."""

import numpy as np
import pytest
from support import footprint_reference as reference
from support.checks import (
    assert_is_derivative,
    assert_matches,
    assert_same_bits,
    central_difference,
)
from support.footprint_reference import BOUNDARIES, CASES, Operator, operator

import pyinterp
from pyinterp.ops.arrays import NoGradientError

pytestmark = pytest.mark.usefixtures("on_every_device")


def check_derivatives(rng, function, exact, arrays, step=1e-7):
    """Both modes along one direction. The step is small, so that few taps cross a knot."""
    directions = [rng.uniform(-1, 1, array.shape) for array in arrays]
    for direction in directions:
        if direction.ndim == 2 and len(direction) == direction.shape[1]:
            direction[-1] *= 0.05
    difference = central_difference(exact, arrays, directions, step)
    y, tangent = pyinterp.jvp(function, arrays, directions)
    assert_is_derivative(tangent / 10, difference / 10)
    cotangent = rng.uniform(-1, 1, y.shape).astype(y.dtype)
    gradients = pyinterp.vjp(function, *arrays)[1](cotangent)
    products = [np.vdot(g, d).real for g, d in zip(gradients, directions, strict=True)]
    assert_is_derivative(sum(products) / 100, np.vdot(cotangent, difference).real / 100)


def check_matrix(rng, x, matrix, target, mode="linear", boundary="fade"):
    rank = len(target)

    def function(matrix):
        options = {"mode": mode, "boundary": boundary, "axes": range(rank), "fill": [0.75, -1]}
        return pyinterp.warp(x, matrix, target, **options)

    def exact(matrix):
        footprints = reference.of_matrix(matrix, target, mode)
        return Operator(footprints, x.shape[:rank], target, mode, boundary)(x, [0.75, -1])

    check_derivatives(rng, function, exact, [np.array(matrix, float)])


@pytest.mark.parametrize("case", CASES)
def test_the_data_gets_the_transpose(isa, rng, case):
    source, target, matrix = CASES[case]
    x, y = rng.uniform(-1, 1, (*source, 5)), rng.uniform(-1, 1, (*target, 5))
    boundaries = BOUNDARIES if np.prod(source) < 550 else ["fade", "wrap"]
    settings = [{"mode": "cubic", "boundary": boundary} for boundary in boundaries]
    if len(source) == 2:
        settings += [{"mode": "area", "boundary": "cut"}, {"mode": "area", "conserve": True}]
    for options, dtype in zip(settings, ["float64", "float32"] * 5, strict=False):

        def function(x, options=options):
            return pyinterp.warp(x, matrix, target, axes=range(len(source)), fill=2, **options)

        (gradient,) = pyinterp.vjp(function, x.astype(dtype))[1](y.astype(dtype))
        assert_matches(gradient, operator(case, **options).transposed(y), slack=2)


@pytest.mark.parametrize("dtype", ["float64", "float16", "complex128", "int32"])
@pytest.mark.parametrize(
    ("mode", "conserve"), [("linear", False), ("spline3", False), ("area", False), ("area", True)]
)
def test_splat_is_the_adjoint(rng, mode, conserve, dtype):
    coords = reference.curved_grid()
    y = (rng.uniform(-99, 99, (7, 8)) * (1 + 0.5j if dtype == "complex128" else 1)).astype(dtype)
    footprints = reference.of_grid(coords, mode)
    for boundary in ("fade", "symmetric"):
        exact = Operator(footprints, (21, 23), (7, 8), mode, boundary, conserve).transposed(y)
        options = {"mode": mode, "boundary": boundary, "conserve": conserve, "antialias": True}
        assert_matches(pyinterp.splat(y, coords, (21, 23), **options), exact, slack=2)


@pytest.mark.parametrize("mode", ["cubic", "area"])
def test_a_splatted_nan_stays_within_its_footprint(rng, mode):
    coords, y = reference.curved_grid(), rng.random((7, 8))
    exact = Operator(reference.of_grid(coords, mode), (21, 23), (7, 8), mode)
    y[4, 3] = 0
    clean, reached = exact.transposed(y), exact.weights[4 * 8 + 3, :-1].reshape(21, 23) != 0
    y[4, 3] = np.nan
    x = pyinterp.splat(y, coords, (21, 23), mode=mode, antialias=True)
    np.testing.assert_array_equal(np.isnan(x), reached)
    assert_matches(
        pyinterp.splat(y, coords, (21, 23), mode=mode, antialias=True, nan="omit"), clean
    )


@pytest.mark.parametrize("case", CASES)
def test_the_matrix_moves_and_reshapes_the_footprint(rng, case):
    source, target, matrix = CASES[case]
    boundary = "reflect" if case == "stack" else "fade"  # Its ends lie on the knots of the fade.
    check_matrix(rng, rng.uniform(-1, 1, (*source, 2)), matrix, target, "cubic", boundary)


@pytest.mark.parametrize(
    ("mode", "boundary"),
    [
        ("linear", "cut"),
        ("linear", "renormalize"),
        ("lanczos3", "constant"),
        ("spline3", "fade"),
        ("bspline2", "wrap"),
        (("nearest", "cubic"), "edge"),
    ],
)
def test_the_matrix_under_other_filters(isa, rng, mode, boundary):
    source, _, matrix = CASES["projective"]
    check_matrix(rng, rng.uniform(-1, 1, (*source, 2)), matrix, (9, 3), mode, boundary)


@pytest.mark.parametrize(
    "matrix",
    [
        [[2, 0, 3], [0, 2, 4]],
        [[1.5, 0, 3], [0, 1.25, 4]],
        [[1.375, 0, 3], [0, 1.375, 4]],
        [[3, 0, 3], [0, 1, 4]],
        [[2, 2, 1], [1, 1, 4]],
        [[2, 0, 3], [0, 2, 4], [0, 0, 1]],
    ],
)
def test_equal_steps_and_exact_knots(rng, matrix):
    """The B-spline's slope is smooth there, so that a central difference is exact."""
    check_matrix(rng, rng.uniform(-1, 1, (21, 23, 2)), matrix, (4, 5), "bspline3")


@pytest.mark.parametrize("mode", ["linear", "lanczos2"])
def test_a_knot_has_the_slope_of_the_side_above(isa, rng, mode):
    x, matrix = rng.random((21, 23)), np.array([[2.0, 0, 3], [0, 3, 4]])
    up = np.array([[0, 0, 1.0], [0, 0, 0.5]])

    def exact(step):
        footprints = reference.of_matrix(matrix + step * up, (4, 5), mode)
        return Operator(footprints, x.shape, (4, 5), mode)(x)

    _, tangent = pyinterp.jvp(lambda m: pyinterp.warp(x, m, (4, 5), mode=mode), [matrix], [up])
    assert_is_derivative(tangent, (4 * exact(1e-5) - 3 * exact(0) - exact(2e-5)) / 2e-5)


@pytest.mark.parametrize("mode", ["linear", "spline2"])
def test_coords_move_their_own_and_their_neighbours_footprints(isa, rng, mode):
    def function(x, coords):
        return pyinterp.sample(x, coords, axes=(0, 1), mode=mode, antialias=True, fill=0.75)

    def exact(x, coords):
        return Operator(reference.of_grid(coords, mode), (21, 23), (5, 6), mode)(x, 0.75)

    arrays = [rng.uniform(-1, 1, (21, 23, 5)), reference.curved_grid((5, 6))]
    check_derivatives(rng, function, exact, arrays)


@pytest.mark.parametrize("case", ["several tiles", "volume"])
def test_coords_in_several_tiles_and_in_float32(isa, rng, case):
    source, target, matrix = CASES[case]
    coords = reference.mapped(matrix, reference.indices(target))[0].astype("float32")
    x, cotangent = rng.integers(0, 256, source, "uint8"), rng.uniform(-1, 1, target)

    def function(coords, dtype="float64"):
        return pyinterp.sample(x, coords, mode="bspline3", antialias=True, dtype=dtype) / 255

    check_derivatives(rng, function, function, [coords.astype(float)], 1e-6)
    (exact,) = pyinterp.vjp(function, coords.astype(float))[1](cotangent)
    _, pull_back = pyinterp.vjp(lambda c: function(c, "float32"), coords)
    assert_matches(pull_back(cotangent.astype("float32"))[0], exact)


def test_a_matrix_and_a_displacement_together(rng):
    source, target, matrix = CASES["projective"]
    x = rng.uniform(-1, 1, source)

    def function(matrix, displacement):
        return pyinterp.warp(x, matrix, displacement=displacement, mode="cubic")

    def exact(matrix, displacement):
        footprints = reference.of_matrix(matrix, target, "cubic", displacement)
        return Operator(footprints, source, target, "cubic")(x)

    check_derivatives(rng, function, exact, [np.array(matrix), rng.uniform(-1, 1, (*target, 2))])


@pytest.mark.parametrize("kind", ["omit", "alpha", "complex128"])
def test_the_data_and_the_matrix_through_a_stage(rng, kind):
    source, target, matrix = CASES["oblique"]
    x = rng.uniform(0.2, 1, (*source, 2))
    if kind == "omit":
        x[rng.random(x.shape) < 0.05] = np.nan
    if kind == "complex128":
        x = x + 1j * x[::-1]
    options = {"omit": {"nan": "omit"}, "alpha": {"alpha": -1}}.get(kind, {})

    def function(x, matrix):
        return pyinterp.warp(x, matrix, target, axes=(0, 1), boundary="reflect", **options)

    def exact(x, matrix):
        mean = Operator(reference.of_matrix(matrix, target), source, target, boundary="reflect")
        if kind == "alpha":
            return np.stack([mean(x.prod(-1)) / mean(x[..., 1]), mean(x[..., 1])], -1)
        return mean(x, **options)

    check_derivatives(rng, function, exact, [x, np.array(matrix)])


def test_the_gradients_of_splat(rng):
    coords, y, cotangent = reference.curved_grid(), rng.random((7, 8)), rng.random((21, 23))
    directions = [rng.uniform(-1, 1, array.shape) for array in (y, coords)]

    def exact(y, coords):
        weights = Operator(reference.of_grid(coords, "cubic"), (21, 23), (7, 8), "cubic")
        return np.vdot(weights.transposed(y), cotangent)

    def function(y, coords):
        return pyinterp.splat(y, coords, (21, 23), mode="cubic", antialias=True)

    gradients = pyinterp.vjp(function, y, coords)[1](cotangent)
    product = sum(map(np.vdot, gradients, directions))
    assert_is_derivative(product, central_difference(exact, [y, coords], directions, 1e-6))
    with pytest.raises(NoGradientError, match="splat has no forward mode"):
        pyinterp.jvp(lambda coords: function(y, coords), [coords], directions[1:])


def test_an_unused_output_hides_its_nans_from_the_matrix(rng):
    source, target, matrix = CASES["turned"]
    x, matrix = rng.random(source), np.array(matrix)
    spoilt = x.copy()
    spoilt[9, 9] = np.nan
    y, pull_back = pyinterp.vjp(lambda m: pyinterp.warp(spoilt, m, target), matrix)
    cotangent = np.where(np.isnan(y), 0, 1.0)
    _, clean = pyinterp.vjp(lambda m: pyinterp.warp(x, m, target), matrix)
    assert_matches(pull_back(cotangent)[0], clean(cotangent)[0])


def test_the_data_has_derivatives_of_any_order(rng):
    source, target, matrix = CASES["turned"]
    x, direction, exact = rng.random(source), rng.random(source), operator("turned")
    gradient = pyinterp.grad(lambda x: np.sum(pyinterp.warp(x, matrix, target) ** 3))
    _, product = pyinterp.jvp(gradient, [x], [direction])
    assert_matches(product, exact.transposed(6 * exact(x) * exact(direction)), slack=2)


def test_higher_derivatives_in_the_positions_are_errors(rng):
    source, target, matrix = CASES["turned"]
    x, matrix = rng.random(source), np.array(matrix)
    for_matrix = pyinterp.grad(lambda x, m: np.sum(pyinterp.warp(x, m, target) ** 2), 1)
    for argument in (0, 1):
        with pytest.raises(NoGradientError, match="pass antialias=False"):
            pyinterp.grad(lambda x, m: np.sum(for_matrix(x, m)), argument)(x, matrix)


@pytest.mark.parametrize("case", ["turned", "diagonal"])
def test_area_refuses_a_gradient_in_the_positions(rng, case):
    source, target, matrix = CASES[case]
    x = rng.random(source)
    with pytest.raises(NoGradientError, match="mode='linear' with antialias=True"):
        pyinterp.grad(lambda m: np.sum(pyinterp.warp(x, m, target, mode="area")))(np.array(matrix))
    with pytest.raises(NoGradientError, match="mode='linear' with antialias=True"):
        pyinterp.grad(lambda c: np.sum(pyinterp.sample(x, c, mode="area")))(reference.curved_grid())


@pytest.mark.cpu_only
@pytest.mark.parametrize("boundary", ["fade", "wrap"])
@pytest.mark.parametrize("kind", ["affine", "projective", "grid", "area"])
def test_the_same_bits_on_any_thread_count(rng, set_threads, kind, boundary):
    x = rng.uniform(-1, 1, (200, 180, 5 if boundary == "fade" else 1)).astype("float32")
    positions = np.array([[2.1, -0.6, 20], [0.5, 1.8, -9], [-0.002, 0.001, 1]])
    shape, options = (90, 100), {"axes": (0, 1), "boundary": boundary}
    if kind == "grid":
        positions = reference.mapped(positions, reference.indices(shape))[0].astype("float32")
    cotangent = rng.uniform(-1, 1, (*shape, x.shape[2])).astype("float32")

    def function(x, given):
        if kind == "grid":
            return pyinterp.sample(x, given, antialias=True, **options)
        if kind == "area":
            return pyinterp.warp(x, positions, shape, mode="area", conserve=True, **options)
        return pyinterp.warp(x, given[: 2 if kind == "affine" else 3], shape, **options)

    def results(threads):
        set_threads(threads)
        y, pull_back = pyinterp.vjp(function, x, positions)
        return y, *pull_back(cotangent)

    expected = results(1)
    for threads in (2, 5):
        for actual, one in zip(results(threads), expected, strict=True):
            assert_same_bits(actual, one)
