"""Resizes of drawn shapes, strides and dtypes, against the reference."""

from functools import partial

import numpy as np
from support import dtypes, reference
from support.checks import assert_matches
from support.strategies import (
    BATCHES,
    CHANNELS,
    DTYPES,
    STORED,
    assert_is_linear_map,
    for_many_cases,
)

import pyinterp

MODES = ["linear", "cubic", *reference.MODES, *reference.BSPLINES]


def draw_box(draws, n, boundary):
    """In quarters. `renormalize` needs it inside."""
    margin = 0 if boundary == "renormalize" else 24
    start, stop = np.sort(draws.rng.choice(np.arange(-margin, 4 * n + margin + 1), 2, False)) / 4
    return float(start), float(stop)


def draw_resize(draws):
    shape, axes = draws.shape_and_axes()
    options = draws.resizing_options(axes) | {
        "mode": draws.per_axis(MODES, len(axes)),
        "cubic_a": draws.pick([-0.5, -0.75, 0]),
        "fill": draws.pick([0, 1]),
    }
    if options["align"] != "corners" and draws.pick([False, False, True]):
        rules = zip(axes, options["boundary"], strict=True)
        options["box"] = [draw_box(draws, shape[axis], boundary) for axis, boundary in rules]
    return shape, options


@for_many_cases
def test_resize(draws):
    shape, options = draw_resize(draws)
    x, exact = draws.array(shape, draws.pick(DTYPES)), reference.resize_map(shape, **options)
    assert_is_linear_map(draws, partial(pyinterp.resize, **options), x, exact)


@for_many_cases
def test_resize_into_another_dtype(draws):
    shape, options = draw_resize(draws)
    x = draws.array(shape, draws.pick([name for name in DTYPES if name not in dtypes.COMPLEXES]))
    exact = reference.resize(x, **options)
    dtype = draws.pick(["float32", "float64", "uint8", "int16", "int32", "complex128"])
    out = draws.laid_out(np.zeros(exact.shape, dtype), STORED)
    assert pyinterp.resize(x, out=out, **options) is out
    assert_matches(out, exact, magnitude=np.abs(reference.widen(x)).max(initial=1))


@for_many_cases
def test_interpolate(draws):
    rank = draws.pick([1, 2, 2, 3])
    shape = (draws.pick(BATCHES), draws.pick(CHANNELS), *draws.shape(rank))
    options = {
        "mode": draws.pick(["nearest", "nearest-exact", "area", "linear", "cubic", "lanczos"])
    }
    if options["mode"] in ("linear", "cubic", "lanczos"):
        options |= {"align_corners": draws.flag(), "antialias": draws.flag()}
    if factor := draws.pick([None, None, None, 1, 1.1, 2, 2.5]):
        options |= {"scale_factor": factor, "recompute_scale_factor": draws.flag()}
    else:
        options["size"] = draws.shape(rank)
    x, exact = draws.array(shape, draws.pick(DTYPES)), reference.interpolate_map(shape, **options)
    assert_is_linear_map(draws, partial(pyinterp.interpolate, **options), x, exact)


@for_many_cases
def test_upscale2d(draws):
    batch, lengths = draws.pick([(), (1,), (2,), (0,)]), draws.shape(2)
    x = draws.array((*batch, draws.pick([1, 2, 3, 4, 17]), *lengths), draws.pick(DTYPES))
    size = [draws.pick([n, n + 1, 2 * n, 3 * n - 1]) for n in lengths]
    method = draws.pick(["nearest", "bilinear"])
    assert_matches(pyinterp.upscale2d(x, size, method), reference.upscale2d(x, size, method))
