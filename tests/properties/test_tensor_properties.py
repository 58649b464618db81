"""Drawn chains of NumPy's functions on Tensors, against NumPy and finite differences."""

import numpy as np
from support.checks import assert_is_derivative, assert_matches, central_difference
from support.strategies import for_many_cases

import pyinterp

# Each takes an array of at least one axis, and one that broadcasts against anything.
STEPS = [
    lambda x, s: x * s + x,
    lambda x, s: (x - s) / (2 + x**2),
    lambda x, s: np.exp(np.sin(x)) * np.cos(s),
    lambda x, s: np.log(np.sqrt(1 + x * x)) - np.tanh(s),
    lambda x, s: np.where(np.arange(x.shape[-1]) % 2 == 0, x, s),
    lambda x, s: x @ np.swapaxes(x[None], -1, -2) / (1 + x.size),
    lambda x, s: np.maximum(x, s) * np.abs(np.tanh(x - s)) ** 3,  # The factor smooths the kink.
    lambda x, s: x[..., ::-2],
    lambda x, s: x[[0, -1, 0]] if len(x) else x,
    lambda x, s: x.T,
    lambda x, s: x.reshape(x.size),
    lambda x, s: np.stack([x, s * x], -1),
    lambda x, s: np.concatenate([x, -x]),
    lambda x, s: np.diff(x),
    lambda x, s: x.sum(0, keepdims=True) / (1 + len(x)),
    lambda x, s: x - x.mean() if x.size else x,
    lambda x, s: x if x.size == 0 else np.ones(1) * x.mean(-1),
]


@for_many_cases
def test_a_chain_of_functions(draws):
    shape = [draws.pick([1, 2, 3, 5, 0]) for _ in range(draws.pick([1, 2, 3]))]
    steps = [draws.pick(STEPS) for _ in range(draws.pick([1, 2, 4]))]
    arrays = [draws.array(shape, "float64"), draws.rng.random(draws.pick([(), (1,)]))]

    def chain(x, s):
        for step in steps:
            x = step(x, s)
        return x

    tangents = [draws.rng.uniform(-1, 1, array.shape) for array in arrays]
    y, slope = pyinterp.jvp(chain, arrays, tangents)
    assert_matches(y, chain(*arrays))
    dy = draws.rng.uniform(-1, 1, y.shape) / (1 + y.size)
    difference = np.vdot(dy, central_difference(chain, arrays, tangents))
    assert_is_derivative(np.vdot(dy, slope), difference)
    loss, gradients = pyinterp.value_and_grad(lambda *a: (chain(*a) * dy).sum(), (0, 1))(*arrays)
    assert_matches(np.asarray(loss), (y * dy).sum())
    assert_is_derivative(sum(map(np.vdot, gradients, tangents)), difference)
