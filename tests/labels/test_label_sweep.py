"""Seeded random problems against one-hot interpolation."""

import math

import numpy as np
import pytest
from support import devices, dtypes, layouts, reference
from support.draws import pick
from support.label_reference import (
    assert_resized,
    assert_sampled,
    assert_warped,
    random_labels,
    random_mask,
)

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device", "isa")

PROBLEMS = 40
DTYPES = ["uint8", "int64", *dtypes.INTEGERS, *dtypes.FLOATS, "bool"]
LONGEST = {1: 300, 2: 70, 3: 20, 4: 7}


def draw_problem(rng):
    """A mask, its axes to resample, and the options that all the operations take."""
    rank = pick(rng, [1, 2, 2, 2, 3, 3, 4])
    shape = [int(rng.integers(1, LONGEST[rank])) for _ in range(rank)]
    channels = pick(rng, [[], [], [], [3], [37]])
    shape = [n // 3 + 1 for n in shape] if channels == [37] else shape
    last = rng.random() < 0.7
    axes = [axis + (0 if last else len(channels)) for axis in range(rank)]
    labels = random_labels(rng, dtypes.resolve(pick(rng, DTYPES)))
    shape = [*shape, *channels] if last else [*channels, *shape]
    x = random_mask(rng, shape, labels, pick(rng, [1, 3, 8, 30]))
    usable = [
        layout
        for layout in layouts.ALL
        if layout is not layouts.memory_mapped
        and (devices.Visit.device == "cpu" or not devices.is_for_the_host(layout))
        and (x.dtype.name != "bfloat16" or layout is not layouts.byte_swapped)
    ]
    fill = pick(rng, labels).item() if x.dtype.kind in "iub" else pick(rng, [0, 1, 4.5])
    boundary = [pick(rng, ["constant", *reference.BOUNDARIES]) for _ in axes]
    x = pick(rng, usable)(x) if rng.random() < 0.4 else x
    mode = ["label", *(pick(rng, ["label"] * 4 + ["nearest"]) for _ in axes[1:])]
    mode = rng.permutation(mode).tolist()
    return x, axes, {"axes": axes, "mode": mode, "boundary": boundary, "fill": fill}


@pytest.mark.parametrize("seed", range(2))
def test_resize(seed):
    rng = np.random.default_rng(seed)
    for _ in range(PROBLEMS):
        x, axes, options = draw_problem(rng)
        ratios = pick(rng, [[0.1, 0.25, 0.5, 0.7], [1, 1.5, 2, 2.3], [0.3, 0.5, 1, 1.5, 3]])
        size = [max(1, round(x.shape[axis] * pick(rng, ratios))) for axis in axes]
        options["antialias"] = rng.random() < 0.8
        options["align"] = pick(rng, ["half_pixel", *reference.ALIGNMENTS])
        if "renormalize" not in options["boundary"] and rng.random() < 0.5:
            margins = rng.integers(0, 24, (len(axes), 2)) / 4
            options["box"] = [
                (-before, x.shape[axis] + after)
                for axis, (before, after) in zip(axes, margins.tolist(), strict=True)
            ]
        assert_resized(pyinterp.resize(x, size, **options), x, size, **options)


@pytest.mark.parametrize("seed", range(2))
def test_sample(seed):
    rng = np.random.default_rng(seed)
    for _ in range(PROBLEMS):
        x, axes, options = draw_problem(rng)
        lengths = np.array([x.shape[axis] for axis in axes])
        margin = pick(rng, [0, 0, 3])
        coords = rng.uniform(-margin, lengths - 1 + margin, (pick(rng, [5, 100]), len(axes)))
        if rng.random() < 0.5:
            coords = np.round(coords * 4).astype("float32") / 4
        y = pyinterp.sample(x, coords, **options)
        assert_sampled(y, x, coords, **options)


def test_warp(rng):
    for _ in range(PROBLEMS // 2):
        x, axes, options = draw_problem(rng)
        rank = len(axes)
        matrix = np.eye(rank, rank + 1) + rng.uniform(-0.3, 0.3, (rank, rank + 1))
        shape = [min(x.shape[axis] + 2, math.ceil(600 ** (1 / rank))) for axis in axes]
        y = pyinterp.warp(x, matrix, shape, **options)
        assert_warped(y, x, matrix, shape, **options)
