"""The settings of the transposed convolution layers."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pyinterp
from pyinterp import nn

LAYERS = {1: nn.ConvTranspose1d, 2: nn.ConvTranspose2d, 3: nn.ConvTranspose3d}


@pytest.mark.parametrize(
    ("rank", "settings"),
    [
        (1, {}),
        (1, {"stride": 3, "padding": (2, 0), "output_padding": 2}),
        (1, {"stride": [2], "padding": [(1, 1)]}),
        (2, {"stride": 2, "padding": (2, 0)}),
        (2, {"stride": (2, 3), "padding": ((0, 1), 2), "dilation": (2, 1), "groups": 2}),
        (2, {"stride": (2, 5), "padding": "same"}),
        (3, {"stride": np.array([1, 2, 2]), "padding": 1, "output_padding": (0, 1, 0)}),
    ],
)
@pytest.mark.parametrize("batch", [(), (2,)])
def test_a_layer_is_the_function_on_its_parameters(rank, settings, batch, rng):
    layer = LAYERS[rank](4, 6, 3, **settings, bias_init=nn.init.normal(), rng=rng)
    x = rng.standard_normal((*batch, 4, *(4,) * rank), np.float32)
    function = getattr(pyinterp, f"conv_transpose{rank}d")
    expected = function(x, np.asarray(layer.weight), np.asarray(layer.bias), **settings)
    assert_array_equal(layer(x), expected, strict=True)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_a_layer_trains_in_its_dtype(dtype):
    layer = nn.ConvTranspose2d(2, 2, 2, 2, rng=0, dtype=dtype)
    with pyinterp.Tape() as tape:
        y = layer(np.ones((1, 2, 2, 2), dtype))
        loss = y.sum()
    nn.SGD(layer.parameters(), lr=0.25).step(tape.gradient(loss, layer.parameters()))
    assert y.dtype == layer.weight.dtype == dtype
    assert_array_equal(np.asarray(layer.bias), np.full(2, -4, dtype), strict=True)


@pytest.mark.parametrize("output_size", [(8, 12), [8, 12], (1, 1, 8, 12), np.array([8, 12])])
def test_output_size_replaces_the_output_padding(output_size, rng):
    x = rng.standard_normal((1, 1, 4, 4), np.float32)
    layer, expected = (
        nn.ConvTranspose2d(1, 1, 3, (2, 3), 1, extra, rng=0) for extra in [(0, 1), (1, 2)]
    )
    assert_array_equal(layer(x, output_size=output_size), expected(x))
    assert layer(x).shape == (1, 1, 7, 11)


@pytest.mark.parametrize(
    ("settings", "reachable"),
    [
        ({"stride": 3}, [12, 13, 14]),
        ({"stride": 2, "padding": (2, 1)}, [6, 7]),
        ({"dilation": 2}, [8, 9]),
        ({"stride": 2, "padding": "same", "output_padding": 1}, [8]),
    ],
)
def test_output_size_is_reached_or_refused(settings, reachable):
    layer, x = nn.ConvTranspose1d(1, 1, 3, **settings), np.ones((1, 4), np.float32)
    assert [layer(x, [size]).shape[-1] for size in reachable] == reachable
    for size in (reachable[0] - 1, reachable[-1] + 1):
        with pytest.raises(ValueError, match=rf"output_size=\[{size}\].*\({reachable[-1]},\)$"):
            layer(x, [size])


@pytest.mark.parametrize(
    ("shape", "output_size", "error", "message"),
    [
        ((1, 1, 4, 4), (9, 11), ValueError, r"\(1, 1, 4, 4\).*from \(9, 9\) to \(10, 10\)"),
        ((1, 1, 4, 4), (1, 9, 9), ValueError, "output_size=.* has 3 entries"),
        ((1, 1, 4, 4), (9.0, 9), TypeError, "output_size must be an integer, not 9.0"),
        ((4, 4), (9, 9), ValueError, r"2 spatial axes.*\(4, 4\)"),
    ],
)
def test_a_bad_output_size_is_named(shape, output_size, error, message):
    with pytest.raises(error, match=message):
        nn.ConvTranspose2d(1, 1, 3, 2)(np.ones(shape, np.float32), output_size)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"in_channels": 0}, ValueError, "in_channels .* not 0"),
        ({"out_channels": 2.0}, TypeError, "out_channels .* not 2.0"),
        ({"groups": 0}, ValueError, "groups .* not 0"),
        ({"groups": 3}, ValueError, "groups=3 does not divide in_channels, 4"),
        ({"groups": 4}, ValueError, "groups=4 does not divide out_channels, 6"),
        ({"kernel_size": (3, 3, 3)}, ValueError, r"kernel_size=\(3, 3, 3\) has 3 entries"),
        ({"kernel_size": 2**40}, ValueError, "kernel_size=.* over 2"),
        ({"stride": 0}, ValueError, "stride .* not 0"),
        ({"padding": "full"}, ValueError, "'same', not 'full'"),
        ({"padding": -1}, ValueError, "padding .* not -1"),
        ({"output_padding": 1}, ValueError, "output_padding=1 must be below stride=1"),
        ({"bias": np.zeros(6)}, TypeError, "bias must be True or False"),
        ({"dtype": np.int32}, TypeError, "dtype must be one of float16, .*float64, not int32"),
        (
            {"dtype": np.complex64},
            TypeError,
            "dtype must be one of float16, .*float64, not complex64",
        ),
        ({"dtype": "floot"}, TypeError, "dtype must be a NumPy dtype, not 'floot'"),
        ({"rng": "seed"}, TypeError, "rng must be .* not 'seed'"),
        ({"rng": -1}, ValueError, "rng must be .* not -1"),
        ({"weight_init": 0.0}, TypeError, "weight_init must be a function"),
        ({"weight_init": nn.init.bilinear}, TypeError, r"weight_init=init\.bilinear\("),
        ({"bias_init": lambda shape, rng: [0.0]}, ValueError, r"bias_init .*\(1,\).*\(6,\)"),
        ({"bias_init": nn.init.constant(1), "bias": False}, ValueError, "bias=False"),
    ],
)
def test_a_bad_setting_is_named_when_the_layer_is_made(settings, error, message):
    with pytest.raises(error, match=message):
        nn.ConvTranspose2d(**{"in_channels": 4, "out_channels": 6, "kernel_size": 3} | settings)
