"""`centered=True` measures a matrix's indices from the centres of the two arrays."""

import numpy as np
import pytest

import pyinterp

IMAGE = np.random.default_rng(0).random((5, 8, 3))


@pytest.mark.parametrize("last_row", [[], [[0, 0, 1]]], ids=["affine", "projective"])
def test_a_centred_quarter_turn_is_rot90(last_row):
    matrix = [[0, 1, 0], [-1, 0, 0], *last_row]
    turned = pyinterp.warp(IMAGE, matrix, (8, 5), centered=True, axes=(0, 1))
    np.testing.assert_array_equal(turned, np.rot90(IMAGE))


def test_the_centred_identity_crops_the_middle():
    cropped = pyinterp.warp(IMAGE, shape=(4, 3), centered=True, axes=(1, 0))
    np.testing.assert_array_equal(cropped, IMAGE[1:4, 2:6])


def test_the_gradient_of_a_centred_matrix_weighs_by_centred_indices():
    def loss(matrix):
        return pyinterp.warp(np.arange(9.0), matrix, 5, centered=True) @ np.arange(5.0)

    np.testing.assert_allclose(pyinterp.grad(loss)(np.array([[0.9, 0.1]])), [[10, 10]])
