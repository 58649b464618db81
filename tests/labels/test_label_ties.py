"""A tie goes to the tied label whose sample is nearest, and then to the later sample."""

import itertools

import numpy as np
import pytest
from support import reference
from support.label_reference import assert_resized, assert_sampled, assert_warped

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device", "isa")

# The shape, the new sizes of its first axes, and whether the filter is widened.
SHRINKS = [
    ((8, 44), (4, 22), False),
    ((4, 6, 40), (2, 3, 20), False),
    ((4, 4, 6, 33), (2, 2, 3), False),
    ((4, 4, 4, 6), (2, 2, 2, 3), False),
    ((8, 44), (4, 22), True),
    ((4, 4, 33), (2, 2), True),
    ((3, 2, 3), (6, 3, 4), False),
]


def noise(rng, shape, labels=5, dtype="uint8"):
    return rng.integers(labels, size=shape).astype(dtype)


def halving(rank):
    return np.column_stack([2 * np.eye(rank), np.full(rank, 0.5)])


def balls(rng, count=64, width=16):
    centres = rng.uniform(7, 9, (3, count, 1, 1, 1))
    return ((np.indices((width,) * 3)[:, None] - centres) ** 2).sum(0) <= 5**2


def test_the_sample_of_nearest_wins_if_it_is_tied():
    positions = [[0.5 - 1e-9], [0.5], [0.5 + 1e-9], [-0.5], [1.5]]
    assert pyinterp.sample([7, 3], positions, mode="label", fill=5).tolist() == [7, 3, 3, 7, 5]
    x = np.arange(6 * 40).reshape(6, 40)[::-1]
    y = pyinterp.resize(x, (3, 20), mode="label", antialias=False)
    np.testing.assert_array_equal(y, x[1::2, 1::2])
    np.testing.assert_array_equal(pyinterp.warp(x, halving(2), (3, 20), mode="label"), y)


def test_else_the_nearest_tied_sample_does_and_then_the_last():
    x = np.array([[[1, 1], [1, 2]], [[2, 2], [3, 4]]])
    assert pyinterp.resize(x, (1, 1, 1), mode="label") == 2
    x = np.array([[[2, 2], [2, 1]], [[1, 1], [3, 4]]])
    assert pyinterp.sample(x, [[0.5, 0.5, 0.5]], mode="label") == 1
    assert pyinterp.sample(x, [[0.5, 0.5, 0.5]], mode="label", axes=(2, 1, 0)) == 1


@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
@pytest.mark.parametrize(("shape", "size", "antialias"), SHRINKS)
def test_resized_noise(rng, shape, size, antialias, boundary):
    axes = tuple(range(len(size)))
    options = {"axes": axes, "antialias": antialias, "boundary": boundary, "fill": 2}
    if boundary != "renormalize":
        options["box"] = [
            (-3, n - 3) if axis % 2 else (1, n + 1) for axis, n in zip(axes, shape, strict=False)
        ]
    x = noise(rng, shape, dtype=["uint8", "float32", "int64"][len(shape) % 3])
    y = pyinterp.resize(x, size, mode="label", **options)
    assert_resized(y, x, size, **options)
    np.testing.assert_array_equal(
        pyinterp.resize(np.asfortranarray(x), size, mode="label", **options), y
    )


@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
@pytest.mark.parametrize(
    ("shape", "rank"),
    [((5,), 1), ((4, 5), 2), ((1, 4, 5), 3), ((3, 4, 5), 3), ((2, 3, 3, 32), 3), ((3, 2, 3, 4), 4)],
)
def test_sampled_noise(rng, shape, rank, boundary):
    x = noise(rng, shape, dtype="int16")
    count = 30 if len(shape) > rank else 200
    coords = rng.integers(-2, np.array(shape[:rank]) + 1, (count, rank)) + rng.choice(
        [0, 0.25, 0.5, 0.5, 0.5, 2 / 3], (count, rank)
    )
    options = {"axes": tuple(range(rank)), "boundary": boundary, "fill": 2}
    assert_sampled(pyinterp.sample(x, coords, mode="label", **options), x, coords, **options)


def test_a_filter_too_wide_for_a_tile():
    # The weights rise evenly to the middle, so these pairs all have the same sum.
    pairs = {1: [600, 450], 2: [550, 500], 3: [799, 949], 4: [849, 899]}
    for tied, winner in [((1, 2), 1), ((1, 3), 3), ((1, 4), 1), ((2, 4), 4)]:
        x = np.arange(1400) + 10
        for label in tied:
            x[pairs[label]] = label
        assert pyinterp.resize(x, 1, mode="label", antialias=True) == winner


def test_neither_the_memory_order_nor_that_of_axes_matters(rng):
    x = noise(rng, (6, 8, 36))
    expected = pyinterp.resize(x, (3, 4, 18), mode="label", antialias=False)
    assert_warped(expected, x, halving(3), expected.shape)
    for order in itertools.permutations(range(3)):
        laid_out = np.flip(np.flip(x).transpose(order).copy().transpose(np.argsort(order)))
        size = [expected.shape[axis] for axis in order]
        y = pyinterp.resize(laid_out, size, axes=order, mode="label", antialias=False)
        np.testing.assert_array_equal(y, expected)
        y = pyinterp.warp(laid_out, halving(3), size, axes=order, mode="label")
        np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize(("shape", "size", "antialias"), SHRINKS)
def test_renumbering_the_labels_renumbers_the_result(rng, shape, size, antialias):
    x, numbers = noise(rng, shape), rng.permutation(5)
    axes = tuple(range(len(size)))
    box = [(-1, shape[axis] - 1) for axis in axes]
    options = {"axes": axes, "box": box, "boundary": "constant", "antialias": antialias}
    y = pyinterp.resize(x, size, mode="label", fill=1, **options)
    renumbered = pyinterp.resize(numbers[x], size, mode="label", fill=numbers[1], **options)
    np.testing.assert_array_equal(renumbered, numbers[y])


def test_halved_balls_keep_their_volume_whatever_the_background_is(rng):
    x = balls(rng)
    options = {"scale": 0.5, "axes": (1, 2, 3), "antialias": False}
    y = pyinterp.resize(x.astype("uint8"), mode="label", **options)
    assert 0.95 < 8 * y.sum() / x.sum() < 0.98
    np.testing.assert_array_equal(
        pyinterp.resize(np.where(x, 1, 9), mode="label", **options) == 1, y
    )
    for mode in ("linear", "area"):
        np.testing.assert_array_equal(pyinterp.resize(x, mode=mode, **options), y)


def test_most_thin_tubes_survive_halving():
    x = np.zeros((4, 4, 8, 8), "uint8")
    for tube, (row, column) in zip(x, itertools.product((2, 3), repeat=2), strict=True):
        tube[:, row : row + 2, column : column + 2] = 1
    y = pyinterp.resize(x, scale=0.5, axes=(1, 2, 3), mode="label", antialias=False)
    assert y.any((2, 3)).all(1).tolist() == [True, True, True, False]
