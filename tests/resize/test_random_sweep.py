"""Seeded random resize problems against the reference, forward and backward."""

import math

import numpy as np
import pytest
from support import dtypes, layouts, reference
from support.checks import assert_matches
from support.draws import pick

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")

PROBLEMS = 400
MOST_ELEMENTS = 400_000
CHANNELS = [1, 2, 3, 4, 5, 8, 17, 129]
LENGTH_RANGES = [(1, 4), (4, 40), (4, 40), (40, 200), (200, 700)]
MODES = [*reference.MODES, *reference.BSPLINES, "linear", "cubic"]
DTYPES = ["uint8", "uint8", "uint16", "float16", "float32", "float32", "float32", "float64"]


def draw_length(rng):
    return int(rng.integers(*pick(rng, LENGTH_RANGES)))


def draw_size(rng, n):
    """Unrelated to `n`, near it, or at one of the ratios that invite special cases."""
    ratio = pick(rng, [None, None, None, rng.uniform(0.4, 2.5), rng.uniform(0.4, 2.5), 1, 2, 0.5])
    return draw_length(rng) if ratio is None else max(1, round(n * ratio))


def draw_geometry(rng):
    while True:
        rank = int(rng.integers(1, 6))
        shape = [draw_length(rng) for _ in range(rank)]
        axes = rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist()
        if rng.random() < 0.6:
            spatial = [draw_length(rng) for _ in range(pick(rng, [1, 2, 2, 2, 3]))]
            batch = pick(rng, [[], [], [2]])
            channels = pick(rng, CHANNELS)
            last = rng.random() < 0.5
            shape = [*batch, *spatial, channels] if last else [*batch, channels, *spatial]
            axes = [axis - last for axis in range(-len(spatial), 0)]
        size = [draw_size(rng, shape[axis]) for axis in axes]
        growth = math.prod(m / shape[axis] for m, axis in zip(size, axes, strict=True))
        if math.prod(shape) * max(growth, 1) <= MOST_ELEMENTS:
            return tuple(shape), axes, size


def draw_span(rng, n, boundary):
    """A span of at least one pixel, in eighths so that it is exact in binary."""
    margin = 0 if boundary == "renormalize" else pick(rng, [0, 16, 16 * n])
    start = int(rng.integers(-margin, 8 * n + margin - 8, endpoint=True))
    stop = int(rng.integers(start + 8, 8 * n + margin, endpoint=True))
    return pick(rng, [None, (start / 8, stop / 8), (start / 8, stop / 8)])


def draw_per_axis(rng, choices, count):
    if rng.random() < 0.6:
        return pick(rng, choices)
    return [pick(rng, choices) for _ in range(count)]


def draw_problem(rng):
    shape, axes, size = draw_geometry(rng)
    options = {
        "size": size,
        "axes": axes,
        "mode": draw_per_axis(rng, MODES, len(axes)),
        "boundary": draw_per_axis(rng, [*reference.BOUNDARIES, "renormalize"], len(axes)),
        "align": pick(rng, [*reference.ALIGNMENTS, "half_pixel"]),
        "antialias": pick(rng, [True, True, False]),
        "cubic_a": pick(rng, [-0.5, -0.75, -1.0, -0.3]),
        "fill": pick(rng, [0, 1, 0.25]),
    }
    if rng.random() < 0.3:
        boundaries = reference.each(options["boundary"], len(axes))
        options["box"] = [
            draw_span(rng, shape[axis], boundary)
            for axis, boundary in zip(axes, boundaries, strict=True)
        ]
    layout = pick(rng, [np.copy] * 8 + [layouts.fortran, layouts.cropped, layouts.reversed_all])
    return shape, pick(rng, DTYPES), layout, options


@pytest.fixture(params=range(PROBLEMS))
def seed(request):
    """A fixture, so that a seed's instruction sets run in a row and share its cached matrices."""
    return request.param


def test_a_random_problem_agrees_with_the_reference(seed, isa):
    rng = np.random.default_rng(seed)
    shape, dtype, layout, options = draw_problem(rng)
    print(shape, dtype, layout.__name__, options)
    exact = reference.resize_map(shape, **options)
    x = layout(dtypes.random_array(rng, shape, dtype))
    assert_matches(pyinterp.resize(x, **options), exact.forward(x))
    if dtypes.is_integer(dtype):
        return
    y, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, **options), x)
    dy = layout(dtypes.random_array(rng, y.shape, dtype))
    # The terms of a long sum cancel, but their rounding errors do not.
    magnitude = np.abs(exact.transpose(np.abs(dy))).max()
    assert_matches(pullback(dy)[0], exact.transpose(dy), magnitude=magnitude)
