"""Every operation gives the reference's values, in every dtype."""

import numpy as np
import pytest
from support import dtypes
from support.checks import assert_matches, assert_same_bits
from support.operations import CASES, for_each

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")


@for_each(CASES, dtypes.ALL)
def test_the_result_is_the_references_in_the_dtype_of_the_data(case, dtype, rng):
    arrays = case.arrays(rng, dtype)
    y = case.call(*arrays)
    assert type(y) is np.ndarray
    assert y.dtype == arrays[0].dtype
    assert_matches(y, case.reference(*arrays))


@for_each([case for case in CASES if case.sample.copies], dtypes.ALL)
def test_modes_that_copy_keep_every_bit(case, dtype, rng):
    x, *rest = case.arrays(rng, dtype)
    source = case.reference(np.arange(x.size).reshape(x.shape), *rest).astype(int)
    x = dtypes.random_bits(rng, x.shape, dtype)
    assert_same_bits(case.call(x, *rest), x.ravel()[source])


@for_each(CASES)
def test_each_call_returns_a_new_writable_array(case, rng):
    arrays = case.arrays(rng)
    first, second = case.call(*arrays), case.call(*arrays)
    assert first.flags.writeable
    assert not any(np.shares_memory(first, other) for other in [second, *arrays])
    assert_same_bits(second, first)
