"""Gradients, against central differences."""

import numpy as np
import pytest
from support.checks import assert_is_derivative, central_difference
from support.scipy_problems import MODES

import pyinterp
from pyinterp import ndimage

pytestmark = pytest.mark.usefixtures("on_every_device")

TURN = np.array([[0.93, 0.21], [-0.17, 1.06]])
OFFSET = np.array([0.313, -0.729])
POINTS = np.random.default_rng(1).uniform(-2, 8, (2, 4, 5))

# The function, the arguments that follow the input and are differentiated too, and the others.
CALLS = {
    "zoom": ("zoom", [], {"zoom": (1.7, 0.6)}),
    "fixed-shift": ("shift", [], {"shift": OFFSET}),
    "fixed-angle": ("rotate", [], {"angle": 23}),
    "reversal": ("affine_transform", [], {"matrix": [-0.8, 1.3], "offset": [4.1, -0.7]}),
    "shift": ("shift", [OFFSET], {}),
    "one-shift": ("shift", [np.array(0.37)], {}),
    "angle": ("rotate", [np.array(113.0)], {}),
    "matrix": ("affine_transform", [TURN, OFFSET], {}),
    "diagonal": ("affine_transform", [np.array([0.83, 1.19]), np.array(0.27)], {}),
    "zeros": ("affine_transform", [np.eye(2), OFFSET], {}),
    "offset-inside": ("affine_transform", [np.column_stack([TURN, OFFSET])], {}),
    "lower-rank": ("affine_transform", [TURN[:, :1], OFFSET], {"output_shape": (7,)}),
    "higher-rank": (
        "affine_transform",
        [np.hstack([TURN, TURN.T / 3]), OFFSET],
        {"output_shape": (3, 2, 2, 3)},
    ),
    "coordinates": ("map_coordinates", [POINTS], {}),
}


def check_gradients(rng, f, *arrays):
    y, pullback = pyinterp.vjp(f, *arrays)
    np.testing.assert_allclose(y, f(*arrays), atol=1e-12)
    dy = rng.standard_normal(y.shape)
    for index, gradient in enumerate(pullback(dy)):
        directions = [np.zeros_like(array) for array in arrays]
        directions[index] = rng.standard_normal(arrays[index].shape)
        difference = central_difference(f, arrays, directions, step=1e-6)
        assert_is_derivative(np.vdot(gradient, directions[index]), np.vdot(dy, difference))


@pytest.mark.parametrize("call", CALLS)
def test_gradients_match_differences(rng, call):
    name, geometry, options = CALLS[call]
    for k, mode in enumerate(MODES):
        order = (k + list(CALLS).index(call)) % 6
        settings = options | {"order": order, "mode": mode, "cval": 0.7}
        settings["prefilter"] = rng.random() < 0.75

        def f(*arrays, settings=settings):
            return getattr(ndimage, name)(*arrays, **settings)

        check_gradients(rng, f, rng.standard_normal((6, 7)), *geometry)


@pytest.mark.parametrize("mode", ["mirror", "reflect", "grid-wrap"])
@pytest.mark.parametrize("name", ["spline_filter", "spline_filter1d"])
def test_coefficients_have_gradients(rng, name, mode):
    check_gradients(rng, lambda x: getattr(ndimage, name)(x, 4, mode=mode), rng.random((3, 8)))


@pytest.mark.parametrize("prefilter", [True, False])
def test_there_is_a_slope_where_nothing_has_moved_yet(rng, prefilter):
    x, options = rng.standard_normal((5, 6, 2)), {"mode": "mirror", "prefilter": prefilter}
    check_gradients(rng, lambda by: ndimage.shift(x, by, **options), np.zeros(3))
    check_gradients(rng, lambda a: ndimage.rotate(x, a, reshape=False, **options), np.zeros(()))


def test_shifts_may_be_a_list_of_tensors_and_numbers(rng):
    x = rng.standard_normal((5, 6))
    check_gradients(rng, lambda by: ndimage.shift(x, [0.25, by], mode="nearest"), np.array(0.4))


def test_a_homogeneous_matrix_has_no_gradient_in_its_last_row(rng):
    x, top = rng.standard_normal((5, 6)), np.column_stack([TURN, OFFSET])
    gradient = pyinterp.grad(lambda matrix: ndimage.affine_transform(x, matrix).sum())
    expected = np.vstack([gradient(top), [0, 0, 0]])
    np.testing.assert_array_equal(gradient(np.vstack([top, [0, 0, 1]])), expected)


def test_second_derivatives_match_differences(rng):
    def loss(x, angle):
        return (ndimage.rotate(x, angle, reshape=False, order=4, mode="reflect") ** 2).sum()

    check_gradients(rng, pyinterp.grad(loss, 1), rng.standard_normal((5, 6)), np.array(17.0))


def test_integer_data_gives_the_positions_a_gradient(rng):
    x = rng.integers(0, 9, (6, 7), np.uint8)
    check_gradients(rng, lambda points: ndimage.map_coordinates(x, points, float), POINTS)


def test_an_empty_result_has_a_gradient_of_zeros():
    gradient = pyinterp.grad(lambda x: ndimage.zoom(x, (0, 2)).sum())(np.ones((2, 3)))
    np.testing.assert_array_equal(gradient, np.zeros((2, 3)))


@pytest.mark.cpu_only
def test_coordinates_and_a_matrix_may_be_lists_that_hold_tensors(rng):
    x, (i, j) = rng.standard_normal((5, 6)), np.indices((3, 4))
    check_gradients(rng, lambda by: ndimage.map_coordinates(x, [i + by, j + 0.5]), np.array(0.4))
    check_gradients(
        rng, lambda a: ndimage.affine_transform(x, [[a, 0.1], [0, 0.7]], 0.3), np.array(0.6)
    )
