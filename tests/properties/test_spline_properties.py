"""Splines on drawn shapes, strides and dtypes, against the reference."""

from functools import partial

import numpy as np
from support import dtypes, point_reference, reference, spline_reference
from support.checks import assert_matches
from support.strategies import DTYPES, for_many_cases, summed_magnitude

import pyinterp

MODES = [*spline_reference.MODES * 2, "linear", "nearest"]


@for_many_cases
def test_resize(draws):
    shape, axes = draws.shape_and_axes()
    options = draws.resizing_options(axes) | {"fill": draws.pick([0, 1])}
    options["mode"] = draws.per_axis(MODES, len(axes))
    x, exact = draws.array(shape, draws.pick(DTYPES)), reference.resize_map(shape, **options)
    y = pyinterp.resize(x, **options)
    assert_matches(y, exact.forward(x))
    if x.dtype.name in dtypes.FLOATS:
        dy = draws.array(y.shape, x.dtype.name)
        (dx,) = pyinterp.vjp(partial(pyinterp.resize, **options), x)[1](dy)
        assert_matches(dx, exact.transpose(dy), magnitude=summed_magnitude(exact.transpose, dy))


@for_many_cases
def test_sample(draws):
    shape, axes = draws.shape_and_axes()
    mode, dtype = draws.per_axis(MODES, len(axes)), draws.pick(DTYPES)
    options = draws.sampling_options(axes) | {"mode": mode, "fill": draws.pick([0, 1])}
    x, coords = draws.array(shape, dtype), draws.coords([shape[axis] for axis in axes])
    exact = point_reference.Points(shape, coords, **options)
    magnitude = reference.largest_coefficient(x, mode, axes)
    y = pyinterp.sample(x, coords, **options)
    assert_matches(y, exact.forward(x), magnitude=magnitude)
    if dtype not in dtypes.FLOATS:
        return
    dy = draws.array(y.shape, dtype)
    dx, dcoords = pyinterp.vjp(partial(pyinterp.sample, **options), x, coords)[1](dy)
    wanted = exact.transpose(dy)
    summed = summed_magnitude(exact.transpose, dy)
    assert_matches(
        dx, wanted, magnitude=max(summed, reference.largest_coefficient(wanted, mode, axes))
    )
    magnitude *= np.sqrt(exact.channels)
    assert_matches(dcoords, exact.coords_gradient(x, dy), magnitude=magnitude, computed_in=dtype)
