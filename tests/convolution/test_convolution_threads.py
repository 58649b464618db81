"""Threads never change a bit of a transposed convolution or of its gradients."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import layouts
from support.checks import assert_same_bits
from support.convolution_checks import our_results
from support.convolution_layers import LARGE_LAYERS, SMALL_LAYERS


@pytest.mark.parametrize("name", LARGE_LAYERS)
@pytest.mark.parametrize("order", [np.copy, layouts.channels_last])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_result_has_the_same_bits_for_any_thread_count(name, order, dtype, set_threads, rng):
    layer = LARGE_LAYERS[name]
    inputs, dy = layer.arrays(rng, dtype)
    problem = [*map(order, inputs)], order(dy), layer.options
    set_threads(1)
    expected = our_results(*problem)
    for count in (2, 3, 7):
        set_threads(count)
        for actual, wanted in zip(our_results(*problem), expected, strict=True):
            assert_same_bits(actual, wanted)


@pytest.mark.parametrize("layer", [LARGE_LAYERS["dense"], SMALL_LAYERS["depthwise"]])
def test_python_threads_may_run_one_shape_with_different_weights_at_once(layer, rng):
    problems = [(*layer.arrays(rng, "float32"), layer.options) for _ in range(4)]
    expected = [our_results(*problem) for problem in problems]
    with ThreadPoolExecutor(4) as pool:
        concurrent = list(pool.map(lambda problem: our_results(*problem), problems * 3))
    for results, wanted in zip(concurrent, expected * 3, strict=True):
        for actual, result in zip(results, wanted, strict=True):
            assert_same_bits(actual, result)
