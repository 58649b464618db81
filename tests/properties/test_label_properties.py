"""Votes on drawn masks, against one-hot interpolation."""

import numpy as np
from support import dtypes, label_reference
from support.strategies import for_many_cases

import pyinterp

DTYPES = ["uint8", "int64", *dtypes.INTEGERS, *dtypes.FLOATS, "bool"]


def draw_mask(draws):
    """A mask, the axes to resample, and the options that all the operations take."""
    shape, axes = draws.shape_and_axes(channels=[1, 1, 2, 3, 17])
    labels = label_reference.random_labels(draws.rng, dtypes.resolve(draws.pick(DTYPES)))
    options = {"fill": draws.pick([0, 1])}
    if labels.dtype.name in dtypes.FLOATS and draws.flag():
        labels[0], options["nan"] = np.nan, draws.pick(["propagate", "omit"])
    x = label_reference.random_mask(draws.rng, shape, labels, draws.pick([1, 3, 8]))
    return draws.laid_out(x), axes, options


@for_many_cases
def test_resize(draws):
    x, axes, options = draw_mask(draws)
    options |= draws.resizing_options(axes)
    label_reference.assert_resized(pyinterp.resize(x, mode="label", **options), x, **options)


@for_many_cases
def test_sample(draws):
    x, axes, options = draw_mask(draws)
    options |= draws.sampling_options(axes)
    coords = draws.coords([x.shape[axis] for axis in axes], [np.nan, np.inf, -1e30, 2.0**31])
    y = pyinterp.sample(x, coords, mode="label", **options)
    label_reference.assert_sampled(y, x, coords, **options)


@for_many_cases
def test_warp(draws):
    x, axes, options = draw_mask(draws)
    options |= draws.sampling_options(axes)
    options["matrix"] = draws.matrix([x.shape[axis] for axis in axes])
    options["shape"] = [min(n, 33) for n in draws.shape(len(axes))]
    label_reference.assert_warped(pyinterp.warp(x, mode="label", **options), x, **options)
