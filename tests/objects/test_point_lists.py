"""Positions in the forms that users write them."""

import importlib

import numpy as np
import pytest

import pyinterp


@pytest.fixture(params=["plain", "dask", "torch", "jax"])
def sample(request):
    if request.param == "plain":
        return pyinterp.sample
    framework = pytest.importorskip(request.param)
    function = importlib.import_module(f"pyinterp.{request.param}").sample
    as_own = framework.tensor if request.param == "torch" else np.asarray
    return lambda x, coords, **options: np.asarray(function(as_own(x), coords, **options))


Z = np.arange(12, dtype=np.float32).reshape(3, 4)
ROWS, COLS = np.array([0.0, 1.0]), np.array([2.0, 3.0])


@pytest.mark.parametrize("coords", [(ROWS, COLS), [ROWS, COLS], ([0, 1], [2, 3])], ids=str)
def test_two_arrays_of_two_points_are_ambiguous(sample, coords):
    with pytest.raises(ValueError, match=r"ambiguous.*np\.stack\(coords, -1\)"):
        sample(Z, coords)


def test_splat_and_a_displacement_refuse_them_too():
    with pytest.raises(ValueError, match="ambiguous"):
        pyinterp.splat([1.0, 2.0], (ROWS, COLS), (3, 4))
    with pytest.raises(ValueError, match="ambiguous"):
        pyinterp.warp(Z, displacement=(np.zeros((3, 2)), np.zeros((3, 2))))


def test_nested_lists_and_tuples_of_numbers_are_points(sample):
    assert sample(Z, [[0, 2], [1, 3]]).tolist() == sample(Z, ((0, 2), (1, 3))).tolist() == [2, 7]


def test_for_one_axis_a_bare_vector_holds_positions(sample):
    assert sample(Z[0], [0.5, 2.0]).tolist() == [0.5, 2]
    assert sample(Z, np.array([0.5, 2.0]), axes=1).tolist() == [[0.5, 2], [4.5, 6], [8.5, 10]]


def test_a_bare_vector_has_a_gradient_of_its_shape_and_a_transpose():
    gradient = pyinterp.grad(lambda c: pyinterp.sample([0.0, 3, 4], c).sum())([0.5, 1.5])
    assert gradient.tolist() == [3, 1]
    assert pyinterp.splat([4.0], [0.25], 2).tolist() == [3, 1]
