"""Each refusal shows the fix."""

import numpy as np
import pytest
from support.footprint_reference import CASES

import pyinterp

IMAGE, VOLUME = np.ones((6, 7)), np.ones((5, 6, 7))
TURNED = CASES["turned"].matrix


@pytest.mark.parametrize("options", [{"antialias": True}, {"mode": "area"}])
@pytest.mark.parametrize("points", [(), (12,), (2, 3, 2)])
def test_a_grid_of_the_wrong_rank(points, options):
    coords, fix = np.zeros((*points, 2)), r"a grid of the shape \(n0, n1, 2\), not .*; reshape"
    with pytest.raises(ValueError, match=fix):
        pyinterp.sample(IMAGE, coords, **options)
    with pytest.raises(ValueError, match=fix):
        pyinterp.splat(np.ones(points), coords, (6, 7), **options)
    with pytest.raises(ValueError, match=r"\(N, n0, n1, 2\)"):
        pyinterp.sample(VOLUME, np.zeros((5, *points, 2)), batch=0, **options)


def test_area_on_three_turned_axes(on_every_device):
    matrix, fix = CASES["volume"].matrix, r"two .*at a time with axes=.*antialias=True"
    with pytest.raises(ValueError, match=fix):
        pyinterp.warp(VOLUME, matrix, mode="area")
    with pytest.raises(ValueError, match=fix):
        pyinterp.sample(VOLUME, np.zeros((2, 2, 2, 3)), mode="area")
    with pytest.raises(ValueError, match=fix):
        pyinterp.warp(IMAGE, TURNED, mode=("area", "linear"))


@pytest.mark.parametrize(
    ("matrix", "boundary", "fix"),
    [([[2, -3]], "renormalize", "boundary='cut'"), ([[1e4, 0]], "wrap", "at most 64 times")],
)
def test_area_under_a_diagonal_that_is_no_resize(matrix, boundary, fix):
    with pytest.raises(ValueError, match=fix):
        pyinterp.warp(np.ones(9), matrix, mode="area", boundary=boundary)


def test_a_wide_vote_needs_a_diagonal():
    with pytest.raises(ValueError, match="pass antialias=False"):
        pyinterp.warp(IMAGE.astype(int), TURNED, mode="label", antialias=True)


def test_conserve_needs_area_and_amounts():
    with pytest.raises(ValueError, match="needs mode='area'"):
        pyinterp.warp(IMAGE, TURNED, conserve=True)
    with pytest.raises(ValueError, match="needs mode='area'"):
        pyinterp.resize(IMAGE, (2, 3), conserve=True)
    with pytest.raises(TypeError, match="pass dtype=float"):
        pyinterp.resize(IMAGE > 0, (2, 3), mode="area", conserve=True)
    with pytest.raises(ValueError, match="no alpha"):
        pyinterp.warp(VOLUME, TURNED, axes=(0, 1), mode="area", conserve=True, alpha=-1)


@pytest.mark.parametrize("options", [{}, {"mode": "area"}, {"mode": "area", "conserve": True}])
def test_integers_that_float64_would_not_keep(options):
    with pytest.raises(ValueError, match="float"):
        pyinterp.warp(np.full((6, 7), 2**60), TURNED, **options)


def test_sums_that_float64_would_not_keep():
    with pytest.raises(ValueError, match="would lose counts; pass dtype=float"):
        pyinterp.resize(np.full(100, 2**39), 1, mode="area", conserve=True)


def test_a_grid_of_one_row_has_no_cells():
    with pytest.raises(ValueError, match="an axis of one point"):
        pyinterp.sample(IMAGE, [[[3, 1.0], [3, 3], [3, 5]]], mode="area", conserve=True)
