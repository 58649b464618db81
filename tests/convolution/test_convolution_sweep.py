"""Transposed convolutions of many shapes against the reference, forward and backward."""

import itertools

import numpy as np
import pytest
from support import dtypes, layouts
from support.convolution_checks import assert_results_are_exact
from support.convolution_layers import LARGE_LAYERS, SMALL_LAYERS, random_layer
from support.draws import pick

pytestmark = pytest.mark.usefixtures("on_every_device")

ORDERS = [np.copy, layouts.channels_last]
RARE_LAYOUTS = [layouts.cropped, layouts.reversed_innermost, layouts.fortran, layouts.unaligned]
DTYPES = [*dtypes.FLOATS, "float32", "float32", "float32", "float64"]


def interleaved(array, rank):
    """With channels innermost, whether or not there is a batch axis."""
    batch = array[None] if array.ndim == rank + 1 else array
    return layouts.channels_last(batch).reshape(array.shape)


def stored_at_random(rng, arrays, rank):
    """Mostly all in one order, as in a network."""
    orders = [np.copy, lambda array: interleaved(array, rank)]
    choices = pick(rng, [orders[:1], orders[1:], orders, [*orders, *orders, *RARE_LAYOUTS]])
    return [pick(rng, choices)(array) for array in arrays]


@pytest.mark.parametrize("seed", range(200))
def test_a_random_layer_gives_the_references_output_and_gradients(seed, isa):
    rng = np.random.default_rng([seed, *isa.encode()])
    layer = random_layer(rng, most_products=1_500_000)
    inputs, dy = layer.arrays(rng, pick(rng, DTYPES))
    *inputs, dy = stored_at_random(rng, [*inputs, dy], len(layer.weight_shape) - 2)
    assert_results_are_exact(inputs, dy, layer.options)


@pytest.mark.parametrize("name", SMALL_LAYERS)
def test_each_array_may_have_its_own_memory_order(name, isa, rng):
    layer = SMALL_LAYERS[name]
    (x, weight, bias), dy = layer.arrays(rng, "float32")
    for x_order, weight_order, dy_order in itertools.product(ORDERS, repeat=3):
        inputs = [x_order(x), weight_order(weight), bias]
        assert_results_are_exact(inputs, dy_order(dy), layer.options)


@pytest.mark.parametrize("name", LARGE_LAYERS)
@pytest.mark.parametrize("order", ORDERS)
def test_a_layer_of_many_tiles_is_right_across_their_seams(name, order, rng):
    layer = LARGE_LAYERS[name]
    inputs, dy = layer.arrays(rng, "float32")
    assert_results_are_exact([*map(order, inputs)], order(dy), layer.options)
