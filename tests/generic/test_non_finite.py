"""NaN and infinity reach only the outputs that give them a weight."""

import numpy as np
import pytest
from support import dtypes
from support.checks import assert_matches
from support.operations import CASES, for_each

import pyinterp

pytestmark = [
    pytest.mark.usefixtures("isa", "on_every_device"),
    pytest.mark.parametrize("value", [np.nan, np.inf]),
]


def assert_stays_local(case, function, exact, x, value, rng):
    """Put `value` at several places of `x` in turn. `exact` is the affine map in float64."""
    offset = exact(np.zeros(x.shape))
    for place in [0, x.size - 1, *rng.integers(0, x.size, 4)]:
        spike = np.zeros(x.shape)
        spike.flat[place] = 1e30
        weights = (exact(spike) - offset) / 1e30
        tainted = x.copy()
        tainted.flat[place] = value
        y = function(tainted)
        # Taps that fold onto one sample may cancel to nearly zero: then either answer is right.
        reached, spared = np.abs(weights) > 1e-14, weights == 0
        if case.is_prefiltered:
            # A recursive filter turns an infinity into NaN, and leaves only the other channels.
            assert not np.isfinite(y[reached]).any()
        else:
            np.testing.assert_array_equal(y[reached].astype(np.float64), weights[reached] * value)
        assert_matches(y[spared], exact(x.astype(np.float64))[spared])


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
