"""Colours are weighted by their alpha, with no rounding in between."""

import numpy as np
import pytest
from support import geometry, point_reference, reference
from support.checks import (
    assert_is_derivative,
    assert_matches,
    assert_same_bits,
    central_difference,
)

import pyinterp

TURN = [[0.83, 0.31, -2.64], [-0.27, 0.94, 3.58]]
CALLS = {
    "shrink": ("resize", reference.resize, (9, 17), {}),
    "enlarge": ("resize", reference.resize, (50, 91), {"boundary": "constant"}),
    "warp": ("warp", point_reference.warp, TURN, {}),
}


def exact_result(function, pixels, fill=0):
    """`function(channel, fill)` is linear. Channels come last."""
    pixels, fill = pixels.astype(float), np.broadcast_to(fill, pixels.shape[-1]).astype(float)
    alpha = function(pixels[..., -1], fill[-1])
    colours = [
        function(pixels[..., c] * pixels[..., -1], fill[c] * fill[-1]) for c in range(len(fill) - 1)
    ]
    with np.errstate(all="ignore"):
        return np.stack([*(np.where(alpha > 0, c / alpha, 0) for c in colours), alpha], -1)


def draw_pixels(rng, channels, dtype, shape=(31, 70)):
    pixels = rng.integers(0, 256, (*shape, channels))
    pixels[..., -1] *= rng.random(shape) < 0.7
    pixels[10:20, 20:50, -1] = 0
    return pixels.astype(dtype)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("mode", ["linear", "cubic", "spline3"])
@pytest.mark.parametrize(
    ("dtype", "channels", "axis"),
    [
        ("u1", 4, 2),
        ("u1", 2, 2),
        ("u2", 4, 0),
        ("f4", 4, 2),
        (">f4", 7, 2),
        ("f8", 4, 2),
        ("f4", 40, 2),
    ],
)
def test_colours_are_weighted_by_alpha(name, mode, dtype, channels, axis, isa, on_every_device):
    operation, oracle, argument, options = CALLS[name]
    function = getattr(pyinterp, operation)
    rng = np.random.default_rng(1)
    pixels, options = draw_pixels(rng, channels, dtype), options | {"mode": mode}
    x, axes = np.moveaxis(pixels, -1, axis).copy(), [k for k in range(3) if k != axis]
    for fill in (0, 200, rng.integers(1, 256, channels)):
        y = function(x, argument, axes=axes, alpha=axis, fill=fill, **options)
        exact = exact_result(lambda a, f: oracle(a, argument, fill=f, **options), pixels, fill)
        y = np.moveaxis(y, axis, -1)
        assert_matches(y[..., -1], exact[..., -1], slack=4)
        # Where lobes cancel to almost no alpha, the quotient magnifies rounding.
        is_stable = (exact[..., -1] > (1e-3 if mode == "linear" else 20)) | (exact[..., -1] < -1e-3)
        assert_matches(y[is_stable], exact[is_stable], slack=32)


def test_half_opaque_red_and_half_transparent_green_is_half_opaque_red(isa):
    x = np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8)
    assert pyinterp.resize(x, (1, 1), axes=(0, 1), alpha=-1).tolist() == [[[255, 0, 0, 128]]]
    assert pyinterp.resize(x, (1, 1, 4), alpha=2).tolist() == [[[255, 0, 0, 128]]]
    assert pyinterp.sample(x, [0, 0.5], axes=(0, 1), alpha=-1).tolist() == [255, 0, 0, 128]


def test_a_batch_of_large_images_has_the_bits_of_each_on_any_thread_count(set_threads, isa, rng):
    batch = np.stack([draw_pixels(rng, 4, "u1", (300, 900)) for _ in range(2)])
    for function, argument in ((pyinterp.resize, (70, 200)), (pyinterp.warp, TURN)):
        set_threads(3)
        y = function(batch, argument, axes=(1, 2), alpha=3)
        set_threads(1)
        assert_same_bits(y, function(batch, argument, axes=(1, 2), alpha=3))
        assert_matches(y[1], function(batch[1].astype(float), argument, axes=(0, 1), alpha=2))


def test_what_only_moves_pixels_keeps_the_colour_of_transparent_ones(rng):
    x = draw_pixels(rng, 4, "u1")
    options = {"axes": (0, 1), "alpha": -1}
    assert_same_bits(pyinterp.resize(x, x.shape[:2], **options), x)
    assert_same_bits(pyinterp.warp(x, [[1, 0, 1], [0, 1, 0]], **options)[:-1], x[1:])
    assert_same_bits(pyinterp.resize(x, scale=2, mode="nearest", **options)[::2, ::2], x)


def test_the_colour_of_a_transparent_pixel_may_be_nan():
    x = np.array([[3, 1], [np.nan, 0]])
    assert pyinterp.resize(x, 1, axes=0, alpha=1).tolist() == [[3, 0.5]]
    assert pyinterp.sample(x, [[0.5]], axes=0, alpha=1).tolist() == [[3, 0.5]]


def test_a_pixel_is_omitted_as_a_whole():
    x = np.array([[10, 1], [np.nan, 3], [40, 2], [40, 2]])
    expected = [[(10 + 160) / 5, 5 / 3]]
    options = {"axes": 0, "alpha": 1, "mode": "area", "nan": "omit"}
    np.testing.assert_allclose(pyinterp.resize(x, 1, **options), expected)
    np.testing.assert_allclose(pyinterp.resize(np.ma.masked_invalid(x), 1, **options), expected)


def test_gradients_go_to_colours_alpha_and_positions(on_every_device, rng):
    x, coords = rng.uniform(0.2, 1, (6, 7, 3)), geometry.coords((20,), (6, 7), 2)(rng)

    def loss(x, coords):
        return (pyinterp.sample(x, coords, axes=(0, 1), alpha=-1, fill=[0.1, 0.9, 0.5]) ** 2).sum()

    directions = [rng.normal(size=x.shape), rng.normal(size=coords.shape)]
    gradients = pyinterp.grad(loss, (0, 1))(x, coords)
    slope = sum((g * d).sum() for g, d in zip(gradients, directions, strict=True))
    assert_is_derivative(slope, central_difference(loss, [x, coords], directions))


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones((4, 4, 4)), {"alpha": 0}, r"holds alpha.*axes=\(1,\)"),
        (np.ones((4, 4, 4)), {"alpha": 3}, "alpha must be the axis"),
        (np.ones((4, 4, 4)), {"alpha": True}, "alpha=-1 for RGBA"),
        (np.ones((4, 4, 1)), {"alpha": 2}, "a colour and its opacity"),
        (np.ones((4, 4, 4), complex), {"alpha": 2}, "real data"),
    ],
)
def test_an_axis_that_cannot_hold_alpha_is_refused(x, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pyinterp.resize(x, (2, 2), axes=(0, 1), **options)


@pytest.mark.parametrize("hole", [np.nan, np.inf])
@pytest.mark.parametrize("channel", [0, 1])
@pytest.mark.parametrize("nan", ["propagate", "omit"])
def test_a_hole_that_an_output_does_not_read_leaves_its_gradients_alone(hole, channel, nan):
    clean = np.array([[0.2, 1], [0.3, 1], [0.4, 0.5], [0.6, 0.7]])
    holed = clean.copy()
    holed[1, channel] = hole

    def loss(x, matrix):
        return pyinterp.warp(x, matrix, 3, axes=0, alpha=1, nan=nan)[2].sum()

    gradients = pyinterp.grad(loss, (0, 1))
    matrix = np.array([[1, 0.25]])
    for given, expected in zip(gradients(holed, matrix), gradients(clean, matrix), strict=True):
        np.testing.assert_allclose(given, expected, equal_nan=False)


def test_an_omitted_pixel_has_no_gradient():
    x = np.array([[0.2, 1], [np.nan, 1], [0.4, 0.5], [0.6, 0.5]])
    gradient = pyinterp.grad(lambda x: pyinterp.resize(x, 1, axes=0, alpha=1, nan="omit").sum())(x)
    assert gradient[1].tolist() == [0, 0]
    assert np.isfinite(gradient).all()
