"""Transposed convolutions that go wrong in other libraries, and extreme settings."""

import numpy as np
import pytest
from support import dtypes, layouts
from support.checks import assert_matches
from support.convolution_checks import assert_results_are_exact
from support.convolution_layers import Layer

import pyinterp

for_each_float = pytest.mark.parametrize("dtype", dtypes.FLOATS)


def ones(shape, dtype="float32"):
    return np.ones(shape, dtypes.resolve(dtype))


@for_each_float
def test_output_padding_is_added_to_a_dilated_output(dtype, isa):
    y = pyinterp.conv_transpose1d(
        ones((1, 1, 6), dtype), ones((1, 1, 3), dtype), None, 2, 1, output_padding=1, dilation=2
    )
    assert y.tolist() == [[[0, 2, 0, 3, 0, 3, 0, 3, 0, 3, 0, 2, 0, 1]]]


@pytest.mark.parametrize(("stride", "dilation"), [(1, 3), (3, 1)])
def test_output_padding_need_only_be_below_the_stride_or_the_dilation(stride, dilation, rng):
    options = {"stride": stride, "dilation": dilation, "output_padding": 2, "padding": 1}
    assert_results_are_exact(*Layer((2, 3, 6), (3, 4, 3), options).arrays(rng), options)


@for_each_float
def test_a_channels_last_weight_with_one_input_channel_is_read_in_its_own_order(dtype, isa):
    weight = layouts.channels_last(ones((1, 2, 5, 5), dtype))
    y = pyinterp.conv_transpose2d(ones((1, 1, 2, 2), dtype), weight)
    row = [1, 2, 2, 2, 2, 1]
    assert y.tolist() == [[np.outer(row, row).tolist()] * 2]


@for_each_float
def test_padding_that_leaves_no_output_is_refused(dtype):
    x, weight = ones((1, 8, 14, 14), dtype), ones((8, 1, 3, 3), dtype)
    with pytest.raises(ValueError, match=r"padding.*8"):
        pyinterp.conv_transpose2d(x, weight, padding=(8, 0), groups=8)


@pytest.mark.parametrize(
    "options",
    [{"groups": 0}, {"stride": 2**62}, {"stride": 2**48}, {"dilation": 2**62}, {"dilation": 2**48}],
    ids=str,
)
def test_an_impossible_layer_is_refused(options):
    with pytest.raises((ValueError, MemoryError)):
        pyinterp.conv_transpose1d(ones((1, 1, 4)), ones((1, 1, 3)), **options)


def test_an_output_whose_size_wraps_around_in_64_bits_is_refused():
    with pytest.raises((ValueError, MemoryError)):
        pyinterp.conv_transpose2d(ones((1, 1, 2, 2)), ones((1, 1, 1, 1)), stride=2**32 - 1)


def test_an_inverse_stft_is_a_matrix_product_and_an_overlap_add(isa, rng):
    spectra = dtypes.random_array(rng, (1, 1026, 224), "float32")
    basis = dtypes.random_array(rng, (1026, 1, 1024), "float32")
    signal = np.zeros(223 * 256 + 1024)
    for index, frame in enumerate(spectra[0].T.astype(float) @ basis[:, 0].astype(float)):
        signal[256 * index :][:1024] += frame
    # Each output has 4104 terms, whose mean magnitude is a quarter.
    y = pyinterp.conv_transpose1d(spectra, basis, stride=256)
    assert_matches(y, signal[None, None], magnitude=4104 / 4)


FAR = 2**40


@pytest.mark.parametrize(
    ("length", "options"),
    [
        (1, {"stride": FAR}),
        (3, {"stride": FAR, "padding": FAR - 2}),
        (9, {"dilation": FAR, "padding": FAR - 2}),
        (3, {"stride": FAR, "dilation": FAR + 1, "padding": 2 * FAR - 4}),
        (3, {"stride": FAR, "padding": [(9, 2 * FAR - 20)]}),
    ],
    ids=str,
)
@pytest.mark.parametrize("groups", [1, 6])
def test_huge_steps_cost_nothing_when_the_output_is_small(length, options, groups, rng):
    layer = Layer((2, 6, length), (6, 6 // groups, 3), options | {"groups": groups})
    assert_results_are_exact(*layer.arrays(rng, "float32"), layer.options)


@pytest.mark.parametrize(
    "layer",
    [
        pytest.param(Layer((1, 2, 70_000), (2, 3, 4), {"stride": 2}), id="long_row"),
        pytest.param(Layer((1, 2, 40_000, 1), (2, 3, 4, 1), {"stride": 2}), id="long_column"),
        pytest.param(Layer((1, 2, 9), (2, 3, 1500)), id="long_kernel"),
        pytest.param(Layer((1, 2, 5), (2, 3, 3), {"stride": 10_007}), id="many_phases"),
        pytest.param(Layer((1, 2, 4, 5), (2, 3, 3, 3), {"dilation": 150}), id="wide_dilation"),
        pytest.param(Layer((1, 9001, 2, 3), (9001, 2, 2, 2)), id="many_inputs"),
        pytest.param(Layer((1, 2, 2, 3), (2, 9001, 2, 2)), id="many_outputs"),
        pytest.param(Layer((1, 9001, 3), (9001, 1, 2), {"groups": 9001}), id="many_groups"),
        pytest.param(Layer((9001, 2, 1, 2), (2, 3, 2, 2)), id="large_batch"),
    ],
)
@pytest.mark.parametrize("order", [np.copy, layouts.channels_last])
def test_no_axis_is_too_long(layer, order, rng):
    inputs, dy = layer.arrays(rng, "float32")
    assert_results_are_exact([*map(order, inputs)], order(dy), layer.options)
