"""Seeded random nodes against the onnx package's reference and ONNX Runtime.

Each sweep leaves out what its oracle refuses or gets wrong, as docs/other-libraries.md lists.
"""

import numpy as np
import pytest
from support.draws import pick
from support.onnx_nodes import by_pyinterp, by_reference, by_runtime
from support.onnx_problems import (
    COORDINATE_MODES,
    assert_agrees,
    random_layer,
    random_resize,
    random_sampling,
)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("coordinate_mode", COORDINATE_MODES)
def test_resize_is_the_references(coordinate_mode, mode, device, rng):
    # The reference works out the cubic's weights in float32.
    error = 1e-5 if mode == "cubic" else 1e-13
    for _ in range(25):
        shape = rng.integers(1, 10, rng.integers(1, 5))
        if coordinate_mode == "half_pixel_symmetric":
            shape += shape % 2  # The reference may misread an output on the middle sample.
        axes = rng.permutation(len(shape))[: rng.integers(1, 4)] - pick(rng, [0, len(shape)])
        settings, attributes = random_resize(rng, shape, axes.tolist(), coordinate_mode, mode)
        inputs = [rng.standard_normal(shape), *settings]
        assert_agrees(by_reference, "Resize", inputs, attributes, device, error)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinate_mode", COORDINATE_MODES)
def test_resize_is_the_runtimes(coordinate_mode, mode, rng):
    compared = 0
    for _ in range(20):
        x = rng.standard_normal((2, 2, *rng.integers(2, 10, 2)), np.float32)
        (roi, scales, sizes), attributes = random_resize(
            rng, x.shape, [2, 3], coordinate_mode, mode
        )
        if mode == "linear" and not attributes["antialias"]:
            attributes["exclude_outside"] = 0
        inputs = [x, None if roi is None else roi.astype(np.float32), scales, sizes]
        lengths = by_pyinterp("Resize", inputs, attributes).shape[2:]
        if np.all(np.not_equal(lengths, x.shape[2:])):
            # Its positions are float32, and renormalising past the last sample magnifies that.
            error = 5e-5 if attributes.get("exclude_outside") else 1e-5
            assert_agrees(by_runtime, "Resize", inputs, attributes, "cpu", error)
            compared += 1
    assert compared >= 8


def test_the_coordinate_mode_of_opset_11_is_the_runtimes(rng):
    attributes = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    x, absent = rng.standard_normal((5, 8), np.float32), np.empty(0, np.float32)
    assert_agrees(by_runtime, "Resize", [x, absent, np.float32([2, 0.5])], attributes, "cpu", 0)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("align_corners", [0, 1])
class TestGridSample:
    # Both oracles hold positions in float32.
    def test_it_is_the_references_at_any_rank(self, mode, padding_mode, align_corners, device, rng):
        attributes = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
        reach = 1 if (mode, padding_mode) == ("cubic", "border") else 1.5
        for rank in (1, 2, 3, 4):
            inputs = random_sampling(rng, rank, reach)
            assert_agrees(by_reference, "GridSample", inputs, attributes, device, 1e-5)

    def test_it_is_the_runtimes(self, mode, padding_mode, align_corners, rng):
        attributes = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
        for rank in (2, 2, 2) if mode == "cubic" else (2, 2, 3):
            inputs = random_sampling(rng, rank, 2.5)
            assert_agrees(by_runtime, "GridSample", inputs, attributes, "cpu", 1e-5)


@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("align_corners", [0, 1])
def test_affine_grid_is_the_references(rank, align_corners, device, rng):
    for _ in range(5):
        size = np.array([3, 1, *rng.integers(1 + align_corners, 8, rank)])
        inputs = [rng.standard_normal((3, rank, rank + 1)), size]
        attributes = {"align_corners": align_corners}
        assert_agrees(by_reference, "AffineGrid", inputs, attributes, device, 1e-13)


@pytest.mark.parametrize("auto_pad", ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize("rank", [1, 2, 3])
class TestConvTranspose:
    def test_it_is_the_references(self, rank, auto_pad, device, rng):
        for _ in range(12 // rank):
            inputs, attributes, uncropped = random_layer(rng, rank, 1, np.float64)
            attributes["auto_pad"] = auto_pad
            if auto_pad == "NOTSET":
                before = rng.integers(0, uncropped)
                attributes["pads"] = [*before.tolist(), *rng.integers(uncropped - before).tolist()]
            elif auto_pad != "VALID" and rng.random() < 0.5:
                attributes["output_shape"] = rng.integers(1, uncropped + 4).tolist()
            assert_agrees(by_reference, "ConvTranspose", inputs, attributes, device, 1e-13)

    def test_groups_and_output_shapes_are_the_runtimes(self, rank, auto_pad, rng):
        for _ in range(8):
            inputs, attributes, uncropped = random_layer(
                rng, rank, pick(rng, [1, 2, 3]), np.float32
            )
            longest = uncropped.copy()
            if not auto_pad.startswith("SAME"):
                longest += np.subtract(attributes["strides"], attributes["output_padding"]) - 1
            attributes["output_shape"] = rng.integers(1, longest + 1).tolist()
            attributes["auto_pad"] = auto_pad
            assert_agrees(by_runtime, "ConvTranspose", inputs, attributes, "cpu", 1e-5)
