"""Backward finds the ties that forward saw, in whatever precision that compared."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pyinterp.autograd import grad


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: np.clip(x, 0.1, 0.3), [1, 1]),
        (lambda x: np.clip(x, 0.1, None), [1, 1]),
        (lambda x: np.clip(x, None, 0.3), [1, 1]),
        (lambda x: np.maximum(x, 0.1), [0.5, 1]),
        (lambda x: np.maximum(0.3, x), [0, 0.5]),
        (lambda x: np.minimum(x, 0.3), [1, 0.5]),
        (lambda x: np.minimum(0.1, x), [0.5, 0]),
    ],
)
def test_a_python_number_ties_with_its_rounded_value(f, expected, dtype):
    assert_array_equal(grad(lambda x: f(x).sum())(np.array([0.1, 0.3], dtype)), expected)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_a_wider_operand_makes_the_whole_comparison_wider(dtype):
    x = np.array([0.1, 0.3], dtype)
    gradient = grad(lambda x: np.clip(x, np.zeros(2), 0.3).sum())(x)
    assert_array_equal(gradient, [1, 0])  # Both dtypes round 0.3 up.


@pytest.mark.parametrize("f", [lambda x: np.clip(x, 0.1, 0.3), lambda x: np.maximum(x, 0.3)])
def test_bfloat16_has_a_gradient_where_it_came_through(f):
    x = np.array([0.1, 0.3], pytest.importorskip("ml_dtypes").bfloat16)
    assert_array_equal(grad(lambda x: f(x).sum())(x) != 0, f(x) == x)
