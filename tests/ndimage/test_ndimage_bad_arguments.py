"""Bad arguments raise what SciPy raises, with a message that names them."""

import numpy as np
import pytest
from scipy import ndimage as scipy_ndimage
from support.refusals import assert_mentions, refusals

import pyinterp
from pyinterp import ndimage

X = np.ones((3, 4))
OVERLAPPING = np.lib.stride_tricks.as_strided(np.zeros(6), X.shape, (8, 8))
GOOD = {
    "zoom": {"zoom": 1.1},
    "shift": {"shift": 0.5},
    "rotate": {"angle": 10, "reshape": False},
    "affine_transform": {"matrix": [[1, 0.5], [0, 1]], "output_shape": (3, 4)},
    "map_coordinates": {"coordinates": np.zeros((2, 3, 4))},
    "spline_filter": {},
    "spline_filter1d": {},
}


def call(module, name, **options):
    return getattr(module, name)(**{"input": X, **GOOD[name], **options})


def assert_refused_like_scipy(options, error, words):
    with pytest.raises(error) as caught:
        call(ndimage, **options)
    assert_mentions(caught, words)
    with pytest.raises(error):
        call(scipy_ndimage, **options)


@pytest.mark.parametrize("name", GOOD)
@refusals(
    ({"order": 6}, RuntimeError, "order", "6", "to 5"),
    ({"order": -1}, RuntimeError, "order", "-1"),
    ({"order": 2.5}, TypeError, "order", "2.5"),
    ({"mode": "edge"}, RuntimeError, "mode", "'edge'", "'grid-wrap'"),
    ({"mode": ["wrap"]}, RuntimeError, "mode", "['wrap']"),
    ({"input": X.astype(object)}, RuntimeError, "input", "object", "float64"),
    ({"output": np.ones((4, 3))}, RuntimeError, "output", "(4, 3)", "(3, 4)"),
    ({"output": np.broadcast_to(1.0, (3, 4))}, ValueError, "output", "read-only"),
    ({"output": "bool"}, RuntimeError, "output", "numeric"),
    ({"output": "U3"}, RuntimeError, "output", "U3"),
    ({"output": "floot"}, TypeError, "output", "floot"),
    ({"input": X + 1j, "output": "f"}, RuntimeError, "output", "complex", "float32"),
    ({"input": X + 1j, "output": X.copy()}, RuntimeError, "output", "complex", "float64"),
)
def test_shared_arguments_are_refused_as_in_scipy(name, options, error, words):
    assert_refused_like_scipy({"name": name, **options}, error, words)


@refusals(
    ({"name": "zoom", "input": 1.0}, RuntimeError, "input", "()"),
    ({"name": "zoom", "zoom": (1, 2, 3)}, RuntimeError, "zoom", "2 axes", "(3,)"),
    ({"name": "zoom", "zoom": -1}, ValueError, "zoom", "-1", "negative"),
    ({"name": "zoom", "zoom": np.nan}, ValueError, "zoom", "nan"),
    ({"name": "zoom", "zoom": 1e12}, ValueError, "zoom", "2**50"),
    ({"name": "zoom", "zoom": "2"}, TypeError, "zoom", "'2'"),
    ({"name": "shift", "input": 1.0}, RuntimeError, "input", "()"),
    ({"name": "shift", "shift": [1]}, RuntimeError, "shift", "2 axes", "(1,)"),
    ({"name": "shift", "shift": "a"}, TypeError, "shift"),
    ({"name": "shift", "shift": None}, TypeError, "shift", "None"),
    ({"name": "shift", "shift": 1j}, TypeError, "shift", "real"),
    ({"name": "shift", "cval": 1j}, TypeError, "cval", "1j", "float64"),
    ({"name": "shift", "cval": None}, TypeError, "cval", "None"),
    ({"name": "rotate", "input": [1.0]}, ValueError, "input", "two axes", "(1,)"),
    ({"name": "rotate", "axes": (0, 1, 1)}, ValueError, "axes", "pair", "(0, 1, 1)"),
    ({"name": "rotate", "axes": (0, 0.5)}, ValueError, "axes", "0.5"),
    ({"name": "rotate", "axes": (0, 2)}, ValueError, "axes", "(0, 2)", "-2 to 1"),
    ({"name": "rotate", "axes": 1}, TypeError, "axes", "pair"),
    ({"name": "rotate", "angle": [1, 2, 3]}, ValueError, "angle", "(3,)"),
    ({"name": "affine_transform", "matrix": 1}, RuntimeError, "matrix", "()", "(2, 3)"),
    ({"name": "affine_transform", "matrix": [1, 1, 1]}, RuntimeError, "matrix", "(3,)"),
    ({"name": "affine_transform", "matrix": np.eye(2, 1)}, RuntimeError, "matrix", "(2, 1)"),
    ({"name": "affine_transform", "matrix": np.ones((3, 3))}, ValueError, "last row", "[0, 0, 1]"),
    ({"name": "affine_transform", "offset": [1, 2, 3]}, RuntimeError, "offset", "(3,)"),
    ({"name": "affine_transform", "offset": [[1], [2]]}, RuntimeError, "offset", "(2, 1)"),
    ({"name": "affine_transform", "output_shape": ()}, RuntimeError, "output_shape", "()"),
    ({"name": "affine_transform", "output_shape": 3}, TypeError, "output_shape", "3"),
    ({"name": "affine_transform", "output_shape": (2, -1)}, ValueError, "output_shape", "-1"),
    ({"name": "affine_transform", "output_shape": (2,)}, RuntimeError, "matrix", "(2, 1)"),
    ({"name": "affine_transform", "output_shape": (2, 2, 2)}, RuntimeError, "matrix", "offset"),
    ({"name": "map_coordinates", "coordinates": [1, 2]}, RuntimeError, "coordinates", "(2,)"),
    ({"name": "map_coordinates", "coordinates": [[1]]}, RuntimeError, "coordinates", "(1, 1)"),
    ({"name": "map_coordinates", "coordinates": [[1j], [1]]}, TypeError, "coordinates", "real"),
    ({"name": "map_coordinates", "coordinates": [["a"], ["b"]]}, RuntimeError, "coordinates"),
    ({"name": "spline_filter", "order": 1}, RuntimeError, "order", "2 to 5"),
    ({"name": "spline_filter1d", "axis": 2}, np.exceptions.AxisError, "axis 2"),
    ({"name": "spline_filter1d", "axis": 0.5}, TypeError, "axis", "0.5"),
    ({"name": "spline_filter1d", "input": 1.0}, np.exceptions.AxisError, "axis -1"),
)
def test_each_functions_own_arguments_are_refused_as_in_scipy(options, error, words):
    assert_refused_like_scipy(options, error, words)


@refusals(
    ({"name": "shift", "shift": (0, np.nan)}, ValueError, "shift", "finite", "nan"),
    ({"name": "zoom", "zoom": np.inf}, ValueError, "zoom", "finite", "inf"),
    ({"name": "rotate", "angle": np.inf}, ValueError, "angle", "finite", "inf"),
    ({"name": "rotate", "axes": (0, -2)}, ValueError, "axes", "twice"),
    ({"name": "affine_transform", "matrix": [1, np.inf]}, ValueError, "matrix", "finite"),
    ({"name": "affine_transform", "offset": np.nan}, ValueError, "offset", "finite"),
    ({"name": "shift", "output": int, "cval": np.nan}, ValueError, "cval", "nan", "int64"),
    ({"name": "shift", "input": np.ma.masked_equal(X, 1)}, TypeError, "input", "mask"),
    ({"name": "shift", "output": OVERLAPPING}, ValueError, "output has the strides", "(8, 8)"),
    ({"name": "shift", "output": "f4,,"}, TypeError, "output", "f4,,"),
    ({"name": "shift", "output": np.ma.masked_equal(X, 1)}, TypeError, "output", "mask"),
    ({"name": "map_coordinates", "input": X[:0], "mode": "wrap"}, ValueError, "(0, 4)", "empty"),
    (
        {"name": "map_coordinates", "input": np.ones([1] * 13), "coordinates": np.ones((13, 1))},
        *(ValueError, "13 axes", "at most 8"),
    ),
)
def test_what_has_no_right_answer_is_refused(options, error, words):
    with pytest.raises(error) as caught:
        call(ndimage, **options)
    assert_mentions(caught, words)


@pytest.mark.parametrize("name", GOOD)
@pytest.mark.parametrize("output", [np.ones((3, 4)), np.int32], ids=["array", "integers"])
def test_a_gradient_is_never_dropped_into_output(name, output):
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match="gradient"):
        call(ndimage, name, input=tape.watch(X), output=output)


def test_a_zoom_factor_cannot_be_a_tensor():
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match="zoom must be a number"):
        ndimage.zoom(X, tape.watch(2.0))


@pytest.mark.parametrize("name", GOOD)
def test_output_must_be_on_the_inputs_device(accelerator, name):
    with pytest.raises(ValueError, match="different devices"):
        call(ndimage, name, output=pyinterp.to_device(X, accelerator))
