"""`grad`, `value_and_grad`, `vjp` and `jvp`, alone and nested."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyinterp.autograd import grad, jvp, value_and_grad, vjp


def derivative_by_jvp(f):
    return lambda x: jvp(f, (x,), (1.0,))[1]


def derivative_by_vjp(f):
    return lambda x: vjp(f, x)[1](1.0)[0]


MODES = [grad, derivative_by_jvp, derivative_by_vjp]


def test_argnums_chooses_arguments_and_the_rest_pass_through():
    def f(a, label, b, *, scale):
        assert label == "text"
        return scale * a * b**2

    assert grad(f)(2.0, "text", 3.0, scale=10) == 90
    assert grad(f, -1)(2, "text", 3.0, scale=10) == 120
    assert grad(f, (2, 0))(2.0, "text", 3.0, scale=10) == (120, 90)
    assert value_and_grad(f, (0,))(2.0, "text", 3.0, scale=10) == (180, (90,))


def test_one_array_passed_twice_gets_two_gradients():
    x = np.array(3.0)
    assert grad(lambda a, b: a * b**2, (0, 1))(x, x) == (9, 18)


def test_value_and_grad_fits_scipy_minimize():
    optimize = pytest.importorskip("scipy.optimize")

    def rosenbrock(x, stiffness):
        return np.sum(stiffness * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    for method in ("L-BFGS-B", "BFGS"):
        f = value_and_grad(rosenbrock)
        result = optimize.minimize(f, np.zeros(4), args=(10,), jac=True, method=method)
        assert_allclose(result.x, 1, atol=1e-3)


def test_arrays_in_give_arrays_out():
    x = np.ones(2, np.float32)
    value, gradient = value_and_grad(np.sum)(x)
    y, pullback = vjp(np.exp, x)
    assert type(value) is np.float32
    assert {type(a) for a in (gradient, y, *pullback(x), *jvp(np.exp, [x], [x]))} == {np.ndarray}


@pytest.mark.parametrize("derivative", MODES)
@pytest.mark.parametrize("constant", [0, 1.5, np.float32(2)])
def test_a_constant_function_has_derivative_zero(derivative, constant):
    assert derivative(lambda x: constant)(3.0) == 0


@pytest.mark.parametrize("inner", MODES)
@pytest.mark.parametrize("outer", MODES)
class TestNesting:
    def test_any_modes_nest_to_the_third_order(self, outer, inner):
        assert_allclose(outer(inner(np.sin))(1.0), -np.sin(1))
        assert_allclose(inner(outer(inner(np.sin)))(1.0), -np.cos(1))

    def test_perturbations_are_not_confused(self, outer, inner):
        assert outer(lambda x: x * inner(lambda y: x + y)(x))(3.0) == 1
        assert outer(lambda x: x * inner(lambda y: x * y)(x))(3.0) == 6
        assert outer(lambda x: x * inner(lambda y: x)(x))(3.0) == 0

    def test_a_closure_over_an_outer_tensor_is_differentiated(self, outer, inner):
        assert outer(lambda x: inner(lambda y: x**2 * y**2)(5.0))(3.0) == 60

    def test_a_linear_function_has_second_derivative_zero(self, outer, inner):
        assert outer(inner(lambda x: 2 * x))(3.0) == 0


def test_the_value_of_an_inner_call_is_differentiable():
    assert grad(lambda x: value_and_grad(np.square)(x)[0])(3.0) == 6


def test_a_pullback_can_be_called_again_and_differentiated_later():
    _, pullback = vjp(np.multiply, [1.0, 2.0], [3.0, 4.0])
    assert_array_equal(pullback([1, 0]), ([3, 0], [1, 0]))
    assert_array_equal(pullback([0, 1]), ([0, 4], [0, 2]))
    assert_array_equal(grad(lambda dy: pullback(dy)[0].sum())(np.ones(2)), [3, 4])


def test_a_pullback_that_outlives_an_outer_call_gives_arrays():
    pullbacks = []

    def f(x):
        y, pullback = vjp(np.square, x)
        pullbacks.append(pullback)
        return y

    grad(f)(3.0)
    (gradient,) = pullbacks[0](1.0)
    assert type(gradient) is np.ndarray
    assert gradient == 6


def test_jvp_keeps_an_infinite_slope_in_its_own_element():
    with np.errstate(divide="ignore"):
        _, dy = jvp(np.sqrt, ([0.0, 4.0],), ([1.0, 1.0],))
    assert_array_equal(dy, [np.inf, 0.25])


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "must be a scalar", lambda x: grad(np.exp)(x)),
        (TypeError, "must be real", lambda x: grad(np.sum)(x * 1j)),
        (TypeError, "dtype int", lambda x: grad(np.sum)(3)),
        (TypeError, "NoneType", lambda x: grad(lambda t: None)(x)),
        (TypeError, "one array, not a tuple", lambda x: vjp(lambda t: (t, t), x)),
        (TypeError, "argnums", lambda x: grad(np.sum, 0.5)),
        (ValueError, "argnums", lambda x: grad(np.sum, 1)(x)),
        (ValueError, "argnums", lambda x: grad(np.sum, (0, -1))(x)),
        (ValueError, r"dy has shape \(\)", lambda x: vjp(np.exp, x)[1](1.0)),
        (TypeError, "dy has dtype complex", lambda x: vjp(np.exp, x)[1](x * 1j)),
        (TypeError, "tuple or list", lambda x: jvp(np.exp, x, x)),
        (ValueError, "2 tangents", lambda x: jvp(np.exp, (x,), (x, x))),
        (ValueError, r"tangents\[0\] has shape", lambda x: jvp(np.exp, (x,), (x[:1],))),
    ],
)
def test_bad_arguments_are_named(error, message, call):
    with pytest.raises(error, match=message):
        call(np.ones(2))
