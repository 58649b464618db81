"""The forms that inputs and attributes may take, and the errors for the rest."""

import numpy as np
import pytest
from support.onnx_nodes import OPERATORS, import_onnx
from support.processes import in_fresh_process
from support.refusals import assert_mentions, refusals

import pyinterp
from pyinterp import onnx

CROP = {"coordinate_transformation_mode": "tf_crop_and_resize"}
VALID = {
    "Resize": {"X": np.ones((3, 4)), "sizes": [5, 6]},
    "GridSample": {"X": np.ones((1, 1, 3, 4)), "grid": np.zeros((1, 2, 2, 2))},
    "AffineGrid": {"theta": np.ones((1, 2, 3)), "size": [1, 1, 3, 4]},
    "ConvTranspose": {"X": np.ones((1, 4, 3, 3)), "W": np.ones((4, 1, 2, 2))},
}


def call(operator, **options):
    return OPERATORS[operator][0](**(VALID[operator] | options))


def assert_refuses(operator, options, error, words):
    with pytest.raises(error) as caught:
        call(operator, **options)
    assert_mentions(caught, words)


@pytest.mark.parametrize("operator", OPERATORS)
def test_an_unknown_attribute_is_named(operator):
    assert_refuses(operator, {"colour": 1}, TypeError, [operator, "'colour'"])


@pytest.mark.parametrize("operator", OPERATORS)
def test_every_attribute_of_the_schema_is_known_and_has_its_default(operator, rng):
    package = import_onnx()
    defaults = {
        name: package.helper.get_attribute_value(attribute.default_value)
        for name, attribute in package.defs.get_schema(operator).attributes.items()
    }
    data = {
        name: rng.standard_normal(value.shape)
        for name, value in VALID[operator].items()
        if isinstance(value, np.ndarray)
    }
    np.testing.assert_array_equal(call(operator, **data, **defaults), call(operator, **data))


def test_empty_inputs_count_as_absent():
    absent = np.empty(0, np.float32)
    assert onnx.resize([1, 2], absent, absent, [4]).tolist() == [1, 1, 2, 2]
    assert onnx.resize([1, 2], [], [2], []).tolist() == [1, 1, 2, 2]


def test_only_a_crop_reads_the_roi():
    assert onnx.resize([1, 2], [1, 1, 1], [2]).tolist() == [1, 1, 2, 2]


def test_grid_sample_takes_the_names_of_opset_16(rng):
    data = {"X": rng.random((1, 1, 3, 4)), "grid": rng.random((1, 2, 2, 2))}
    for name in ("linear", "cubic"):
        old = onnx.grid_sample(**data, mode=b"bi" + name.encode())
        np.testing.assert_array_equal(old, onnx.grid_sample(**data, mode=name))


def test_an_output_shape_overrides_the_pads():
    y = onnx.conv_transpose([[[1.0, 2.0]]], [[[1.0, 10.0]]], output_shape=[2], pads=[0, 1])
    assert y.tolist() == [[[12, 20]]]


def test_an_empty_batch_is_convolved():
    assert call("ConvTranspose", X=np.ones((0, 4, 3, 3))).shape == (0, 1, 4, 4)


def test_settings_may_lie_beside_the_data(accelerator):
    x, roi, scales = (pyinterp.to_device(np.float32(v), accelerator) for v in ([1, 2], [1, 0], [2]))
    assert onnx.resize(x, roi, scales, **CROP).numpy().tolist() == [2, 2, 1, 1]


@pytest.mark.parametrize("name", ["roi", "scales"])
def test_a_setting_cannot_be_differentiated(name):
    options = CROP | {"roi": [0.0, 1.0], "scales": [2.0]}
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match=f"{name} has no gradient"):
        onnx.resize([1.0, 2.0], **(options | {name: tape.watch(np.array(options[name]))}))


@refusals(
    ({"sizes": None}, ValueError, "scales", "sizes"),
    ({"scales": [2, 2]}, ValueError, "scales=[2, 2]", "sizes=[5, 6]"),
    ({"sizes": [5]}, ValueError, "sizes=[5]", "2 entries"),
    ({"sizes": 5}, ValueError, "sizes", "list"),
    ({"sizes": [5.0, 6.0]}, TypeError, "sizes", "integers"),
    ({"sizes": [5, -1]}, ValueError, "sizes=[5, -1]", "negative"),
    ({"sizes": [2**40, 2**40]}, ValueError, "sizes", "2**50"),
    ({"X": np.ones((0, 4))}, ValueError, "sizes=[5, 6]", "empty"),
    ({"X": [["a"]]}, TypeError, "dtype of X"),
    ({"X": np.ma.array([[1.0]], mask=True)}, TypeError, "X", "mask"),
    ({"sizes": None, "scales": [2]}, ValueError, "scales=[2]", "2 entries"),
    ({"sizes": None, "scales": [1, 0]}, ValueError, "scales", "above 0"),
    ({"sizes": None, "scales": [1, np.nan]}, ValueError, "scales", "finite"),
    ({"sizes": None, "scales": [1, 2j]}, TypeError, "scales", "real"),
    ({"axes": [0, 2]}, ValueError, "axes", "range"),
    ({"axes": [1, -1]}, ValueError, "axes", "twice"),
    ({"axes": 1}, TypeError, "axes", "list"),
    ({"mode": b"area"}, ValueError, "mode", "'area'", "'cubic'"),
    ({"mode": b"\xff"}, ValueError, "mode"),
    ({"nearest_mode": 1}, TypeError, "nearest_mode", "'floor'"),
    ({"coordinate_transformation_mode": "corners"}, ValueError, "'corners'", "'align_corners'"),
    ({"keep_aspect_ratio_policy": "fit"}, ValueError, "keep_aspect_ratio_policy", "'fit'"),
    ({"antialias": 2}, TypeError, "antialias", "2"),
    ({"mode": "cubic", "cubic_coeff_a": 0.5}, ValueError, "cubic_coeff_a", "0.5", "-3"),
    ({"extrapolation_value": 1j}, TypeError, "extrapolation_value", "real"),
    (CROP, ValueError, "roi"),
    (CROP | {"roi": [0, 1]}, ValueError, "roi=[0, 1]", "4 entries"),
    (CROP | {"roi": [0, 0, 1, np.inf]}, ValueError, "roi", "finite"),
    (
        CROP | {"X": [[1, 2]], "roi": [0, 0, 1, 2], "extrapolation_value": np.nan},
        *(ValueError, "extrapolation_value=nan", "int"),
    ),
)
def test_resize_refuses(options, error, words):
    assert_refuses("Resize", options, error, words)


@refusals(
    ({"X": np.ones((1, 1))}, ValueError, "X must", "(1, 1)"),
    ({"grid": np.zeros((1, 1, 2))}, ValueError, "grid", "(1, 1, 2)"),
    ({"mode": "trilinear"}, ValueError, "mode", "'trilinear'"),
    ({"padding_mode": b"wrap"}, ValueError, "padding_mode", "'wrap'"),
    ({"align_corners": "1"}, TypeError, "align_corners"),
)
def test_grid_sample_refuses(options, error, words):
    assert_refuses("GridSample", options, error, words)


@refusals(
    ({"size": [3, 4]}, ValueError, "size", "(3, 4)"),
    ({"size": []}, ValueError, "size"),
    ({"size": [1, 1, 3, 4.5]}, TypeError, "size", "integers"),
    ({"size": [2, 1, 3, 4]}, ValueError, "theta", "(2, 2, 3)"),
)
def test_affine_grid_refuses(options, error, words):
    assert_refuses("AffineGrid", options, error, words)


@refusals(
    ({"X": [[1.0]]}, ValueError, "X must", "(1, 1)"),
    ({"X": np.ones((1,) * 6)}, ValueError, "X must", "1 to 3 spatial axes"),
    ({"X": [[[1]]]}, TypeError, "dtype of X", "float32"),
    ({"W": [[[[1.0]]]]}, ValueError, "W must", "(4,", "(1, 1, 1, 1)"),
    ({"B": [1.0, 2.0]}, ValueError, "B must", "(1,)", "(2,)"),
    ({"B": [1]}, TypeError, "dtype of B"),
    ({"group": 3}, ValueError, "group=3", "4"),
    ({"group": 0}, ValueError, "group", "from 1"),
    ({"kernel_shape": [3, 3]}, ValueError, "kernel_shape", "(2, 2)"),
    ({"strides": 2}, TypeError, "strides", "list"),
    ({"strides": [2]}, ValueError, "strides=[2]", "2 entries"),
    ({"strides": [2**40, 2**40]}, ValueError, "strides", "2**50"),
    ({"strides": [2**50, 1], "output_shape": [3, 3]}, ValueError, "strides", "2**50"),
    ({"dilations": [1, 0]}, ValueError, "dilations", "from 1"),
    ({"output_padding": [0, 1]}, ValueError, "output_padding=[0, 1]", "strides=[1, 1]"),
    ({"output_shape": [1, 1, 4, 4]}, ValueError, "output_shape", "spatial"),
    ({"output_shape": [4, 0]}, ValueError, "output_shape", "from 1"),
    ({"pads": [1, 1]}, ValueError, "pads=[1, 1]", "4 entries"),
    ({"pads": [0, 0, 0, -1]}, ValueError, "pads", "-1"),
    ({"pads": [2, 0, 2, 0]}, ValueError, "pads=[2, 0, 2, 0]", "(4, 4)"),
    ({"pads": [1, 0, 0, 0], "auto_pad": "VALID"}, ValueError, "pads", "auto_pad", "'VALID'"),
    ({"auto_pad": "SAME"}, ValueError, "auto_pad", "'SAME_UPPER'"),
)
def test_conv_transpose_refuses(options, error, words):
    assert_refuses("ConvTranspose", options, error, words)


def packages_loaded_by_a_resize():
    import sys

    import pyinterp.onnx

    pyinterp.onnx.resize([1.0, 2.0], sizes=[5])
    return sorted(sys.modules)


def test_the_onnx_package_is_not_imported():
    assert "onnx" not in in_fresh_process(packages_loaded_by_a_resize)
