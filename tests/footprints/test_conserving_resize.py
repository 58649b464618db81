"""`resize` with `conserve=True`, against the overlaps of intervals."""

import numpy as np
import pytest
from support import dtypes
from support.checks import assert_matches, assert_matches_with_nans

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")


def shares(n, m, first=None, step=None):
    """Of each of `n` samples in each of `m` cells, whose first has its centre at `first`."""
    step = n / m if step is None else step
    edges = (-0.5 if first is None else first - step / 2) + step * np.arange(m + 1)
    return np.diff(np.clip(edges[:, None] - np.arange(n) + 0.5, 0, 1), axis=0)


def conserved(x, size, **options):
    return pyinterp.resize(x, size, mode="area", conserve=True, **options)


@pytest.mark.parametrize("dtype", dtypes.ALL[:-1])
@pytest.mark.parametrize("size", [(4, 5), (23, 31), (1, 13), (11, 13)])
def test_each_sample_is_shared_out(rng, size, dtype):
    x = dtypes.random_array(rng, (11, 13), dtype)
    y = conserved(x, size)
    assert y.dtype == x.dtype
    assert_matches(
        y,
        shares(11, size[0])
        @ (x.astype(complex if x.dtype.kind == "c" else float))
        @ shares(13, size[1]).T,
        magnitude=11,
    )


def test_counts_are_added_exactly(rng):
    x = rng.integers(0, 2**16, (60, 90), "uint16")
    exact = x.reshape(2, 30, 3, 30).sum((1, 3))
    np.testing.assert_array_equal(conserved(x, (2, 3), dtype="uint32"), exact)
    np.testing.assert_array_equal(
        conserved(x > 9999, (2, 3), dtype="int32"), (x > 9999).reshape(2, 30, 3, 30).sum((1, 3))
    )
    small = (x // 256).astype("uint8")
    np.testing.assert_array_equal(conserved(small, (1, 1), dtype="int32"), [[small.sum()]])


@pytest.mark.parametrize("boundary", ["renormalize", "edge", "constant", "fade", "cut"])
@pytest.mark.parametrize(
    ("m", "options", "first", "step"),
    [
        (4, {"align": "corners"}, 0, 4),
        (25, {"align": "corners"}, 0, 0.5),
        (4, {"align": "asymmetric"}, 0, 3.25),
        (4, {"box": [(1.5, 10.5)]}, 2.125, 2.25),
    ],
)
def test_the_outside_adds_nothing(rng, m, options, first, step, boundary):
    x = rng.random(13)
    y = conserved(x, m, boundary=boundary, fill=7, **options)
    assert_matches(y, shares(13, m, first, step) @ x)


def test_only_the_axes_of_area_are_summed(rng):
    x = rng.random((12, 9))
    y = pyinterp.resize(x, (4, 5), mode=("area", "cubic"), conserve=True)
    assert_matches(y, pyinterp.resize(shares(12, 4) @ x, (4, 5), mode="cubic"))


@pytest.mark.parametrize("nan", ["propagate", "omit"])
def test_a_missing_amount(device, rng, nan):
    x, weights = rng.random(13), shares(13, 4)
    x[[1, 7, 8, 9]] = np.nan
    present = weights @ ~np.isnan(x) / 3.25
    exact = (
        weights
        @ np.nan_to_num(x)
        / np.where(present > (0.5 if nan == "omit" else 0.99), present, np.nan)
    )
    assert_matches_with_nans(conserved(x, 4, nan=nan), exact)
    if device == "cpu":
        y = conserved(np.ma.masked_invalid(x), 4, nan=nan)
        assert_matches_with_nans(y.filled(np.nan), exact)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_the_gradient_is_the_transpose(rng, dtype):
    x, y = (dtypes.random_array(rng, shape, dtype) for shape in [(11, 13), (4, 30)])
    (gradient,) = pyinterp.vjp(lambda x: conserved(x, (4, 30)), x)[1](y)
    assert_matches(gradient, shares(11, 4).T @ y @ shares(13, 30))


def test_the_gradient_around_an_omitted_amount(rng):
    x, weights = rng.random(13), shares(13, 4)
    x[[1, 7]] = np.nan
    y, pull_back = pyinterp.vjp(lambda x: conserved(x, 4, nan="omit"), x)
    present = weights * ~np.isnan(x)
    scaled = present * 3.25 / present.sum(1, keepdims=True)
    assert_matches(y, scaled @ np.nan_to_num(x))
    assert_matches(pull_back(np.ones(4))[0], scaled.sum(0))
