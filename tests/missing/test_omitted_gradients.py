"""Gradients under nan="omit": zero at a hole, and never NaN because of one."""

import numpy as np
import pytest
from support import devices, dtypes, geometry, point_reference
from support.checks import (
    assert_is_derivative,
    assert_matches,
    assert_matches_with_nans,
    central_difference,
)
from support.missing_problems import ALL, TURN, for_each
from support.missing_reference import Weights, with_holes

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")


@for_each(ALL)
@pytest.mark.parametrize("fill", [0.75, np.nan])
def test_the_datas_gradient_is_zero_at_holes_and_ignores_missing_outputs(problem, fill, rng):
    for dtype in devices.usable(["float16", "float32", "float64", "complex128"]):
        x = with_holes(rng, problem.shape, dtype)
        y, pullback = pyinterp.vjp(lambda x: problem(x, nan="omit", fill=fill), x)
        assert_matches_with_nans(y, problem.weights.omitting(x, fill))
        dy = dtypes.random_array(rng, y.shape, dtype)
        dy[np.isnan(y)] = np.nan
        (dx,) = pullback(dy)
        assert y.dtype == dx.dtype == dtype
        assert_matches(dx, problem.weights.data_gradient(x, dy, fill))
        assert not dx[np.isnan(x)].any()


def masked_loss(y):
    return np.sin(np.where(np.isnan(y), 0, y)).sum()


@pytest.mark.parametrize(
    ("operation", "name", "draw", "mode"),
    [
        ("sample", "coords", geometry.coords((30,), (4, 5), margin=1), "linear"),
        ("sample", "coords", geometry.coords((30,), (4, 5), margin=1), "spline3"),
        ("warp", "matrix", geometry.fixed(*TURN), "cubic"),
        ("warp", "displacement", geometry.displacement((4, 5), reach=1), "lanczos2"),
    ],
    ids=["coords", "spline", "matrix", "displacement"],
)
@pytest.mark.parametrize("fill", [0.75, np.nan])
def test_positions_have_first_and_second_derivatives(operation, name, draw, mode, fill, rng):
    x, positions = with_holes(rng, (4, 5)), draw(rng)
    directions = [dtypes.random_array(rng, array.shape) / 4 for array in (x, positions)]

    def call(module, x, positions, **options):
        return getattr(module, operation)(x, **{name: positions}, mode=mode, **options)

    def loss(x, positions):
        return masked_loss(call(pyinterp, x, positions, fill=fill, nan="omit"))

    def exact_loss(positions):
        weights = Weights(lambda x, fill: call(point_reference, x, positions, fill=fill), x.shape)
        return masked_loss(weights.omitting(x, fill))

    def slope(*point):
        gradients = pyinterp.grad(loss, (0, 1))(*point)
        return sum((g * d).sum() for g, d in zip(gradients, directions, strict=True))

    gradient = pyinterp.grad(loss, 1)(x, positions)
    difference = central_difference(exact_loss, [positions], directions[1:])
    assert_is_derivative(np.vdot(gradient, directions[1]), difference)
    _, curvature = pyinterp.jvp(slope, [x, positions], directions)
    assert_is_derivative(curvature, central_difference(slope, [x, positions], directions))


def test_a_nan_position_adds_nothing_to_any_gradient():
    x, coords = np.array([1.0, 3.0, np.nan]), np.array([[0.25], [np.nan], [1.25], [1.75]])
    _, pullback = pyinterp.vjp(lambda *a: pyinterp.sample(*a, nan="omit"), x, coords)
    dx, dcoords = pullback(np.ones(4))
    assert_matches(dx, [0.75, 1.25, 0])
    assert_matches(dcoords, [[2], [0], [0], [0]])
