"""An output's error is small beside its own terms, whatever lies next to them."""

import numpy as np
import pytest
from support import dtypes, layouts
from support.checks import assert_same_bits
from support.convolution_checks import RESULT_NAMES, conv_transpose, exact_results, our_results
from support.convolution_layers import DOUBLING, SMALL_LAYERS, WINOGRAD_LAYERS, Layer
from support.reference import widen

# In units of the sums' epsilon times the sum of the magnitudes of an output's terms.
MOST_ERROR = 128

LAYERS = WINOGRAD_LAYERS | {
    "beyond_the_taps": Layer((1, 64, 16, 17), (64, 48, 4, 4), {"stride": 2, "output_padding": 1}),
    "volume": Layer((1, 32, 4, 7, 8), (32, 16, 4, 4, 4), DOUBLING),
    "one_slice": Layer((1, 64, 1, 17, 17), (64, 32, 1, 4, 4), {"stride": (1, 2, 2)}),
    "depthwise": SMALL_LAYERS["depthwise"],
}


def outlier(size, channels=slice(None)):
    def spoil(data, rng):
        # At a border, some of the weight's taps do not have it as a term.
        for pixel in ([0] * (data.ndim - 2), rng.integers(data.shape[2:])):
            data[(0, channels, *pixel)] = size

    return spoil


def region(value):
    def spoil(data, rng):
        data[..., : rng.integers(data.shape[-1] // 3, data.shape[-1] // 2)] = value

    return spoil


def rectified(threshold):
    def spoil(data, rng):
        np.maximum(data - threshold, 0, out=data)

    return spoil


def falling(data, rng):
    data *= np.exp(np.maximum(15 - 3.0 * np.arange(data.shape[-1]), -15))


def heavy_tailed(data, rng):
    data *= np.exp(2 * rng.standard_normal((len(data), 1, *data.shape[2:])))


def lone_pixels(data, rng):
    data *= rng.random((len(data), 1, *data.shape[2:])) < 0.02


DATA = {
    **{f"pixel_of_{size:g}": outlier(size) for size in (30, 100, 300, 1e3, 1e4, -1e7, 1e15)},
    **{f"sample_of_{size:g}": outlier(size, 5) for size in (100, 1e3, 1e4, 1e7)},
    "no_data": region(-9999),
    "zeros": region(0),
    "rectified": rectified(0),
    "sparse": rectified(0.96),
    "falling": falling,
    "heavy_tailed": heavy_tailed,
    "lone_pixels": lone_pixels,
}


def one_tap(factor):
    def spoil(weight, rng):
        weight[(..., *rng.integers(weight.shape[2:]))] *= factor

    return spoil


def one_filter(weight, rng):
    weight[:, 3, ..., :-1] = 0
    weight[7, ..., 1:] *= 1e-6


def nearly_diagonal(weight, rng):
    weight[~np.eye(*weight.shape[:2], dtype=bool)] *= 1e-7


def one_weight(weight, rng):
    weight.flat[rng.integers(weight.size)] = 1e7


WEIGHTS = {
    "huge_tap": one_tap(1e6),
    "large_tap": one_tap(30),
    "tiny_tap": one_tap(1e-6),
    "one_filter": one_filter,
    "nearly_diagonal": nearly_diagonal,
    "one_weight": one_weight,
}


def worst_errors(inputs, dy, options):
    """Of each result, in the units of MOST_ERROR. Where all terms are 0 it must be exact."""
    sizes = exact_results([np.abs(widen(array)) for array in inputs], np.abs(widen(dy)), options)
    epsilon = np.finfo(np.float64 if dy.dtype == np.float64 else np.float32).eps
    results = our_results(inputs, dy, options), exact_results(inputs, dy, options), sizes
    worst = []
    for actual, exact, size in zip(*results, strict=True):
        error = np.abs(widen(actual) - exact)
        if actual.itemsize == 2:
            rounding = 2.0**-11 if actual.dtype == np.float16 else 2.0**-8
            error = np.maximum(error - rounding * np.maximum(np.abs(exact), 2.0**-14), 0)
        assert not error[size == 0].any()
        worst.append((error[size > 0] / size[size > 0]).max(initial=0) / epsilon)
    return worst


def assert_errors_are_local(inputs, dy, options):
    for name, error in zip(RESULT_NAMES, worst_errors(inputs, dy, options), strict=False):
        assert error <= MOST_ERROR, name


def spoiled(layer, spoil, rng, dtype="float32"):
    """A problem with no bias to hide behind, in which both data arrays have the flaw."""
    (x, weight, _), dy = layer.arrays(rng)
    spoil(x, rng), spoil(dy, rng)
    x, weight, dy = (array.astype(dtypes.resolve(dtype)) for array in (x, weight, dy))
    return [x, weight], dy, layer.options


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("name", ["two_taps", "three_taps"])
def test_any_data(name, kind, rng):
    assert_errors_are_local(*spoiled(LAYERS[name], DATA[kind], rng))


@pytest.mark.parametrize("kind", ["pixel_of_-1e+07", "lone_pixels"])
@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.usefixtures("isa")
def test_any_layer(name, kind, rng):
    assert_errors_are_local(*spoiled(LAYERS[name], DATA[kind], rng))


@pytest.mark.parametrize("kind", ["pixel_of_10000", "zeros"])
@pytest.mark.parametrize("dtype", dtypes.FLOATS)
@pytest.mark.parametrize("order", [np.copy, layouts.channels_last])
def test_any_dtype_and_order(order, dtype, kind, rng):
    (x, weight), dy, options = spoiled(LAYERS["two_taps"], DATA[kind], rng, dtype)
    small = np.array(2.0**-7, x.dtype)  # so that no sum overflows float16
    assert_errors_are_local([order(x * small), order(weight)], order(dy * small), options)


@pytest.mark.parametrize("kind", WEIGHTS)
@pytest.mark.parametrize("name", ["two_taps", "three_taps", "weights_by_tile"])
def test_any_weights(name, kind, rng):
    inputs, dy, options = spoiled(LAYERS[name], rectified(0), rng)
    WEIGHTS[kind](inputs[1], rng)
    assert_errors_are_local(inputs, dy, options)


@pytest.mark.parametrize(("dtype", "exponent"), [("float32", 80), ("float64", 600)])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.usefixtures("isa")
def test_data_whose_squares_are_out_of_range(dtype, exponent, sign, rng):
    (x, weight), dy, options = spoiled(LAYERS["two_taps"], outlier(1e5), rng, dtype)
    factor = 2.0 ** (sign * exponent)
    assert_errors_are_local([x * factor, weight], dy / factor, options)
    assert_errors_are_local([x, weight * factor], dy, options)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["two_taps", "three_taps"])
@pytest.mark.usefixtures("isa")
def test_data_near_the_maximum_does_not_overflow(name, dtype, rng):
    (x, weight, _), dy = LAYERS[name].arrays(rng, dtype)
    x *= np.finfo(dtype).max
    assert_errors_are_local([x, weight / 1024], dy / 4096, LAYERS[name].options)


@pytest.mark.usefixtures("isa")
def test_outliers_that_cancel_spare_the_taps_that_crop_them(rng):
    layer = LAYERS["two_taps"]
    (x, weight, _), dy = layer.arrays(rng, "float32")
    x[0, :, 0, 3], x[2, :, 0, 9] = 1e7, -1e7
    assert_errors_are_local([x, weight], np.ones_like(dy), layer.options)


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.usefixtures("isa")
def test_an_output_whose_terms_are_all_zero_is_exactly_the_bias(name, rng):
    layer = LAYERS[name]
    (x, weight, bias), _ = layer.arrays(rng, "float32")
    lone_pixels(x, rng)
    y = conv_transpose(x, weight, bias, **layer.options)
    is_blank = conv_transpose(np.abs(x), np.abs(weight), **layer.options) == 0
    biases = np.broadcast_to(bias.reshape(-1, *[1] * (x.ndim - 2)), y.shape)
    assert is_blank.any()
    assert_same_bits(y[is_blank], biases[is_blank])


@pytest.mark.parametrize("value", [-1e7, np.nan])
@pytest.mark.usefixtures("isa")
def test_one_bad_pixel_changes_no_bit_far_from_it(value, rng):
    layer = Layer((1, 64, 64, 64), (64, 64, 4, 4), DOUBLING)
    inputs, _ = layer.arrays(rng, "float32")
    clean = conv_transpose(*inputs, **layer.options)
    inputs[0][..., 30, 31] = value
    y = conv_transpose(*inputs, **layer.options)
    y[..., 56:66, 58:68] = clean[..., 56:66, 58:68]
    assert_same_bits(y, clean)


@pytest.mark.parametrize("kind", ["pixel_of_10000", "zeros", "sparse"])
@pytest.mark.parametrize("name", WINOGRAD_LAYERS)
def test_giving_way_does_not_depend_on_the_thread_count(name, kind, set_threads, rng):
    problem = spoiled(LAYERS[name], DATA[kind], rng)
    set_threads(1)
    expected = our_results(*problem)
    set_threads(5)
    for actual, wanted in zip(our_results(*problem), expected, strict=True):
        assert_same_bits(actual, wanted)


@pytest.mark.parametrize("tainted", [1, 3], ids=["weight", "cotangent"])
def test_one_infinity_in_a_planar_depthwise_layer_changes_no_bit_of_far_channels(tainted, rng):
    layer = Layer((1, 256, 24, 61), (256, 1, 4, 3), DOUBLING | {"groups": 256})
    inputs, dy = layer.arrays(rng, "float32")
    y, dx, dweight, _ = our_results(inputs, dy, layer.options)
    [*inputs, dy][tainted].flat[0] = np.inf
    results = our_results(inputs, dy, layer.options)
    assert_same_bits(results[0][:, 192:], y[:, 192:])
    assert_same_bits(results[1][:, 192:], dx[:, 192:])
    assert_same_bits(results[2][192:], dweight[192:])
