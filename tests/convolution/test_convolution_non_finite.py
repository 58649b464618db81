"""NaN and infinity reach exactly the sums of which they are a term."""

import numpy as np
import pytest
from support import layouts
from support.convolution_checks import assert_results_are_exact, our_results
from support.convolution_layers import SMALL_LAYERS, random_layer
from support.draws import pick

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")

NON_FINITE = [np.nan, np.inf, -np.inf]
ORDERS = [np.copy, layouts.channels_last]
ARRAYS = ["input", "weight", "bias", "cotangent"]


@pytest.mark.parametrize("name", SMALL_LAYERS)
@pytest.mark.parametrize("tainted", ARRAYS)
@pytest.mark.parametrize("order", ORDERS)
def test_a_non_finite_value_never_meets_padding_or_idle_lanes(name, tainted, order, rng):
    layer = SMALL_LAYERS[name]
    inputs, dy = layer.arrays(rng, "float32")
    arrays = [*inputs, dy]
    target = arrays[ARRAYS.index(tainted)]
    # The corners are next to the padding on every axis.
    target.flat[[0, -1, rng.integers(target.size)]] = np.inf, -np.inf, np.nan
    *inputs, dy = map(order, arrays)
    assert_results_are_exact(inputs, dy, layer.options)


@pytest.mark.parametrize("seed", range(100))
def test_non_finite_values_among_zeros_in_a_random_layer_land_as_in_the_reference(seed):
    rng = np.random.default_rng(seed)
    layer = random_layer(rng, most_products=300_000)
    inputs, dy = layer.arrays(rng, pick(rng, ["float16", "float32", "float64"]))
    arrays = [*inputs, dy]
    for array in arrays:
        array[rng.random(array.shape) < 0.1] = 0
    for _ in range(2):
        target = pick(rng, arrays)
        target.flat[rng.integers(target.size)] = pick(rng, NON_FINITE)
    *inputs, dy = map(pick(rng, ORDERS), arrays)
    assert_results_are_exact(inputs, dy, layer.options)


def test_a_weight_of_zero_is_still_a_term():
    y = pyinterp.conv_transpose1d([[1, np.inf, 1.0]], [[[0.0, 2.0]]], stride=3)
    np.testing.assert_array_equal(y, [[0, 2, 0, np.nan, np.inf, 0, 0, 2]])


def test_an_infinite_weight_spares_the_outputs_that_its_tap_does_not_reach():
    y = pyinterp.conv_transpose1d([[1.0, 1.0]], [[[np.inf, 2.0, 3.0]]])
    assert y.tolist() == [[np.inf, np.inf, 5, 3]]


def test_an_input_whose_outputs_are_all_cropped_is_no_term_of_anything():
    inputs = [np.array([[np.nan, 2.0]]), np.ones((1, 1, 2))]
    y, dx, dweight = our_results(inputs, np.ones((1, 2)), {"stride": 2, "padding": (2, 0)})
    assert (y.tolist(), dx.tolist(), dweight.tolist()) == ([[2, 2]], [[0, 2]], [[[2, 2]]])


@pytest.mark.parametrize("name", SMALL_LAYERS)
def test_a_call_full_of_nan_leaves_nothing_behind_for_the_next(name, rng):
    layer = SMALL_LAYERS[name]
    for earlier in (SMALL_LAYERS["dense"], layer):
        inputs, dy = earlier.arrays(rng, "float32")
        our_results([array * np.nan for array in inputs], dy * np.nan, earlier.options)
    assert_results_are_exact(*layer.arrays(rng, "float32"), layer.options)
