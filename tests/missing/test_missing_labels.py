"""With mode="label", missing samples do not vote."""

import numpy as np
import pytest
from support.missing_problems import RESIZE, SAMPLE, for_each

import pyinterp

for_each_problem = for_each([RESIZE, SAMPLE])


def winners(oracle, x, fill):
    """The label of `x` whose one-hot image has the most weight, or NaN."""
    labels = np.unique([*x[~np.isnan(x)], *([] if np.isnan(fill) else [fill])])
    shares = [oracle(0 * x + (x == label), 0 * fill + (fill == label)) for label in labels]
    return np.where(np.isnan(shares[0]), np.nan, labels[np.argmax(np.round(shares, 12), 0)])


def draw_labels(rng, shape):
    return np.where(rng.random(shape) < 0.25, np.nan, rng.choice([3.0, 10.0, 200.0], shape))


@for_each_problem
@pytest.mark.parametrize("fill", [10, np.nan])
def test_nan_has_no_vote(problem, fill, on_every_device, rng):
    x = draw_labels(rng, problem.shape)
    y = problem(x, mode="label", nan="omit", fill=fill)
    np.testing.assert_array_equal(y, winners(problem.weights.omitting, x, fill))


@for_each_problem
@pytest.mark.parametrize("nan", ["propagate", "omit"])
@pytest.mark.parametrize("fill", [10, np.nan])
def test_a_masked_label_is_missing_as_a_nan_is(problem, nan, fill, rng):
    x = draw_labels(rng, problem.shape)
    oracle = problem.weights.omitting if nan == "omit" else problem.weights.propagating
    for dtype in ("uint8", "int32", "uint64", "float32"):
        masked = np.ma.array(np.nan_to_num(x, nan=99).astype(dtype), mask=np.isnan(x))
        y = problem(masked, mode="label", nan=nan, fill=fill)
        assert y.dtype == dtype
        np.testing.assert_array_equal(y.astype(float).filled(np.nan), winners(oracle, x, fill))


def test_masked_labels_are_exact_up_to_2_to_the_53_and_refused_beyond():
    x = np.ma.masked_equal([2**53 - 1, 0, 2**53, 2**53, 2**53 + 1], 0)
    assert pyinterp.resize(x[:4], 2, mode="label", nan="omit").tolist() == [2**53 - 1, 2**53]
    with pytest.raises(ValueError, match=r"beyond 2\*\*53"):
        pyinterp.resize(x, 2, mode="label", nan="omit")


@for_each_problem
def test_a_tensor_is_still_refused(problem):
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match="'label' has no gradient"):
        problem(tape.watch(np.ones(problem.shape)), mode="label", nan="omit")
