"""The checker that judges the rules rejects a gradient that is slightly wrong."""

import numpy as np
import pytest
from gradient_checker import check_forward, check_reverse, check_second_order

from pyinterp.autograd import apply_operation
from pyinterp.autograd.tensor import values_of

X = [np.array([0.7, -1.3, 2.1])]


def square_with(derivative):
    def backward(g, needed, saved):
        return (g * derivative(saved[0]),)

    return lambda x: apply_operation(np.square, backward, (x,), reads=([0],))


@pytest.mark.parametrize("check", [check_reverse, check_forward])
def test_the_checker_rejects_a_gradient_that_is_off_by_one_part_in_ten_thousand(check):
    check(square_with(lambda x: 2 * x), X)
    with pytest.raises(AssertionError):
        check(square_with(lambda x: 2.0002 * x), X)


def test_the_checker_rejects_a_missing_conjugate():
    with pytest.raises(AssertionError):
        check_reverse(square_with(lambda x: 2 * x), [X[0] + 1j])


def test_the_checker_rejects_a_right_gradient_whose_own_gradient_is_slightly_wrong():
    square = square_with(lambda x: 1.999 * x + 0.001 * values_of(x))
    check_reverse(square, X)
    with pytest.raises(AssertionError):
        check_second_order(square, X)
