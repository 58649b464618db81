"""The suite's own checks reject results that are only slightly wrong."""

import numpy as np
import pytest
from support import layouts
from support.checks import (
    assert_is_derivative,
    assert_matches,
    assert_same_bits,
    central_difference,
)


@pytest.mark.parametrize(
    ("dtype", "error"),
    [("float16", 1e-3), ("float32", 2e-6), ("float64", 1e-13), ("uint8", 2), ("float32", np.nan)],
)
def test_one_slightly_wrong_value_is_rejected(dtype, error):
    exact = np.ones(50)
    actual = exact.astype(dtype)
    assert_matches(actual, exact)
    actual[17] += error
    with pytest.raises(AssertionError, match="1 of 50"):
        assert_matches(actual, exact)


def test_a_shape_that_merely_broadcasts_is_rejected():
    with pytest.raises(AssertionError, match="shape"):
        assert_matches(np.ones((1, 3)), np.ones((2, 3)))


def test_zeros_of_opposite_sign_are_different_bits():
    with pytest.raises(AssertionError, match="bits"):
        assert_same_bits(np.array([0.0]), np.array([-0.0]))


def test_a_derivative_wrong_by_one_part_in_a_million_is_rejected():
    x = np.linspace(0, 1, 5)
    difference = central_difference(np.sin, [x], [np.ones(5)])
    assert_is_derivative(np.cos(x), difference)
    with pytest.raises(AssertionError):
        assert_is_derivative(np.cos(x) * (1 + 1e-6), difference)


@pytest.mark.parametrize("layout", layouts.ALL)
def test_each_layout_keeps_the_values_and_differs_from_a_plain_array(layout, rng):
    x = rng.random((2, 3, 4, 5))
    stored = layout(x)
    np.testing.assert_array_equal(stored, x)
    assert not (stored.flags.carray and stored.dtype.isnative and type(stored) is np.ndarray)
