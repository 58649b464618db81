"""The two boundaries under which the fill never reaches a position inside the array."""

from functools import partial

import numpy as np
import pytest
from support import dtypes, geometry, point_reference, reference, spline_reference
from support.checks import assert_matches, assert_same_bits

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")

MODES = [*point_reference.MODES, *spline_reference.MODES, *reference.BSPLINES]
for_each_boundary = pytest.mark.parametrize("boundary", reference.ENDINGS)


def test_by_default_a_wide_filter_does_not_let_the_fill_in():
    x = np.full(8, -1000, np.int16)
    assert pyinterp.sample(x, [0.5], mode="lanczos3") == -1000
    assert pyinterp.sample(x, [0.5], mode="lanczos3", boundary="constant") == -1111


def test_by_default_a_spline_does_not_let_the_fill_in():
    y = pyinterp.warp(np.ones(12), [[1, -0.5]], mode="spline3", fill=-9999)
    assert_matches(y[1:], np.ones(11))
    assert_matches(y[0], np.array(-4999.0))


def test_cut_ends_where_the_last_cell_does():
    y = pyinterp.warp(np.full(4, 40, np.int16), [[0.2, 0]], 20, fill=-1000, boundary="cut")
    assert y.tolist() == [40] * 18 + [-1000] * 2


@pytest.mark.parametrize("mode", [*MODES, "label"])
def test_cut_has_the_first_edge_but_not_the_last(mode):
    coords = [-0.5 - 1e-9, -0.5, 3.5 - 1e-9, 3.5]
    y = pyinterp.sample(np.full(4, 40, np.int16), coords, mode=mode, boundary="cut", fill=7)
    assert y.tolist() == [7, 40, 40, 7]


@for_each_boundary
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("fill", [np.nan, np.inf, 1e30])
def test_no_fill_reaches_a_position_between_the_end_samples(fill, mode, boundary, rng):
    x, options = dtypes.random_array(rng, (5, 9), "float32"), {"mode": mode, "boundary": boundary}
    coords = np.stack(np.mgrid[0:4:9j, 0:8:17j], -1)
    exact = point_reference.sample(x, coords, **options)
    assert_matches(pyinterp.sample(x, coords, fill=fill, **options), exact, slack=2)
    assert_matches(pyinterp.resize(x, (9, 17), align="corners", fill=fill, **options), exact)


@pytest.mark.parametrize("mode", ["linear", "nearest", "label"])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "float64"])
def test_fade_is_constant_bit_for_bit(dtype, mode, rng):
    x = dtypes.random_array(rng, (9, 11, 3), dtype)
    coords = geometry.coords((20, 15), (9, 11))(rng)
    for call in [
        partial(pyinterp.sample, x, coords),
        partial(pyinterp.sample, x, np.round(2 * coords) / 2),
        partial(pyinterp.warp, x, [[1.7, 0.4, -4], [-0.3, 0.8, 0.5]], (9, 21)),
        partial(pyinterp.warp, x, [[0.3, 0, -2], [0, -0.35, 12]], (40, 44)),
        partial(pyinterp.resize, x, (6, 37), box=[(-2, 11), (-1.5, 13)]),
    ]:
        options = {"axes": (0, 1), "mode": mode, "antialias": False, "fill": 1}
        assert_same_bits(call(boundary="fade", **options), call(boundary="constant", **options))


@for_each_boundary
@pytest.mark.parametrize(
    "mode", ["cubic", "bspline4", ("nearest", "lanczos3"), ("linear", "cubic")]
)
@pytest.mark.cpu_only
def test_64_bit_integers_keep_their_last_digits(mode, boundary, rng):
    x, offset = rng.integers(-1000, 1000, (5, 7)), 2**61 + 1
    coords, options = (
        geometry.coords((99,), x.shape, 1.5)(rng),
        {"mode": mode, "boundary": boundary},
    )
    y = pyinterp.sample(x + offset, coords, fill=offset + 500, **options)
    assert_matches(y - offset, point_reference.sample(x, coords, fill=500, **options))
    options |= {"size": (17, 5), "box": [(-2, 7), (-1.5, 8)]}
    y = pyinterp.resize(x + offset, fill=offset + 500, **options)
    assert_matches(y - offset, reference.resize(x, fill=500, **options))
