"""Splines on data that their prefilter would spread along whole lines: NaN, infinities, overflow.

Such samples are left out as under nan="omit". Those that are not to be omitted then spoil the
outputs within their B-spline's support, and no others.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.precision import largest_magnitude
from .._core.prefilter import Prefilter
from .._core.splines import check_within_one_level
from .._device import as_array, device_of, moved
from ..autograd import apply_linear, values_of
from . import arrays, missing
from .arrays import Array, ArrayOrTensor
from .call import Call, choose, nan_of, overwritten

# The prefilter magnifies by less than this, and sums that it would overflow are scaled by more.
_HEADROOM, _SCALE = 2.0**24, 2.0**60
_LARGEST = {"f": float(np.finfo(np.float32).max), "d": float(np.finfo(np.float64).max)}


def resample(call: Call, x: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
    """Run a call that has an interpolating spline, whether or not it omits NaN."""
    fill = call.job.spline_fill
    largest = largest_magnitude(values_of(x))
    if math.isfinite(largest) and cmath.isfinite(fill):
        plain, largest = call.linear(call.job.fill), max(largest, abs(fill))
        if largest < _LARGEST["f"] / _HEADROOM:
            return plain(x, out)
        if largest < _LARGEST["d"] / _HEADROOM:
            return plain.changed(is_precise=True)(x, out)
        scaled = call.giving(np.promote_types(call.dtype, float)).linear(call.job.fill / _SCALE)
        return call.rounded(_scaled_back(scaled(x / _SCALE)), out)
    if call.job.checks_levels:
        check_within_one_level(values_of(x), call.dtype, 0)
    return call.rounded(_around_holes(call, x), out)


def _around_holes(call: Call, x: ArrayOrTensor) -> ArrayOrTensor:
    job, omits = call.job, call.job.omits_nan
    unrounded = call.unrounded(x.dtype)
    support = Call(job.support(), values_of(call.coords), values_of(call.matrix))
    support = support.giving(np.finfo(unrounded.dtype).dtype)
    holes = as_array(np.logical_not(np.isfinite(x)))

    # Outside the support of every hole, nearly all of an output's weight is present.
    omitting = unrounded.changed(min_weight=job.min_weight if omits else 0.5)
    if not cmath.isfinite(job.spline_fill):
        omitting = omitting.changed(fill=np.nan)
    values = missing.rescaled(omitting, x, holes, resample)

    is_spoilt_outside = cmath.isinf(job.spline_fill) or (call.fill_is_missing and not omits)
    infinite_fill = job.fill.real if math.isinf(job.fill.real) else 0
    spoilers = as_array(np.logical_and(holes, np.logical_not(np.isnan(x)))) if omits else holes
    reach = support.linear((infinite_fill or 1) if is_spoilt_outside else 0)(spoilers)
    is_spoilt = reach != 0
    if omits and job.min_weight < missing.LEAST_DERIVED_WEIGHT:
        # Only the spline's tails reach deep into a hole, and they alternate in sign.
        present = support.linear(int(not call.fill_is_missing))(np.logical_not(holes))
        values = overwritten(present == 0, nan_of(values.dtype), values)
    if arrays.is_integer(call.dtype):
        # Propagated NaN is stored as 0. `reach` is NaN where the position is.
        values = overwritten(np.isnan(values if omits else reach), job.fill, values)
        is_spoilt = reach > 0
    values = overwritten(is_spoilt, nan_of(values.dtype), values)
    return overwritten(np.isinf(reach), job.fill, values) if infinite_fill else values


def _scaled_back(values: ArrayOrTensor) -> ArrayOrTensor:
    """A value within rounding of the largest finite number is that number, as in the kernels."""
    limit = _LARGEST["d"] / _SCALE
    with np.errstate(over="ignore", invalid="ignore"):
        if values.dtype.kind != "c":
            plain = values_of(values)
            near = np.where(plain < 0, -limit, limit) - plain
            values = values + np.where(abs(near) <= limit * 2**-46, near, 0)
        return values * _SCALE


def prefilter(job: Prefilter, x: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
    """Return coefficients that are NaN at the holes alone, so that their B-splines' support is."""
    largest = largest_magnitude(values_of(x))
    if largest < _LARGEST["d"] / _HEADROOM:
        return apply_linear(job, x) if out is None else job(x, out)
    wide = job.unrounded()

    def filtered(each: Prefilter) -> Callable[[Any], Any]:
        return lambda samples: apply_linear(each._replace(source_dtype=samples.dtype), samples)

    if math.isfinite(largest):
        values = _scaled_back(filtered(wide)(x / _SCALE))
    else:
        holes = as_array(np.logical_not(np.isfinite(x)))
        # Between alternating signs the prefilter's weights are all positive. They make a mean of
        # the samples near a hole, which stands in for it.
        mean = filtered(wide._replace(axes=tuple(a._replace(boundary="reflect") for a in job.axes)))
        signs = _alternating_signs(job, device_of(holes))
        weights = mean(choose(holes, 0, signs))
        stand_ins = mean(choose(holes, 0, x) * signs) / choose(weights == 0, 1, weights)
        values = prefilter(wide, np.where(holes, stand_ins, x), None)
        values = choose(holes, nan_of(values.dtype), values)
    copy = job._replace(axes=(), source_dtype=values.dtype)
    return apply_linear(copy, values) if out is None else copy(values, out)


def _alternating_signs(job: Prefilter, device: str) -> Any:
    indices = np.indices(job.shape, sparse=True)
    odd = sum(indices[axis.axis] for axis in job.axes) % 2
    return moved(np.asarray(1 - 2 * odd, np.float32), device)
