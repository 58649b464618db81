"""Axes that float32 cannot index, and arrays that 32 bits cannot, on each engine.

A small block is repeated along one axis. The result must then repeat the block's own, which the
reference gives, so every item is checked. No period divides a power of two.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from support import dtypes, label_reference, missing_reference, point_reference, reference
from support.checks import assert_matches
from support.convolution_checks import exact_results

import pyinterp

PERIOD = 101


class Size(NamedTuple):
    items: int
    other_axes: tuple[int, ...]

    @property
    def block(self):
        return (PERIOD, *self.other_axes)

    def repeats(self, block):
        """Enough to put a hundredth of the array beyond the limit."""
        return int(1.01 * self.items / np.prod(block)) + 1


full_size = partial(pytest.param, marks=pytest.mark.full_size)
pytestmark = pytest.mark.parametrize(
    "size",
    [
        pytest.param(Size(2**24, ()), id="axis_over_2**24"),
        full_size(Size(2**31, (67,)), id="items_over_2**31"),
    ],
)


def repeated(block, repeats, axis=0):
    whole = np.empty_like(block, shape=np.insert(block.shape, axis, repeats), order="C")
    whole[...] = np.expand_dims(block, axis)
    return whole.reshape(*block.shape[:axis], -1, *block.shape[axis + 1 :])


def extremes(y, repeats, axis=0):
    """The least and the greatest value at each place of a period."""
    periods = y.reshape(*y.shape[:axis], repeats, -1, *y.shape[axis + 1 :])
    return periods.min(axis), periods.max(axis)


def assert_repeats(y, exact, repeats, axis=0, **tolerances):
    for extreme in extremes(y, repeats, axis):
        assert_matches(extreme, exact, **tolerances)


def resizes(size, length, **options):
    """The options for the block and for the whole, and how often the block is in that."""
    repeats = size.repeats((max(length, PERIOD), *size.other_axes))
    options |= {"axes": 0, "boundary": "wrap"}
    return options | {"size": length}, options | {"size": length * repeats}, repeats


@pytest.mark.parametrize(
    ("mode", "length"), [("nearest", 103), ("linear", 103), ("cubic", 37), ("spline3", 37)]
)
def test_resize(size, mode, length, rng):
    block = dtypes.random_array(rng, size.block, "uint8")
    small, large, repeats = resizes(size, length, mode=mode, antialias=mode != "spline3")
    y = pyinterp.resize(repeated(block, repeats), **large)
    assert_repeats(y, reference.resize(block, **small), repeats)


def test_the_gradient_of_a_resize(size, rng):
    small, large, repeats = resizes(size, 11)
    x = np.broadcast_to(np.float32(0), (PERIOD * repeats, *size.other_axes))
    dy = dtypes.random_array(rng, (11, *size.other_axes), "float32")
    _, pullback = pyinterp.vjp(partial(pyinterp.resize, **large), x)
    exact = reference.resize_map(size.block, **small).transpose(dy)
    assert_repeats(*pullback(repeated(dy, repeats)), exact, repeats)


def test_a_resize_that_omits_nans(size, rng):
    block = missing_reference.with_holes(rng, size.block, "float16", 0.1)
    small, large, repeats = resizes(size, 11)
    y = pyinterp.resize(repeated(block, repeats), nan="omit", dtype="float32", **large)
    for extreme in extremes(y, repeats):
        missing_reference.assert_omits(extreme, lambda x, _: reference.resize(x, **small), block, 0)


def test_a_resize_of_labels(size, rng):
    block = label_reference.random_mask(rng, size.block, np.uint8([0, 7, 200]), 3)
    small, large, repeats = resizes(size, 103, mode="label")
    for extreme in extremes(pyinterp.resize(repeated(block, repeats), **large), repeats):
        label_reference.assert_resized(extreme, block, **small)


@pytest.mark.parametrize("mode", ["nearest", "linear", "label"])
def test_warp(size, mode, rng):
    block = label_reference.random_mask(rng, size.block, np.uint8([0, 7, 200]), 3)
    matrix = np.eye(block.ndim, block.ndim + 1)
    matrix[0, 1:] = 5 / 16
    options, repeats = {"mode": mode, "boundary": "wrap"}, size.repeats(size.block)
    for extreme in extremes(pyinterp.warp(repeated(block, repeats), matrix, **options), repeats):
        if mode == "label":
            label_reference.assert_warped(extreme, block, matrix, boundary="wrap")
        else:
            assert_matches(extreme, point_reference.warp(block, matrix, **options))


def points_in_each_period(size, mode, rng):
    """The reference for one block, the coords for all, and how many blocks there are."""
    repeats = size.repeats(size.block)
    count = 20 if size.other_axes else 1
    coords = rng.integers(16 * np.array(size.block), size=(count, len(size.block))) / 16
    whole = repeated(coords, repeats)
    whole[:, 0] += np.repeat(np.arange(repeats) * PERIOD, len(coords))
    return point_reference.Points(size.block, coords, mode=mode, boundary="wrap"), whole, repeats


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_sample_and_the_gradient_of_its_coords(size, mode, rng):
    exact, coords, repeats = points_in_each_period(size, mode, rng)
    block = dtypes.random_array(rng, size.block, "uint8")
    options = {"mode": mode, "boundary": "wrap", "dtype": "float32"}
    y, pullback = pyinterp.vjp(
        partial(pyinterp.sample, repeated(block, repeats), **options), coords
    )
    assert_repeats(y, exact.forward(block), repeats, magnitude=255)
    slopes = exact.coords_gradient(block, np.ones(exact.count))
    (dcoords,) = pullback(np.ones_like(y))
    assert_repeats(dcoords, slopes, repeats, magnitude=255, computed_in="float32")


def test_splat(size, rng):
    exact, coords, repeats = points_in_each_period(size, "linear", rng)
    values = dtypes.random_array(rng, exact.count, "float32")
    shape = (PERIOD * repeats, *size.other_axes)
    y = pyinterp.splat(repeated(values, repeats), coords, shape, boundary="wrap")
    assert_repeats(y, exact.transpose(values), repeats)


@pytest.mark.parametrize(
    ("inputs", "outputs", "groups"),
    [(1, 3, 1), full_size(8, 32, 1), full_size(5, 4, 5)],
    ids=["few_channels", "wide", "depthwise"],
)
def test_a_transposed_convolution_and_its_gradients(size, inputs, outputs, groups, rng):
    rank = len(size.block)
    options = {"stride": 2, "padding": 1, "groups": groups}
    x = dtypes.random_array(rng, (1, inputs, *size.block), "float32")
    x[:, :, [0, 1, -2, -1]] = 0  # The periods then add nothing to each other.
    weight = dtypes.random_array(rng, (inputs, outputs, *[4] * rank), "float32")
    shape = (1, outputs * groups, *(2 * n for n in size.block))
    dy = exact_results([x, weight], np.zeros(shape), options)[0]
    exact_y, exact_dx, exact_dweight = exact_results([x, weight], dy, options)
    terms = exact_results([abs(x), abs(weight)], abs(dy), options)
    repeats = size.repeats(size.block if size.items == 2**24 else shape)

    convolve = partial(getattr(pyinterp, f"conv_transpose{rank}d"), **options)
    y, pullback = pyinterp.vjp(convolve, repeated(x, repeats, 2), weight)
    assert_repeats(y, exact_y, repeats, 2, magnitude=terms[0].max())
    dx, dweight = pullback(y)
    assert_repeats(dx, exact_dx, repeats, 2, magnitude=terms[1].max())
    assert_matches(dweight, exact_dweight * repeats, magnitude=terms[2].max() * repeats)


def test_affine_grid_and_its_gradient(size):
    rank = len(size.block)
    lengths = (PERIOD * size.repeats((*size.block, rank)), *size.other_axes)
    make_grid = partial(pyinterp.affine_grid, size=(1, 1, *lengths), align_corners=False)
    grid, pullback = pyinterp.vjp(make_grid, np.eye(rank, rank + 1, dtype=np.float32)[None])
    rows = np.arange(0, lengths[0], 997)
    exact = (2 * rows + 1) / lengths[0] - 1
    for across in np.ndindex(size.other_axes):
        assert_matches(grid[(0, rows, *across, -1)], exact)
    # The positions' mean is 0, and that of their squares is this.
    squares = [(1 - n**-2.0) / 3 for n in reversed(lengths)]
    (dtheta,) = pullback(grid)
    assert_matches(dtheta[0] / np.prod(lengths, dtype="f4"), np.diag([*squares, 0])[:rank])
