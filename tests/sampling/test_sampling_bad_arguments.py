"""A bad argument is refused before any work, with a message that helps."""

import numpy as np
import pytest
from support.refusals import EITHER, assert_mentions, refusals

import pyinterp

COMMON = [
    ({"axes": (0, 2)}, ValueError, "axes", "2"),
    ({"axes": (1, -1)}, ValueError, "axes"),
    ({"axes": (0, 1.5)}, EITHER, "axes", "1.5"),
    ({"mode": "pool"}, ValueError, "mode", "pool", "linear"),
    ({"mode": "quintic"}, ValueError, "mode", "quintic", "nearest", "lanczos3"),
    ({"mode": ("linear",) * 3}, ValueError, "mode"),
    ({"mode": None}, EITHER, "mode", "None"),
    ({"boundary": "mirror"}, ValueError, "boundary", "mirror", "reflect", "renormalize"),
    ({"boundary": ("edge",) * 3}, ValueError, "boundary"),
    ({"mode": "cubic", "cubic_a": np.nan}, ValueError, "cubic_a", "nan"),
    ({"mode": "cubic", "cubic_a": "sharp"}, EITHER, "cubic_a", "sharp"),
]
GATHERING = [
    ({"fill": "black"}, EITHER, "fill", "black"),
    ({"fill": "red"}, EITHER, "fill", "red"),
    ({"fill": 1j}, EITHER, "fill"),
    ({"nan": "ignore"}, ValueError, "nan", "ignore", "propagate"),
    ({"dtype": "object"}, TypeError, "dtype", "object"),
]
COORDS = [
    ({"coords": 1.5}, ValueError, "coords"),
    ({"coords": [[[1, 2, 3]] * 4] * 3}, ValueError, "coords", "(3, 4, 3)", "2"),
    ({"coords": [[[1]] * 4] * 3}, ValueError, "coords", "axes"),
    ({"coords": [[[1j, 2]] * 4] * 3}, TypeError, "coords", "complex"),
    ({"coords": [[["1", "2"]] * 4] * 3}, TypeError, "coords"),
    ({"coords": None}, EITHER, "coords"),
]


@refusals(*COMMON, *GATHERING, *COORDS)
def test_sample_refuses_and_leaves_out_untouched(options, error, words):
    out = np.full((3, 4), 7.0)
    with pytest.raises(error) as caught:
        pyinterp.sample(np.ones((5, 6)), **{"coords": np.ones((3, 4, 2))} | options, out=out)
    assert_mentions(caught, words)
    assert np.all(out == 7)


@refusals(
    *COMMON,
    *GATHERING,
    ({"matrix": [[1, 0], [0, 1]]}, ValueError, "matrix", "(2, 2)", "(2, 3)", "(3, 3)"),
    ({"matrix": [1, 0, 0]}, ValueError, "matrix", "(3,)", "(2, 3)"),
    ({"matrix": [[1, 0, 0, 0]] * 3}, ValueError, "matrix", "(3, 4)", "(2, 3)"),
    ({"matrix": [[[1, 0, 0], [0, 1, 0]]]}, ValueError, "matrix", "(1, 2, 3)"),
    ({"matrix": [[1, 0, np.nan], [0, 1, 0]]}, ValueError, "matrix", "finite"),
    ({"matrix": [[1, 0, 0], [0, 1, 0], [np.inf, 0, 1]]}, ValueError, "matrix", "finite"),
    ({"matrix": [[1j, 0, 0], [0, 1, 0]]}, TypeError, "matrix", "complex"),
    ({"shape": (3,)}, ValueError, "shape"),
    ({"shape": (3, 4, 5)}, ValueError, "shape"),
    ({"shape": (3, -4)}, ValueError, "shape", "-4"),
    ({"shape": (3, 4.5)}, EITHER, "shape", "4.5"),
    ({"displacement": [[[0, 0]] * 3] * 4}, ValueError, "displacement", "(4, 3, 2)", "(3, 4, 2)"),
    ({"displacement": [[[0] * 4] * 3] * 2}, ValueError, "displacement", "(2, 3, 4)"),
    ({"displacement": [[0, 0]] * 4, "shape": None}, ValueError, "displacement", "(4, 2)"),
    ({"displacement": [[[1j, 0]] * 4] * 3}, TypeError, "displacement", "complex"),
)
def test_warp_refuses_and_leaves_out_untouched(options, error, words):
    out = np.full((3, 4), 7.0)
    with pytest.raises(error) as caught:
        pyinterp.warp(np.ones((5, 6)), **{"matrix": np.eye(3), "shape": (3, 4)} | options, out=out)
    assert_mentions(caught, words)
    assert np.all(out == 7)


@refusals(
    *COMMON,
    *COORDS,
    ({"values": [[1.0] * 3] * 4}, ValueError, "values", "(4, 3)", "(3, 4)"),
    ({"shape": (5, 6, 2), "axes": (0, 1)}, ValueError, "values", "(3, 4, 2)"),
    ({"shape": (5, -6)}, ValueError, "shape", "-6"),
    ({"shape": (5, 6.5)}, EITHER, "shape", "6.5"),
    ({"shape": None}, EITHER, "shape"),
)
def test_splat_refuses(options, error, words):
    valid = {"values": np.ones((3, 4)), "coords": np.ones((3, 4, 2)), "shape": (5, 6)}
    with pytest.raises(error) as caught:
        pyinterp.splat(**valid | options)
    assert_mentions(caught, words)


@refusals(
    ({"mode": "area"}, ValueError, "mode", "area", "bilinear", "bicubic"),
    ({"mode": None}, EITHER, "mode", "None"),
    ({"padding_mode": "edge"}, ValueError, "padding_mode", "edge", "border", "wrap"),
    ({"align_corners": "no"}, EITHER, "align_corners", "no"),
    ({"grid": [[[[1j, 0]]]]}, TypeError, "grid", "complex"),
    ({"input": [[1.0]], "grid": [[]]}, ValueError, "input", "(1, 1)"),
)
def test_grid_sample_refuses(options, error, words):
    valid = {"input": np.ones((1, 3, 5, 6)), "grid": np.zeros((1, 3, 4, 2))}
    with pytest.raises(error) as caught:
        pyinterp.grid_sample(**valid | options)
    assert_mentions(caught, words)


@pytest.mark.parametrize(
    "shape", [(4, 7, 8, 3), (4, 2, 7, 8), (7, 8, 2), (4, 1, 7, 8, 2), (3, 7, 8, 2), ()], ids=str
)
def test_a_grid_of_the_wrong_shape_is_told_the_expected_shape(shape):
    with pytest.raises(ValueError, match=r"\((4|N)[^(),]*, [^(),]+, [^(),]+, 2\)") as caught:
        pyinterp.grid_sample(np.ones((4, 3, 5, 6)), np.zeros(shape))
    assert_mentions(caught, ["grid", str(shape)])


@refusals(
    ({"theta": [[1, 0, 0], [0, 1, 0]]}, ValueError, "theta", "(2, 3)"),
    ({"theta": [[[1, 0, 0]] * 3]}, ValueError, "theta", "(1, 3, 3)", "2, 3)"),
    ({"theta": [[[1j, 0, 0]] * 2]}, TypeError, "theta", "complex"),
    ({"size": (1, 3, 4, 5, 6)}, ValueError, "theta", "3, 4)"),
    ({"size": (4, 5)}, ValueError, "size"),
    ({"size": (1, 3, 4, -5)}, ValueError, "size", "-5"),
    ({"size": (1, 3, 4, 5.5)}, EITHER, "size", "5.5"),
    ({"theta": [[[1, 0, 0]] * 2] * 2, "size": (3, 1, 4, 5)}, ValueError, "theta", "(2, 2, 3)"),
    ({"align_corners": "no"}, EITHER, "align_corners", "no"),
)
def test_affine_grid_refuses(options, error, words):
    with pytest.raises(error) as caught:
        pyinterp.affine_grid(**{"theta": np.ones((1, 2, 3)), "size": (1, 3, 4, 5)} | options)
    assert_mentions(caught, words)


@pytest.mark.parametrize(
    ("shape", "fix"), [((8, 9, 3), "axes=(0, 1)"), ((2, 3, 8, 9), "axes=(-2, -1)")]
)
@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda x: pyinterp.sample(x, np.ones((4, 2))), id="coords"),
        pytest.param(lambda x: pyinterp.warp(x, np.eye(2, 3)), id="matrix"),
        pytest.param(lambda x: pyinterp.warp(x, displacement=np.ones((8, 9, 2))), id="field"),
        pytest.param(lambda x: pyinterp.splat(np.ones(4), np.ones((4, 2)), x.shape), id="splat"),
    ],
)
def test_a_layout_is_never_guessed_and_the_message_shows_the_fix(call, shape, fix):
    with pytest.raises(ValueError, match="axes") as caught:
        call(np.ones(shape))
    assert_mentions(caught, [fix])


@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda x: pyinterp.sample(x, np.ones((4, 2))), id="sample"),
        pytest.param(lambda x: pyinterp.warp(x, np.eye(3), (2, 2)), id="warp"),
        pytest.param(lambda x: pyinterp.grid_sample([[x]], np.ones((1, 2, 2, 2))), id="grid"),
    ],
)
def test_an_empty_axis_cannot_be_sampled(call):
    with pytest.raises(ValueError, match=r"empty|length 0"):
        call(np.ones((5, 0)))


def test_a_filter_with_too_many_taps_a_point_is_refused():
    with pytest.raises(ValueError, match=r"mode.*taps"):
        pyinterp.sample(np.ones((2,) * 6), np.ones(6), mode="lanczos5")


def test_a_nan_fill_is_refused_for_an_integer_result():
    with pytest.raises(ValueError, match="fill=nan"):
        pyinterp.sample(np.zeros(2, np.int32), [[0.5]], fill=np.nan)


@pytest.mark.parametrize("size", [(2**55, 4), (2**31, 2**31), (2**62, 2**62), (4, 2**70)], ids=str)
def test_an_impossible_size_is_refused(size):
    with pytest.raises((ValueError, MemoryError)):
        pyinterp.warp(np.ones((4, 4)), np.eye(3), size)
    with pytest.raises((ValueError, MemoryError)):
        pyinterp.splat(np.ones(3), np.ones((3, 2)), size)
    with pytest.raises((ValueError, MemoryError)):
        pyinterp.affine_grid(np.ones((1, 2, 3)), (1, 1, *size))


def test_positions_with_their_components_first_are_shown_the_fix():
    x, positions = np.ones((8, 9)), np.indices((8, 9))
    with pytest.raises(ValueError, match=r"pass np\.stack\(coords, axis=-1\)"):
        pyinterp.sample(x, positions)
    with pytest.raises(ValueError, match=r"pass np\.stack\(displacement, axis=-1\)"):
        pyinterp.warp(x, displacement=positions)


def test_a_matrix_without_offsets_is_shown_the_fix():
    with pytest.raises(ValueError, match="append a column of offsets"):
        pyinterp.warp(np.ones((8, 9)), np.eye(2))
