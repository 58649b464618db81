"""A bad argument is refused before any work, with a message that helps."""

from fractions import Fraction

import numpy as np
import pytest
from support.refusals import EITHER, assert_mentions, refusals

import pyinterp


@refusals(
    ({"size": None}, EITHER, "size", "scale"),
    ({"scale": 2}, EITHER, "size", "scale"),
    ({"size": 3}, ValueError, "size", "axes"),
    ({"size": (3,)}, ValueError, "size", "axes"),
    ({"size": (3, 4, 5)}, ValueError, "size"),
    ({"size": (3, 0)}, ValueError, "size", "0"),
    ({"size": (3, -4)}, ValueError, "size", "-4"),
    ({"size": (3, 4.5)}, EITHER, "size", "4.5"),
    ({"size": (3, None)}, EITHER, "size", "None"),
    ({"size": "34"}, EITHER, "size"),
    ({"size": None, "scale": 0}, ValueError, "scale", "0"),
    ({"size": None, "scale": -1.5}, ValueError, "scale", "-1.5"),
    ({"size": None, "scale": np.nan}, ValueError, "scale", "nan"),
    ({"size": None, "scale": np.inf}, ValueError, "scale", "inf"),
    ({"size": None, "scale": (1, 2, 3)}, ValueError, "scale"),
    ({"size": None, "scale": "2"}, EITHER, "scale"),
    ({"axes": (0, 2)}, ValueError, "axes", "2"),
    ({"axes": (0, -3)}, ValueError, "axes", "-3"),
    ({"axes": (1, -1)}, ValueError, "axes"),
    ({"axes": (0, 1.5)}, EITHER, "axes", "1.5"),
    ({"mode": "quintic"}, ValueError, "mode", "quintic", "nearest", "lanczos3"),
    ({"mode": "lanczos6"}, ValueError, "mode", "lanczos6"),
    ({"mode": ("linear",) * 3}, ValueError, "mode"),
    ({"mode": ("linear", "quintic")}, ValueError, "mode", "quintic"),
    ({"mode": 3}, EITHER, "mode", "3"),
    ({"mode": None}, EITHER, "mode", "None"),
    ({"antialias": "no"}, EITHER, "antialias", "no"),
    ({"align": "centre"}, ValueError, "align", "centre", "half_pixel", "corners", "asymmetric"),
    ({"align": True}, EITHER, "align", "True"),
    ({"boundary": "mirror"}, ValueError, "boundary", "mirror", "reflect", "renormalize"),
    ({"boundary": ("edge",) * 3}, ValueError, "boundary"),
    ({"boundary": "constant", "fill": "black"}, EITHER, "fill", "black"),
    ({"boundary": "constant", "fill": "red"}, EITHER, "fill", "red"),
    ({"boundary": "constant", "fill": 1j}, EITHER, "fill"),
    ({"mode": "cubic", "cubic_a": np.nan}, ValueError, "cubic_a", "nan"),
    ({"mode": "cubic", "cubic_a": np.inf}, ValueError, "cubic_a", "inf"),
    ({"mode": "cubic", "cubic_a": "sharp"}, EITHER, "cubic_a", "sharp"),
    ({"box": [(0, 5)]}, ValueError, "box"),
    ({"box": (0, 0, 5, 6)}, EITHER, "box"),
    ({"box": [(0, 1, 2), None]}, EITHER, "box"),
    ({"box": [(2, 2), None]}, ValueError, "box", "2"),
    ({"box": [(4, 1), None]}, ValueError, "box", "4"),
    ({"box": [(0, np.nan), None]}, ValueError, "box", "nan"),
    ({"box": [(0, np.inf), None], "boundary": "wrap"}, ValueError, "box", "inf"),
    ({"box": [(0, 1e18), None], "boundary": "wrap"}, ValueError, "box", "1e+18"),
    ({"box": [(-0.5, 5), None]}, ValueError, "box", "-0.5", "renormalize"),
    ({"box": [None, (0, 6.5)]}, ValueError, "box", "6.5", "renormalize"),
    ({"box": [(1, 1.5), None], "align": "corners"}, ValueError, "box", "corners"),
    ({"nan": "ignore"}, ValueError, "nan", "ignore", "propagate"),
    ({"dtype": "text"}, EITHER, "text"),
    ({"dtype": "f4,,"}, TypeError, "dtype", "f4,,"),
    ({"dtype": ("f4", -1)}, TypeError, "dtype", "-1"),
    ({"fill": Fraction(2**1024)}, ValueError, "fill", "float64"),
    ({"dtype": "object"}, TypeError, "dtype", "object"),
)
def test_resize_refuses_and_leaves_out_untouched(options, error, words):
    out = np.full((3, 4), 7.0)
    with pytest.raises(error) as caught:
        pyinterp.resize(np.ones((5, 6)), **{"size": (3, 4)} | options, out=out)
    assert_mentions(caught, words)
    assert np.all(out == 7)


@refusals(
    ({"size": None}, EITHER, "size", "scale_factor"),
    ({"scale_factor": 2}, EITHER, "size", "scale_factor"),
    ({"size": (3, 4, 5)}, ValueError, "size"),
    ({"size": (3, 0)}, ValueError, "size", "0"),
    ({"size": (3, 4.5)}, EITHER, "size", "4.5"),
    ({"size": None, "scale_factor": -2}, ValueError, "scale_factor", "-2"),
    ({"size": None, "scale_factor": np.nan}, ValueError, "scale_factor", "nan"),
    ({"size": None, "scale_factor": np.inf}, ValueError, "scale_factor", "inf"),
    ({"size": None, "scale_factor": 0.1}, ValueError, "scale_factor", "0.1"),
    ({"size": None, "scale_factor": (2, 2, 2)}, ValueError, "scale_factor"),
    ({"recompute_scale_factor": True}, ValueError, "recompute_scale_factor"),
    ({"mode": "quintic"}, ValueError, "mode", "quintic", "nearest-exact", "bicubic"),
    ({"mode": "nearest", "align_corners": False}, ValueError, "align_corners", "nearest"),
    ({"mode": "nearest-exact", "align_corners": True}, ValueError, "align_corners"),
    ({"mode": "area", "align_corners": True}, ValueError, "align_corners", "area"),
    ({"mode": "nearest", "antialias": True}, ValueError, "antialias", "nearest"),
    ({"mode": "area", "antialias": True}, ValueError, "antialias", "area"),
)
def test_interpolate_refuses(options, error, words):
    with pytest.raises(error) as caught:
        pyinterp.interpolate(np.ones((1, 2, 5, 6)), **{"size": (3, 4)} | options)
    assert_mentions(caught, words)


@refusals(
    ({"size": (4, 12)}, ValueError, "size", "4"),
    ({"size": (10, 5)}, ValueError, "size", "5"),
    ({"size": (10, 12, 14)}, ValueError, "size"),
    ({"size": (10, 12.5)}, EITHER, "size", "12.5"),
    ({"method": "bicubic"}, ValueError, "method", "bicubic", "nearest", "bilinear"),
)
def test_upscale2d_refuses(options, error, words):
    with pytest.raises(error) as caught:
        pyinterp.upscale2d(np.ones((2, 5, 6)), **{"size": (10, 12)} | options)
    assert_mentions(caught, words)


@pytest.mark.parametrize(
    ("shape", "fix"), [((8, 9, 3), "axes=(0, 1)"), ((2, 3, 8, 9), "axes=(-2, -1)")]
)
def test_a_layout_is_never_guessed_and_the_message_shows_the_fix(shape, fix):
    with pytest.raises(ValueError, match="size") as caught:
        pyinterp.resize(np.ones(shape), (4, 5))
    assert_mentions(caught, [fix])


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (pyinterp.resize, ()),
        (pyinterp.resize, (0, 6)),
        (pyinterp.interpolate, (5, 6)),
        (pyinterp.interpolate, (1, 2, 5, 0)),
        (pyinterp.upscale2d, (5, 6)),
        (pyinterp.upscale2d, (1, 1, 2, 5, 6)),
        (pyinterp.upscale2d, (2, 0, 6)),
    ],
)
def test_a_wrong_rank_or_an_empty_resized_axis_is_refused(function, shape):
    with pytest.raises(ValueError, match=r"shape|axis|axes|dimension"):
        function(np.ones(shape), (10, 12))


@pytest.mark.parametrize("function", [pyinterp.resize, pyinterp.interpolate, pyinterp.upscale2d])
@pytest.mark.parametrize("size", [(2**55, 4), (2**31, 2**31), (2**62, 2**62), (4, 2**70)], ids=str)
def test_an_impossible_size_is_refused(function, size):
    x = np.ones((4, 4) if function is pyinterp.resize else (1, 1, 4, 4))
    with pytest.raises((ValueError, MemoryError)):
        function(x, size)


@pytest.mark.parametrize("scale", [1e17, 1e300, 1e308])
def test_an_impossible_scale_is_refused(scale):
    with pytest.raises((ValueError, MemoryError)):
        pyinterp.resize(np.ones(4), scale=scale)
    with pytest.raises((ValueError, MemoryError)):
        pyinterp.interpolate(np.ones((1, 1, 4)), scale_factor=scale)
