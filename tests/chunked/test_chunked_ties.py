"""Ties between labels, and between bools, fall as they do in memory."""

import numpy as np
import pytest

da = pytest.importorskip("dask.array", reason="no Dask")

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402


@pytest.mark.parametrize("boundary", ["constant", "reflect", "symmetric", "wrap"])
@pytest.mark.parametrize(("dtype", "mode"), [("uint8", "label"), ("bool", "linear")])
def test_halving(rng, dtype, mode, boundary):
    x = rng.integers(2 if dtype == "bool" else 5, size=(10, 8, 12)).astype(dtype)
    lazy, options = da.from_array(x, 5), {"mode": mode, "boundary": boundary, "fill": 1}
    matrix, size = np.column_stack([2 * np.eye(3), [-4.5, -0.5, 0.5]]), (7, 5, 8)
    expected = pyinterp.warp(x, matrix, size, **options)
    y = pyinterp.dask.warp(lazy, matrix, size, chunks=3, **options)
    np.testing.assert_array_equal(y.compute(), expected)
    box = [(-5, 9), (-1, 9), (0, 16)]
    y = pyinterp.dask.resize(lazy, size, box=box, antialias=False, chunks=3, **options)
    np.testing.assert_array_equal(y.compute(), expected)


def test_a_strong_shrink_of_bools(rng):
    x = rng.random((32, 32)) < 0.5
    y = pyinterp.dask.resize(da.from_array(x, 8), (8, 8), mode="area", chunks="64B")
    np.testing.assert_array_equal(y.compute(), pyinterp.resize(x, (8, 8), mode="area"))
