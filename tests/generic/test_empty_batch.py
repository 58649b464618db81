"""An empty batch is not an error."""

import numpy as np
import pytest
from support.operations import CASES, for_each

pytestmark = pytest.mark.usefixtures("on_every_device")

BATCHED = [case for case in CASES if case.sample.batch]


def empty_arrays(case, rng, dtype):
    pairs = zip(case.arrays(rng, dtype), case.sample.batch, strict=True)
    return [array if axis is None else array.take([], axis) for array, axis in pairs]


@for_each(BATCHED, ["uint8", "float32"])
def test_an_empty_batch_gives_an_empty_result(case, dtype, rng):
    arrays = empty_arrays(case, rng, dtype)
    y = case.call(*arrays)
    assert (y.shape, y.dtype) == (case.reference(*arrays).shape, dtype)


@for_each(BATCHED)
def test_an_empty_batch_gives_empty_or_zero_gradients(case, rng):
    arrays = empty_arrays(case, rng, "float64")
    y, pullback = case.vjp(arrays)
    for index, gradient in zip(case.differentiable, pullback(np.ones(y.shape)), strict=True):
        np.testing.assert_array_equal(gradient, np.zeros(arrays[index].shape), strict=True)
