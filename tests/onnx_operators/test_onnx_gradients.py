"""Tensors go through each operator, on every device."""

import numpy as np
import pytest
from support.checks import assert_is_derivative, assert_within, central_difference
from support.onnx_nodes import by_pyinterp

import pyinterp

CROP = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 3.0}
CUBIC = {"mode": "cubic", "antialias": 1, "exclude_outside": 1}
LAYER = [(2, 4, 3, 2), (4, 3, 2, 3), (6,)]
# The operator, the shapes of its data, its other inputs and its attributes.
NODES = {
    "nearest": ("Resize", [(4, 5)], [None, [2.3, 0.6]], {"nearest_mode": "ceil"}),
    "antialias": ("Resize", [(9, 5)], [None, None, [4, 8]], CUBIC),
    "crop": ("Resize", [(6, 5)], [[1.3, 0.2, -0.1, 0.7], None, [5, 3]], CROP | CUBIC),
    "one-row-crop": ("Resize", [(6, 5)], [[0.3, 0.2, 0.4, 0.2], None, [1, 3]], CROP | CUBIC),
    "outside": ("Resize", [(6, 5)], [[2, 0, 3, 1], None, [5, 3]], CROP),
    "grid_sample": ("GridSample", [(2, 2, 5, 4), (2, 3, 3, 2)], [], {"mode": "cubic"}),
    "affine_grid": ("AffineGrid", [(2, 2, 3)], [[2, 1, 3, 4]], {"align_corners": 1}),
    "pads": ("ConvTranspose", LAYER, [], {"group": 2, "strides": [2, 3], "pads": [0, 2, 1, 0]}),
    "same": ("ConvTranspose", LAYER, [], {"group": 2, "strides": [5, 2], "auto_pad": "SAME_UPPER"}),
}


@pytest.mark.parametrize("name", NODES)
def test_first_and_second_derivatives_are_the_differences(name, device, rng):
    operator, shapes, settings, attributes = NODES[name]
    arrays, directions = ([rng.standard_normal(shape) for shape in shapes] for _ in range(2))
    everything = tuple(range(len(shapes)))

    def loss(*data):
        return np.sum(np.sin(by_pyinterp(operator, [*data, *settings], attributes, device) / 4))

    def slope_of(function):
        def slope(*data):
            gradients = pyinterp.grad(function, everything)(*data)
            return sum(np.sum(g * d) for g, d in zip(gradients, directions, strict=True))

        return slope

    for function in (loss, slope_of(loss)):
        difference = central_difference(function, arrays, directions, step=1e-6)
        assert_is_derivative(slope_of(function)(*arrays), difference)


@pytest.mark.parametrize(
    ("channels", "outputs", "group"), [(32, 32, 1), (32, 3, 1), (16, 16, 16), (2, 2, 1)]
)
@pytest.mark.parametrize("kernel", [2, 4])
def test_an_extended_start_only_moves_the_output(channels, outputs, group, kernel, device, rng):
    """No other function gives the engine a negative padding, so try each kind of layer."""
    shapes = (2, channels, 12, 13), (channels, outputs // group, kernel, kernel)
    arrays = [rng.standard_normal(shape) for shape in shapes]
    plain = {"group": group, "strides": [2, 2]}
    extended = plain | {"auto_pad": "SAME_UPPER", "output_shape": [28 + kernel, 28 + kernel]}
    (y, pullback), (longer, longer_pullback) = (
        pyinterp.vjp(lambda *data, a=a: by_pyinterp("ConvTranspose", data, a, device), *arrays)
        for a in (plain, extended)
    )
    assert_within(longer, np.pad(y, [(0, 0), (0, 0), (3, 3), (2, 2)]), 1e-12)
    dy = rng.standard_normal(longer.shape)
    for found, expected in zip(longer_pullback(dy), pullback(dy[..., 3:-3, 2:-2]), strict=True):
        assert_within(found, expected, 1e-11)


def test_the_extrapolation_value_has_no_part_in_a_tangent():
    def crop(x):
        return pyinterp.onnx.resize(
            x, [-0.5, 1.5], sizes=[5], mode="linear", **CROP | {"extrapolation_value": -1}
        )

    _, tangent = pyinterp.jvp(crop, (np.arange(5.0),), (np.ones(5),))
    assert tangent.tolist() == [0, 1, 1, 1, 0]
