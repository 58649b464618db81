"""Arrays of many thread groups give the CPU's float64 results, from many threads too."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import dtypes, layouts
from support.checks import assert_matches, assert_same_bits
from support.devices import fetched
from support.operations import CASES, LARGE_CASES, for_each

import pyinterp
from pyinterp import to_device


def widened(arrays):
    return [array.astype(np.float64) for array in arrays]


@for_each(LARGE_CASES, ["uint8", "float32"])
@pytest.mark.parametrize("layout", [np.copy, layouts.channels_last])
def test_forward(case, dtype, layout, accelerator, rng):
    arrays = case.arrays(rng, dtype)
    y = case.call(*(to_device(layout(array), accelerator) for array in arrays))
    assert_matches(fetched(y, accelerator), case.call(*widened(arrays)))


@for_each(LARGE_CASES)
def test_backward(case, accelerator, rng):
    arrays = case.arrays(rng)
    y, exact = case.vjp(arrays)
    dy = dtypes.random_array(rng, y.shape)
    _, pullback = case.vjp([to_device(array, accelerator) for array in arrays])
    for actual, expected in zip(pullback(to_device(dy, accelerator)), exact(dy), strict=True):
        assert_matches(fetched(actual, accelerator), expected)


@for_each([case for case in CASES if case.sample.copies], ["int64"])
def test_modes_that_copy_take_64_bit_integers(case, dtype, accelerator, rng):
    x, *rest = case.arrays(rng, dtype)
    x = dtypes.random_bits(rng, x.shape, dtype)
    y = case.call(*(to_device(array, accelerator) for array in (x, *rest)))
    assert_same_bits(fetched(y, accelerator), case.call(x, *rest))


def test_threads_share_a_device_and_its_plans(accelerator, rng):
    images = rng.random((32, 40, 50), np.float32)

    def work(image):
        return (pyinterp.resize(to_device(image, accelerator), (90, 70)) * 2).sum(0).numpy()

    with ThreadPoolExecutor(4) as pool:
        assert_same_bits(np.stack([*pool.map(work, images)]), np.stack([*map(work, images)]))
