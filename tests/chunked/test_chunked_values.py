"""Holes, alpha, fills and rounding give the plain operation's result, however they are chunked."""

import numpy as np
import pytest
from support.checks import assert_matches, assert_matches_with_nans

da = pytest.importorskip("dask.array", reason="no Dask")

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402

TURN = [[0.83, 0.31, -7.64], [-0.27, 0.94, 13.58]]
for_each_call = pytest.mark.parametrize(
    ("name", "argument"), [("resize", (170, 130)), ("resize", (20, 25)), ("warp", TURN)], ids=str
)


@for_each_call
@pytest.mark.parametrize(
    "options",
    [
        {"mode": "spline3"},
        {"mode": "spline3", "boundary": "constant", "fill": np.nan},
        {"nan": "omit", "min_weight": 0.05},
        {"alpha": 2},
        {"alpha": 2, "nan": "omit"},
        {"boundary": "constant", "fill": [1, 2, 3]},
    ],
    ids=str,
)
def test_chunks_give_the_plain_result(name, argument, options, rng):
    x = rng.uniform(0.1, 1, (120, 100, 3))
    x[40:43, 50, 1], x[80, 20, 0] = np.nan, np.nan if "mode" not in options else np.inf
    options = options | {"axes": (0, 1)}
    lazy = getattr(pyinterp.dask, name)(
        da.from_array(x, (50, 40, 1)), argument, chunks=(30, 45, 1), **options
    )
    assert_matches_with_nans(
        lazy.compute(), getattr(pyinterp, name)(x, argument, **options), slack=4
    )


@for_each_call
@pytest.mark.parametrize("fill", [None, 0])
def test_masked_chunks_have_a_missing_outside_and_avoid_no_data(name, argument, fill, rng):
    x = np.ma.masked_equal(rng.choice(np.uint8([0, 1, 250]), (120, 100), p=[0.02, 0.49, 0.49]), 0)
    options = {"mode": "cubic", "boundary": "constant", "fill": fill, "nan": "omit"}
    y = getattr(pyinterp.dask, name)(da.from_array(x, 40), argument, chunks=33, **options).compute()
    plain = getattr(pyinterp, name)(x, argument, **options)
    np.testing.assert_array_equal(y.mask, plain.mask)
    assert_matches(y.compressed(), plain.compressed())
    assert y.compressed().all()


@pytest.mark.parametrize("mode", ["linear", "spline3"])
def test_a_position_within_rounding_of_the_border_is_on_it_in_every_chunk(mode, rng):
    x, cos, sin = rng.random((300, 300)), np.cos(np.pi), np.sin(np.pi)
    turn = {"matrix": [[cos, sin, 0], [-sin, cos, 0]], "centered": True}
    y = pyinterp.dask.warp(x, **turn, mode=mode, fill=np.nan, chunks=40)
    assert_matches(y.compute(), x[::-1, ::-1])
    stretched = pyinterp.dask.warp(x[0], [[np.nextafter(0.1, 1), 0]], 2991, fill=np.nan, chunks=20)
    assert not np.isnan(stretched.compute()).any()


@pytest.mark.parametrize("no_data", [None, -8.0])
@for_each_call
def test_masked_bfloat16_can_be_joined_and_filled(name, argument, no_data, rng):
    bfloat16 = pytest.importorskip("ml_dtypes", reason="no bfloat16").bfloat16
    values, mask = rng.integers(0, 99, (60, 50)).astype("f4"), rng.random((60, 50)) < 0.02
    x = np.ma.MaskedArray(values.astype(bfloat16), mask, fill_value=no_data)
    expected = getattr(pyinterp, name)(np.ma.MaskedArray(values, mask), argument, mode="nearest")
    lazy = getattr(pyinterp.dask, name)(da.from_array(x, 16), argument, mode="nearest", chunks=16)
    for result in (getattr(pyinterp, name)(x, argument, mode="nearest"), lazy.compute()):
        np.testing.assert_array_equal(result.mask, expected.mask)
        filled = expected.filled(float(bfloat16(1e20)) if no_data is None else no_data)
        np.testing.assert_array_equal(result.filled().astype("f4"), filled)
