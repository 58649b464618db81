"""NaNs and masks in drawn problems are left out as the reference leaves them out."""

import numpy as np
from support import missing_reference, point_reference, reference
from support.strategies import FLOATS, for_many_cases

import pyinterp


def assert_omits(draws, function, exact, shape, options):
    """The samples are missing as NaNs, or under a mask."""
    share, fill = draws.pick([0.3, 0.02, 1]), draws.pick([0, 0.75, np.nan])
    x = missing_reference.with_holes(draws.rng, shape, draws.pick(FLOATS), share)
    modes = ["linear", "nearest", "linear", "cubic", "lanczos3", "bspline3"]
    options["mode"] = draws.per_axis(modes, len(options["axes"]))
    if draws.flag():
        y = function(draws.laid_out(x), nan="omit", fill=fill, **options)
    else:
        data, mask = draws.laid_out(np.nan_to_num(x, nan=99)), draws.laid_out(np.isnan(x))
        y = function(np.ma.array(data, mask=mask), nan="omit", fill=fill, **options).filled(np.nan)
    missing_reference.assert_omits(y, lambda x, fill: exact(x, fill=fill, **options), x, fill)


@for_many_cases
def test_resize(draws):
    shape, axes = draws.shape_and_axes()
    assert_omits(draws, pyinterp.resize, reference.resize, shape, draws.resizing_options(axes))


@for_many_cases
def test_sample(draws):
    shape, axes = draws.shape_and_axes()
    options = draws.sampling_options(axes) | {"coords": draws.coords([shape[a] for a in axes])}
    assert_omits(draws, pyinterp.sample, point_reference.sample, shape, options)


@for_many_cases
def test_warp(draws):
    shape, axes = draws.shape_and_axes(channels=[1, 2, 3, 4, 5])
    options = draws.sampling_options(axes) | {"matrix": draws.matrix([shape[a] for a in axes])}
    options["antialias"] = False
    assert_omits(draws, pyinterp.warp, point_reference.warp, shape, options)
