"""The number of threads never changes a bit."""

import numpy as np
from support import dtypes
from support.checks import assert_same_bits
from support.operations import LARGE_CASES, for_each

THREAD_COUNTS = [1, 2, 3, 7]


def assert_independent_of_threads(compute, set_threads):
    set_threads(THREAD_COUNTS[0])
    expected = compute()
    for count in THREAD_COUNTS[1:]:
        set_threads(count)
        for result, wanted in zip(compute(), expected, strict=True):
            assert_same_bits(result, wanted)


@for_each(LARGE_CASES, ["uint8", "float32", "float64"])
def test_forward_gives_the_same_bits_for_any_thread_count(case, dtype, isa, set_threads, rng):
    arrays = case.arrays(rng, dtype)
    assert_independent_of_threads(lambda: [case.call(*arrays)], set_threads)


@for_each(LARGE_CASES, ["float32"])
def test_backward_gives_the_same_bits_for_any_thread_count(case, dtype, isa, set_threads, rng):
    y, pullback = case.vjp(case.arrays(rng, dtype))
    dy = dtypes.random_array(rng, y.shape, dtype)
    assert_independent_of_threads(lambda: pullback(dy), set_threads)


@for_each(LARGE_CASES, ["float32"])
def test_infinities_in_the_data_do_not_make_the_bits_depend_on_threads(
    case, dtype, isa, set_threads, rng
):
    x, *rest = case.arrays(rng, dtype)
    x.flat[rng.integers(0, x.size, 3)] = np.inf

    def compute():
        y = case.call(x, *rest)
        return [np.where(np.isnan(y), np.nan, y)]  # The sign of a NaN means nothing.

    assert_independent_of_threads(compute, set_threads)
