"""Padding, the batch axis and memory order, where we go beyond PyTorch."""

import numpy as np
import pytest
from support import layouts
from support.checks import assert_same_bits
from support.convolution_checks import conv_transpose, our_results
from support.convolution_layers import SMALL_LAYERS, Layer

import pyinterp


@pytest.mark.parametrize(
    ("kernel", "options", "expected"),
    [
        ([1, 2, 3], {"stride": 1}, [12, 23]),
        ([1, 2, 3], {"stride": 2}, [1, 2, 13, 20]),
        ([1, 2, 3, 4], {"stride": 2}, [2, 13, 24, 30]),
        ([1, 2, 3, 4, 5], {"stride": 2}, [2, 13, 24, 35]),
        ([1, 2, 3], {"stride": 2, "output_padding": 1}, [2, 13, 20, 30]),
        ([1, 2], {"stride": 2, "dilation": 3}, [0, 10, 2, 0]),
        ([1, 2], {"stride": 4}, [1, 2, 0, 0, 10, 20, 0, 0]),
    ],
    ids=str,
)
def test_same_padding_multiplies_the_length_and_crops_more_at_the_end(kernel, options, expected):
    weight = np.array([[kernel]], float)
    y = pyinterp.conv_transpose1d([[1.0, 10.0]], weight, [0.5], padding="same", **options)
    assert (y - 0.5).tolist() == [expected]


@pytest.mark.parametrize("padding", [(1, 2), [1, 2], [(1, 2)], np.array([[1, 2]])], ids=repr)
def test_a_signal_takes_its_pair_of_paddings_flat_or_nested(padding):
    y = pyinterp.conv_transpose1d([[1.0, 10.0]], [[[1.0, 2.0, 3.0]]], stride=3, padding=padding)
    assert y.tolist() == [[2, 3, 10]]


def test_a_flat_pair_of_paddings_has_one_for_each_axis_of_an_image():
    x, weight = np.ones((1, 9, 9)), np.ones((1, 1, 1, 1))
    assert pyinterp.conv_transpose2d(x, weight, padding=(1, 2)).shape == (1, 7, 5)
    assert pyinterp.conv_transpose2d(x, weight, padding=(1, (0, 3))).shape == (1, 7, 6)


def test_settings_may_be_numpy_integers_and_lists(rng):
    (x, weight, _), _ = Layer((1, 4, 5, 6), (4, 3, 3, 3)).arrays(rng)
    y = pyinterp.conv_transpose2d(
        x, weight, None, np.array([2, 3]), [1, 0], np.int8(1), np.int64(2)
    )
    assert_same_bits(y, pyinterp.conv_transpose2d(x, weight, None, (2, 3), (1, 0), 1, 2))


@pytest.mark.parametrize("name", ["dense", "depthwise", "dilated", "volume"])
@pytest.mark.parametrize("order", [np.copy, layouts.channels_last])
def test_an_input_without_a_batch_axis_counts_as_a_batch_of_one(name, order, rng):
    layer = SMALL_LAYERS[name]
    (x, *parameters), dy = layer.arrays(rng, "float32")
    x, dy = order(x[:1]), order(dy[:1])
    y, dx, *others = our_results([x, *parameters], dy, layer.options)
    alone = our_results([x[0], *parameters], dy[0], layer.options)
    for actual, expected in zip(alone, [y[0], dx[0], *others], strict=True):
        assert_same_bits(actual, expected)
        assert actual.strides == expected.strides


@pytest.mark.parametrize("order", [np.copy, layouts.channels_last])
def test_the_memory_order_of_the_weight_does_not_decide_the_outputs(order, rng):
    layer = SMALL_LAYERS["dense"]
    (x, weight, _), _ = layer.arrays(rng)
    for stored in (weight, layouts.channels_last(weight)):
        y = conv_transpose(order(x), stored, **layer.options)
        assert y.strides == order(np.empty(y.shape)).strides


def test_a_contiguous_input_of_one_pixel_gives_a_contiguous_output():
    assert pyinterp.conv_transpose2d(
        np.ones((2, 5, 1, 1)), np.ones((5, 3, 4, 4))
    ).flags.c_contiguous


def test_a_weight_changed_in_place_between_calls_takes_effect(rng):
    layer = SMALL_LAYERS["dense"]
    (x, weight, _), _ = layer.arrays(rng, "float32")
    y = conv_transpose(x, weight, **layer.options)
    weight *= 2
    assert_same_bits(conv_transpose(x, weight, **layer.options), 2 * y)
