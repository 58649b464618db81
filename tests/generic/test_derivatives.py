"""Gradients of the first and second order, in both directions."""

import numpy as np
import pytest
from support import dtypes
from support.checks import assert_is_derivative, assert_matches, central_difference
from support.operations import CASES, for_each

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")


def random_like(rng, arrays):
    return [dtypes.random_array(rng, array.shape, array.dtype) for array in arrays]


def random_directions(rng, case, indices, arrays):
    """One for each input at `indices`, short enough that no position moves far along it."""
    inputs = case.operation.inputs
    return [dtypes.random_array(rng, arrays[i].shape) / inputs[i].leverage for i in indices]


def inner(left, right):
    return sum((a * b).sum() for a, b in zip(left, right, strict=True))


def curved_loss(function, weights):
    """A scalar whose second derivative is not zero even if `function` is linear."""
    return lambda *values: (np.sin(function(*values)) * weights).sum()


def gradients(loss, values):
    with pyinterp.Tape() as tape:
        watched = [tape.watch(value) for value in values]
        result = loss(*watched)
    return tape.gradient(result, watched)


@for_each(CASES)
def test_backward_is_the_adjoint_of_forward(case, rng):
    arrays = case.arrays(rng)
    for index in case.linear:
        function, x = case.function_of([index], arrays), arrays[index]
        y, pullback = pyinterp.vjp(function, x)
        linear_part = y - function(np.zeros_like(x))
        for dy in random_like(rng, [y, y]):
            (dx,) = pullback(dy)
            assert dx.shape == x.shape
            rounding = 1e-15 * np.linalg.norm(dy) * (np.linalg.norm(y) + np.linalg.norm(x))
            assert abs(np.vdot(linear_part, dy) - np.vdot(x, dx)) <= 4 * rounding


@for_each(CASES)
def test_each_gradient_agrees_with_differences_of_the_reference(case, rng):
    arrays = case.arrays(rng)
    (weights,) = random_like(rng, [case.reference(*arrays)])
    for index in case.differentiable:
        x = arrays[index]
        dx = pyinterp.grad(curved_loss(case.function_of([index], arrays), weights))(x)
        exact_loss = curved_loss(case.function_of([index], arrays, case.reference), weights)
        for direction in random_directions(rng, case, [index] * 3, arrays):
            difference = central_difference(exact_loss, [x], [direction])
            assert_is_derivative(np.vdot(dx, direction), difference)


@for_each(CASES)
def test_second_derivatives_agree_with_differences_of_the_gradient(case, rng):
    arrays = case.arrays(rng)
    values = [arrays[i] for i in case.differentiable]
    (weights,) = random_like(rng, [case.reference(*arrays)])
    loss = curved_loss(case.function_of(case.differentiable, arrays), weights)
    directions = random_directions(rng, case, case.differentiable, arrays)

    def flat_gradient(*point):
        return np.concatenate([gradient.ravel() for gradient in gradients(loss, point)])

    products = gradients(lambda *point: inner(gradients(loss, point), directions), values)
    difference = central_difference(flat_gradient, values, directions)
    assert_is_derivative(np.concatenate([product.ravel() for product in products]), difference)


@for_each(CASES)
def test_jvp_agrees_with_differences_of_the_reference(case, rng):
    arrays = case.arrays(rng)
    values = [arrays[i] for i in case.differentiable]
    tangents = random_directions(rng, case, case.differentiable, arrays)
    y, dy = pyinterp.jvp(case.function_of(case.differentiable, arrays), values, tangents)
    exact = case.function_of(case.differentiable, arrays, case.reference)
    assert_matches(y, exact(*values))
    assert_is_derivative(dy, central_difference(exact, values, tangents))


@for_each(CASES, ["float16", "bfloat16", "float32"])
def test_narrow_gradients_are_the_float64_ones_rounded_once(case, dtype, rng):
    arrays = case.arrays(rng, dtype)
    y, pullback = case.vjp(arrays)
    (dy,) = random_like(rng, [y])
    _, wide_pullback = case.vjp([array.astype(np.float64) for array in arrays])
    pairs = zip(pullback(dy), wide_pullback(dy.astype(np.float64)), strict=True)
    for index, (narrow, wide) in zip(case.differentiable, pairs, strict=True):
        assert narrow.dtype == arrays[index].dtype
        assert_matches(narrow, wide, computed_in=dtype)


@for_each(CASES)
def test_a_tensor_comes_out_only_if_one_went_in(case, rng):
    arrays = case.arrays(rng)
    with pyinterp.Tape() as tape:
        assert type(case.call(*arrays)) is np.ndarray
        for index in case.differentiable:
            y = case.function_of([index], arrays)(tape.watch(arrays[index]))
            assert isinstance(y, pyinterp.Tensor)
