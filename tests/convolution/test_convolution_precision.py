"""The dtypes of results, and the precision of the sums behind them."""

import itertools

import numpy as np
import pytest
from support import dtypes, layouts
from support.checks import assert_matches
from support.convolution_checks import assert_results_are_exact, exact_results, our_results
from support.convolution_layers import SMALL_LAYERS, Layer

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")

HALVES = ["float16", "bfloat16"]


@pytest.mark.parametrize(
    "layer",
    [
        pytest.param(Layer((1, 5000, 2), (5000, 9, 2)), id="over_input_channels"),
        pytest.param(Layer((1, 9, 2), (9, 5000, 2)), id="over_output_channels"),
        pytest.param(Layer((1, 9, 70, 70), (9, 9, 2, 2), {"stride": 2}), id="over_positions"),
        pytest.param(Layer((5000, 3, 2), (3, 1, 2), {"groups": 3}), id="over_the_batch"),
        pytest.param(Layer((1, 1, 300), (1, 1, 300)), id="over_taps"),
    ],
)
@pytest.mark.parametrize("dtype", HALVES)
def test_halves_keep_counting_where_their_own_sums_would_stall(layer, dtype, rng):
    # Adding 1 stalls at 2048 in float16, and at 256 in bfloat16.
    inputs, dy = layer.arrays(rng, dtype)
    inputs, dy = [*map(np.ones_like, inputs)], np.ones_like(dy)
    exact = exact_results(inputs, dy, layer.options)
    for order in (np.copy, layouts.channels_last):
        results = our_results([*map(order, inputs)], order(dy), layer.options)
        for actual, expected in zip(results, exact, strict=True):
            assert_matches(actual, expected)


def test_float16_terms_may_overflow_if_their_sum_does_not():
    x, weight = np.full((2, 1), 300, np.float16), np.array([[[300]], [[-299]]], np.float16)
    assert pyinterp.conv_transpose1d(x, weight).tolist() == [[300]]


def test_the_bias_is_added_before_a_half_is_rounded():
    x, weight = np.array([[2048], [1]], np.float16), np.ones((2, 1, 1), np.float16)
    assert pyinterp.conv_transpose1d(x, weight, np.float16([-2048])).tolist() == [[1]]


def test_a_float32_weight_is_not_rounded_to_the_halves_of_the_input():
    x, weight = np.ones((2, 1), np.float16), np.array([[[4097]], [[-4096]]], np.float32)
    assert pyinterp.conv_transpose1d(x, weight).tolist() == [[1]]


@pytest.mark.parametrize("dtype", [*HALVES, "float32"])
def test_a_float64_weight_makes_the_arithmetic_float64(dtype):
    x, weight = np.ones((2, 1), dtypes.resolve(dtype)), np.array([[[2.0**40 + 1]], [[-(2.0**40)]]])
    y = pyinterp.conv_transpose1d(x, weight)
    assert (y.dtype, y.tolist()) == (x.dtype, [[1]])


@pytest.mark.parametrize("name", ["dense", "depthwise"])
@pytest.mark.parametrize(("data", "parameters"), [*itertools.permutations(dtypes.FLOATS, 2)])
def test_the_parameters_may_have_another_dtype_than_the_data(name, data, parameters, rng):
    layer = SMALL_LAYERS[name]
    (x, *_), dy = layer.arrays(rng, data)
    (_, weight, bias), _ = layer.arrays(rng, parameters)
    assert_results_are_exact([x, weight, bias], dy, layer.options)


@pytest.mark.parametrize(("data", "bias_dtype"), [("float64", "float16"), ("float16", "float32")])
def test_the_bias_may_have_a_dtype_of_its_own(data, bias_dtype, rng):
    layer = SMALL_LAYERS["dense"]
    (x, weight, bias), dy = layer.arrays(rng, data)
    assert_results_are_exact([x, weight, bias.astype(bias_dtype)], dy, layer.options)


@pytest.mark.parametrize("order", [np.copy, layouts.channels_last])
def test_a_million_like_terms_in_a_parameters_gradient_keep_four_digits(order):
    # One running sum in float32 would be off by 1%.
    x = order(np.ones((4, 2, 500, 500), np.float32))
    inputs = [x, np.ones((2, 2, 1, 1), np.float32), np.ones(2, np.float32)]
    _, _, dweight, dbias = our_results(inputs, x / 10, {})
    np.testing.assert_allclose(dweight, 100_000, rtol=1e-4)
    np.testing.assert_allclose(dbias, 100_000, rtol=1e-4)
