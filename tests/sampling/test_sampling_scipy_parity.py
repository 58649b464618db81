"""`sample` and `warp`, and the reference that judges them, against SciPy and the definitions."""

from fractions import Fraction

import numpy as np
import pytest
from support import geometry, point_reference, reference
from support.checks import assert_is_derivative, assert_matches, central_difference
from support.dtypes import random_array

import pyinterp

ndimage = pytest.importorskip("scipy.ndimage", reason="parity with SciPy needs SciPy")

SCIPY_MODES = {
    "constant": "grid-constant",
    "edge": "nearest",
    "reflect": "mirror",
    "symmetric": "reflect",
    "wrap": "grid-wrap",
}

for_both = pytest.mark.parametrize(
    "library", [point_reference, pyinterp], ids=["reference", "ours"]
)
for_each_order = pytest.mark.parametrize(("order", "mode"), [(0, "nearest"), (1, "linear")])


@for_both
@for_each_order
@pytest.mark.parametrize("boundary", SCIPY_MODES)
@pytest.mark.parametrize("shape", [(9,), (6, 7), (4, 2, 5), (3, 4, 2, 3)], ids=str)
def test_sample_is_map_coordinates(library, shape, boundary, order, mode, rng):
    x, coords = random_array(rng, shape), geometry.coords((300,), shape, 5)(rng)
    expected = ndimage.map_coordinates(x, coords.T, None, order, SCIPY_MODES[boundary], 0.5)
    assert_matches(library.sample(x, coords, mode=mode, boundary=boundary, fill=0.5), expected)


@for_both
@for_each_order
@pytest.mark.parametrize("boundary", SCIPY_MODES)
@pytest.mark.parametrize("shape", [(12, 9), (4, 7, 5)], ids=str)
def test_warp_is_affine_transform(library, shape, boundary, order, mode, rng):
    x, matrix = random_array(rng, shape[::-1]), geometry.matrix(shape)(rng)
    expected = ndimage.affine_transform(
        x, matrix, output_shape=shape, order=order, mode=SCIPY_MODES[boundary]
    )
    y = library.warp(x, matrix, shape, mode=mode, boundary=boundary, antialias=False)
    assert_matches(y, expected)


@pytest.mark.parametrize("mode", [*point_reference.MODES, *reference.BSPLINES])
@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
def test_the_point_reference_has_the_weights_of_the_exact_separable_one(boundary, mode):
    for n in (1, 2, 7):
        axis = reference.Axis(n, 8 * n + 7, Fraction(-7, 8), Fraction(1, 8), mode, False, boundary)
        positions = np.array([float(axis.position(i)) for i in range(axis.m)])
        weights = point_reference.axis_weights(positions, n, mode, boundary, axis.cubic_a)
        assert_matches(weights, reference.matrix(axis))


@pytest.mark.parametrize("mode", [*point_reference.MODES, *reference.BSPLINES])
@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
def test_the_references_gradients_are_differences_of_its_values(boundary, mode, rng):
    x, dy = random_array(rng, (6, 2, 7)), random_array(rng, (8, 2, 5))
    matrix = geometry.matrix((5, 8), projective=True)(rng)
    options = {"shape": (5, 8), "axes": (2, 0), "mode": mode, "boundary": boundary, "fill": 0.5}
    dcoords = point_reference.warp_points(x.shape, matrix, **options).coords_gradient(x, dy)
    direction = random_array(rng, matrix.shape) / 100
    difference = central_difference(
        lambda matrix: np.vdot(point_reference.warp(x, matrix, **options), dy),
        [matrix],
        [direction],
    )
    gradient = point_reference.matrix_gradient(matrix, dcoords)
    assert_is_derivative(np.vdot(gradient, direction), difference)
