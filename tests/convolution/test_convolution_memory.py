"""Scratch memory is the packed weights and a few tiles: no column buffer, no converted copy."""

import gc
import sys
import weakref

import numpy as np
import pytest
from support.processes import in_fresh_process

import pyinterp

TILE_MEGABYTES = 12
DOUBLING = {"stride": 2, "padding": 1}


def scratch_megabytes(x_shape, weight_shape, options, dtype, channels_last):
    """Of the forward pass, then of the backward pass."""
    import numpy as np
    from support.convolution_checks import conv_transpose
    from support.processes import peak_megabytes

    import pyinterp

    if channels_last:
        x = np.moveaxis(np.ones((x_shape[0], *x_shape[2:], x_shape[1]), dtype), -1, 1)
    else:
        x = np.ones(x_shape, dtype)
    x *= 2.0**-10  # so that no sum overflows float16
    weight = np.ones(weight_shape, dtype)
    bias = np.ones(weight_shape[1] * options.get("groups", 1), dtype)
    before = peak_megabytes()
    y, pullback = pyinterp.vjp(lambda *inputs: conv_transpose(*inputs, **options), x, weight, bias)
    forward = peak_megabytes() - before - y.nbytes / 2**20
    y[...] = 2.0**-10
    results = [y, *pullback(y)]
    return forward, peak_megabytes() - before - sum(result.nbytes for result in results) / 2**20


# In each layer the largest input is over 32 MB, because a tape copies smaller ones.
@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
@pytest.mark.parametrize(
    ("x_shape", "weight_shape", "options", "dtype", "channels_last"),
    [
        pytest.param((1, 32, 520, 520), (32, 8, 4, 4), DOUBLING, "f4", False, id="one_image"),
        pytest.param((1, 32, 730, 730), (32, 4, 4, 4), DOUBLING, "f2", True, id="half_nhwc"),
        pytest.param(
            (1, 8, 1030, 1030), (8, 1, 4, 4), DOUBLING | {"groups": 8}, ">f4", False, id="depthwise"
        ),
        pytest.param((1, 4, 2_100_000), (4, 2, 8), {"stride": 4}, "f4", False, id="signal"),
        pytest.param((1, 8, 102, 102, 102), (8, 2, 3, 3, 3), DOUBLING, "f4", False, id="volume"),
        pytest.param((16500, 32, 4, 4), (32, 8, 4, 4), DOUBLING, "f4", False, id="large_batch"),
        pytest.param((2, 730, 4, 4), (730, 730, 4, 4), DOUBLING, "f4", False, id="large_weight"),
    ],
)
def test_a_large_layer_needs_little_beyond_its_results(
    x_shape, weight_shape, options, dtype, channels_last
):
    arguments = (x_shape, weight_shape, options, dtype, channels_last)
    forward, backward = in_fresh_process(scratch_megabytes, *arguments, OMP_NUM_THREADS="4")
    packed_weights = 4 * np.prod(weight_shape) / 2**20
    assert forward < packed_weights + TILE_MEGABYTES
    # A tape sums gradients in native float32, and converts them to the input's dtype at the end.
    unconverted_gradient = 0 if dtype == "f4" else 4 * np.prod(x_shape) / 2**20
    assert backward < packed_weights + unconverted_gradient + TILE_MEGABYTES


def test_a_tape_does_not_keep_the_input_alive_unless_the_weight_is_watched():
    x, weight = np.ones((2, 40, 50)), np.ones((2, 3, 2, 2))
    alive = weakref.ref(x)
    y, pullback = pyinterp.vjp(lambda x: pyinterp.conv_transpose2d(x, weight), x)
    del x
    gc.collect()
    assert alive() is None
    assert np.all(pullback(np.ones(y.shape))[0] == 12)
