"""A bad argument is refused before any work, with a message that names the values."""

import numpy as np
import pytest
from support import dtypes
from support.refusals import EITHER, assert_mentions, refusals

import pyinterp

SHAPES = {"input": (2, 6, 9, 11), "weight": (6, 5, 3, 4), "bias": (5,)}


def call(shapes=SHAPES, **options):
    arrays = {name: np.ones(shape) for name, shape in (SHAPES | shapes).items()}
    return pyinterp.conv_transpose2d(**arrays | options)


@refusals(
    ({"stride": 0}, ValueError, "stride", "0"),
    ({"stride": (2, -3)}, ValueError, "stride", "-3"),
    ({"stride": (2, 2, 2)}, ValueError, "stride", "(2, 2, 2)"),
    ({"stride": ()}, ValueError, "stride"),
    ({"stride": 1.5}, TypeError, "stride", "1.5"),
    ({"stride": (2.0, 2.0)}, TypeError, "stride", "2.0"),
    ({"stride": None}, TypeError, "stride", "None"),
    ({"stride": 2**70}, ValueError, "stride", str(2**70)),
    ({"dilation": 0}, ValueError, "dilation", "0"),
    ({"dilation": (1, 2, 3)}, ValueError, "dilation", "(1, 2, 3)"),
    ({"dilation": "2"}, TypeError, "dilation", "2"),
    ({"padding": -1}, ValueError, "padding", "-1"),
    ({"padding": [(0, -2), 0]}, ValueError, "padding", "-2"),
    ({"padding": (1, 1, 1, 1)}, ValueError, "padding", "(1, 1, 1, 1)"),
    ({"padding": [(1, 2, 3), 0]}, ValueError, "padding", "(1, 2, 3)"),
    ({"padding": "valid"}, ValueError, "padding", "valid", "same"),
    ({"padding": ("same", 1)}, EITHER, "padding", "same"),
    ({"padding": 0.5}, TypeError, "padding", "0.5"),
    ({"padding": None}, TypeError, "padding", "None"),
    ({"padding": (0, 7)}, ValueError, "padding", "(0, 7)", "11"),
    ({"padding": [(40, 0), 0]}, ValueError, "padding", "40", "9"),
    ({"output_padding": 1}, ValueError, "output_padding=1", "stride=1", "dilation=1"),
    ({"output_padding": 3, "stride": (4, 3)}, ValueError, "output_padding=3", "(4, 3)"),
    ({"output_padding": 3, "dilation": 3, "stride": 2}, ValueError, "output_padding=3", "=2"),
    ({"output_padding": -1}, ValueError, "output_padding", "-1"),
    ({"output_padding": (0, 0, 0)}, ValueError, "output_padding", "(0, 0, 0)"),
    ({"groups": 0}, ValueError, "groups", "0"),
    ({"groups": -2}, ValueError, "groups", "-2"),
    ({"groups": 4}, ValueError, "groups", "4", "6"),
    ({"groups": 12}, ValueError, "groups", "12", "6"),
    ({"groups": 2}, ValueError, "bias", "5", "10"),
    ({"groups": 1.0}, TypeError, "groups", "1.0"),
    ({"groups": (1, 1)}, TypeError, "groups", "(1, 1)"),
    ({"weight": None}, TypeError, "weight"),
    ({"bias": 1.0}, EITHER, "bias"),
)
def test_a_bad_setting_is_refused(options, error, words):
    call(), call(stride=(2, 2))  # No cache may take an equal float for an integer.
    with pytest.raises(error) as caught:
        call(**options)
    assert_mentions(caught, words)


@refusals(
    ({"input": (9, 11)}, ValueError, "input", "(9, 11)"),
    ({"input": (2, 6, 3, 9, 11)}, ValueError, "input", "(2, 6, 3, 9, 11)"),
    ({"input": (2, 7, 9, 11)}, ValueError, "input", "weight", "7", "6"),
    ({"input": (2, 6, 0, 11)}, ValueError, "input", "0"),
    ({"weight": (6, 5, 3)}, ValueError, "weight", "(6, 5, 3)"),
    ({"weight": (6, 5, 3, 3, 3)}, ValueError, "weight", "(6, 5, 3, 3, 3)"),
    ({"weight": (5, 6, 3, 4)}, ValueError, "weight", "(5, 6, 3, 4)"),
    ({"weight": (6, 5, 0, 4)}, ValueError, "weight", "(6, 5, 0, 4)"),
    ({"bias": (6,)}, ValueError, "bias", "(6,)", "5"),
    ({"bias": (1,)}, ValueError, "bias", "(1,)", "5"),
    ({"bias": (5, 1, 1)}, ValueError, "bias", "(5, 1, 1)"),
)
def test_shapes_that_do_not_fit_are_refused(options, error, words):
    with pytest.raises(error) as caught:
        call(options)
    assert_mentions(caught, words)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("dtype", ["uint8", "int64", "bool", *dtypes.COMPLEXES])
def test_an_array_of_anything_but_floats_is_refused(name, dtype):
    with pytest.raises(TypeError) as caught:
        call(**{name: np.ones(SHAPES[name], dtype)})
    assert_mentions(caught, [name, dtype, "float"])


def test_an_empty_batch_does_not_excuse_a_bad_setting():
    with pytest.raises(ValueError, match="padding"):
        call({"input": (0, 6, 9, 11)}, padding=20)


def test_a_bad_setting_is_refused_on_a_tape_too():
    with pyinterp.Tape() as tape, pytest.raises(ValueError, match="groups"):
        call(weight=tape.watch(np.ones(SHAPES["weight"])), groups=4)
