"""NaN and infinity reach only the outputs that give them a weight."""

import numpy as np
import pytest
from support import dtypes
from support.checks import assert_reaches_only_its_weights
from support.operations import CASES, for_each

import pyinterp

pytestmark = [
    pytest.mark.usefixtures("isa", "on_every_device"),
    pytest.mark.parametrize("value", [np.nan, np.inf]),
]


def assert_stays_local(case, function, exact, x, value, rng):
    for place in [0, x.size - 1, *rng.integers(0, x.size, 4)]:
        assert_reaches_only_its_weights(function, exact, x, place, value, case.is_prefiltered)


@for_each(CASES, ["float16", "float32", "float64"])
def test_a_non_finite_sample_reaches_only_outputs_that_weigh_it(case, dtype, value, rng):
    arrays = case.arrays(rng, dtype)
    exact = case.function_of([0], arrays, case.reference)
    assert_stays_local(case, case.function_of([0], arrays), exact, arrays[0], value, rng)


@for_each(CASES, ["float32"])
def test_a_non_finite_gradient_reaches_only_samples_that_were_read(case, dtype, value, rng):
    arrays = case.arrays(rng, dtype)
    wide = [array.astype(np.float64) for array in arrays]
    y, pullback = pyinterp.vjp(case.function_of([0], arrays), arrays[0])
    _, exact = pyinterp.vjp(case.function_of([0], wide), wide[0])
    dy = dtypes.random_array(rng, y.shape, dtype)
    assert_stays_local(case, lambda g: pullback(g)[0], lambda g: exact(g)[0], dy, value, rng)
