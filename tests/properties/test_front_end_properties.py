"""Drawn calls of `ndimage` and `onnx`, against SciPy and the onnx package's reference."""

from dataclasses import replace

import numpy as np
from support import onnx_problems, scipy_problems
from support.checks import assert_close
from support.onnx_nodes import by_reference
from support.strategies import for_fewer_cases, for_many_cases

from pyinterp import ndimage


@for_many_cases
def test_ndimage_transforms(draws):
    dtype = draws.pick(["float64", "float64", "float32", "complex128", "uint8", "int16", "int64"])
    choices = scipy_problems.KINDS, [1, 2, 2, 3, 4], range(6), scipy_problems.MODES, [True, False]
    problem = scipy_problems.random_problem(draws.rng, *map(draws.pick, choices), dtype)
    actual = replace(problem, x=draws.laid_out(problem.x)).solved_by(ndimage).astype(dtype)
    tolerance = 1e-5 if dtype == "float32" else scipy_problems.TOLERANCE
    scipy_problems.assert_agrees(problem, actual, tolerance)


@for_many_cases
def test_ndimage_filters(draws):
    x = draws.array(draws.shape(draws.pick([1, 2, 3])), draws.pick(["f8", "f4", "u1"]))
    order, mode = draws.pick(range(2, 6)), draws.pick(scipy_problems.MODES)
    axis = draws.pick([None, *range(x.ndim)])
    if axis is None:
        axes, actual = range(x.ndim), ndimage.spline_filter(x, order, mode=mode)
    else:
        axes, actual = [axis], ndimage.spline_filter1d(x, order, axis, mode=mode)
    expected = scipy_problems.coefficients(x.astype(float), order, mode, axes)
    assert_close(actual, expected, 0, scipy_problems.TOLERANCE)


def assert_is_the_references(operator, inputs, attributes, error):
    onnx_problems.assert_agrees(by_reference, operator, inputs, attributes, "cpu", error)


@for_many_cases
def test_onnx_resize(draws):
    mode, positions = draws.pick(["linear", "cubic"]), draws.pick(onnx_problems.COORDINATE_MODES)
    # Under this rule the reference may misread an output on the middle sample.
    lengths = [2, 4, 6, 8] if positions == "half_pixel_symmetric" else range(1, 10)
    shape = [draws.pick(lengths) for _ in range(draws.pick([1, 2, 3]))]
    axes = draws.rng.permutation(len(shape))[: draws.pick([1, 2])].tolist()
    settings, attributes = onnx_problems.random_resize(draws.rng, shape, axes, positions, mode)
    # With another axis's inexact scale, it takes the sample before a position such as 7 + 1e-15.
    if (sizes := settings[2]) is not None and np.any(8 * sizes % np.take(shape, axes)):
        attributes["keep_aspect_ratio_policy"] = "stretch"
    # The reference works out the cubic's weights in float32.
    error = 1e-5 if mode == "cubic" else 1e-13
    assert_is_the_references("Resize", [draws.rng.random(shape), *settings], attributes, error)


@for_fewer_cases
def test_onnx_grid_sample(draws):
    mode = draws.pick(["linear", "nearest", "cubic"])
    padding = draws.pick(["zeros", "border", "reflection"])
    attributes = {"mode": mode, "padding_mode": padding, "align_corners": draws.pick([0, 1])}
    # With these two the reference clamps the position, and not each tap.
    reach = 1 if (mode, padding) == ("cubic", "border") else 1.5
    inputs = onnx_problems.random_sampling(draws.rng, draws.pick([1, 2, 2, 3]), reach)
    assert_is_the_references("GridSample", inputs, attributes, 1e-5)


@for_fewer_cases
def test_onnx_affine_grid(draws):
    rank, corners = draws.pick([2, 3]), draws.pick([0, 1])
    size = np.array([2, 1, *(n + corners for n in draws.shape(rank))])
    inputs = [draws.rng.random((2, rank, rank + 1)), size]
    assert_is_the_references("AffineGrid", inputs, {"align_corners": corners}, 1e-13)


@for_fewer_cases
def test_onnx_conv_transpose(draws):
    inputs, attributes, _ = onnx_problems.random_layer(draws.rng, draws.pick([1, 2, 3]), 1, "f8")
    attributes["auto_pad"] = draws.pick(["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
    assert_is_the_references("ConvTranspose", inputs, attributes, 1e-13)
