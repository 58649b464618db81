"""Random ONNX nodes, and their comparison with an oracle."""

import numpy as np

from .checks import assert_close
from .draws import pick
from .onnx_nodes import by_pyinterp

COORDINATE_MODES = [
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel"),
    *("align_corners", "asymmetric", "tf_crop_and_resize"),
]
NEAREST_MODES = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def assert_agrees(oracle, operator, inputs, attributes, device, error):
    y, expected = (
        by_pyinterp(operator, inputs, attributes, device),
        oracle(operator, inputs, attributes),
    )
    shapes = [x.shape if x is not None and x.ndim > 1 else x for x in inputs]
    message = f"{operator} of {shapes} with {attributes}"
    assert_close(y, expected, 0, error, err_msg=message)


def random_resize(rng, shape, axes, coordinate_mode, mode):
    """Scales and regions are sixteenths, which every library's floats hold exactly."""
    attributes = {"mode": mode, "coordinate_transformation_mode": coordinate_mode}
    if mode == "nearest":
        attributes["nearest_mode"] = pick(rng, NEAREST_MODES)
    else:
        attributes |= {name: pick(rng, [0, 1]) for name in ("antialias", "exclude_outside")}
        attributes["cubic_coeff_a"] = pick(rng, [-0.5, -0.75, -1.0])
    roi = scales = sizes = None
    if coordinate_mode == "tf_crop_and_resize":
        roi = rng.integers(-4, 21, 2 * len(axes)) / 16
        attributes["extrapolation_value"] = pick(rng, [0.0, 7.5])
    if rng.random() < 0.4:
        lowest = [-(-16 // shape[axis]) for axis in axes]
        scales = (rng.integers(lowest, 48) / 16).astype(np.float32)
    else:
        sizes = rng.integers(1, 16, len(axes))
        policies = ["stretch", "stretch", "not_larger", "not_smaller"]
        attributes["keep_aspect_ratio_policy"] = pick(rng, policies)
    return [roi, scales, sizes], attributes | {"axes": axes}


def random_sampling(rng, rank, reach):
    x = rng.standard_normal((2, 2, *rng.integers(2, 5, rank)), np.float32)
    grid = rng.uniform(-reach, reach, (2, *rng.integers(1, 3, rank - 1), 3, rank))
    return [x, grid.astype(np.float32)]


def random_layer(rng, rank, group, dtype):
    """Return the inputs, the attributes but those that crop, and the uncropped lengths."""
    lengths, kernel, strides, dilations = (rng.integers(1, top, rank) for top in (5, 4, 4, 3))
    extra = rng.integers(0, strides)
    inputs, outputs = rng.integers(1, 3, 2)
    shapes = (2, group * inputs, *lengths), (group * inputs, outputs, *kernel), (group * outputs,)
    x, weight, bias = (rng.standard_normal(shape, dtype) for shape in shapes)
    lists = {"strides": strides, "dilations": dilations, "output_padding": extra}
    attributes = {name: value.tolist() for name, value in lists.items()} | {"group": group}
    if rng.random() < 0.5:
        attributes["kernel_shape"] = kernel.tolist()
    uncropped = (lengths - 1) * strides + (kernel - 1) * dilations + 1 + extra
    return [x, weight, bias][: pick(rng, [2, 3])], attributes, uncropped
