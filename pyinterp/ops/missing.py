"""nan="omit": missing samples get no weight, and the others are rescaled."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core.extras import Marks
from .._device import as_array
from ..autograd import Tensor
from . import arrays
from .arrays import Array, ArrayOrTensor
from .call import Call, Stage, choose, holding_nan, nan_of, overwritten, where_finite

# As in the kernels: what rounding may take from a share of exactly `min_weight`, and the share
# below which one less the holes' weight has lost too many digits.
_ROUNDING = {"f": 2**-20, "d": 2**-44}
LEAST_DERIVED_WEIGHT = 0.25


def omitting(call: Call, x: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
    """Run a call that omits NaN, with any filter but an interpolating spline."""
    is_rounded = arrays.is_integer(call.dtype)
    if arrays.is_integer(x.dtype) and not call.fill_is_missing:
        return call.linear(call.job.fill)(x, out)
    if call.is_fused(x):
        if is_rounded:
            return call.changed(marks=Marks(call.job.fill.real))(x, out)
        # One tap has all of the weight, or none.
        return call.linear(call.job.fill)(x, out) if call.copies else call(x, out)
    if call.votes:  # It is not linear, so there is no other way.
        if not is_rounded:
            return call(x.astype(holding_nan(x.dtype)) if arrays.is_integer(x.dtype) else x, out)
        values = call.unrounded(x.dtype)(x)
    elif call.copies and not is_rounded and not call.has_tensor(x):
        return call.linear(call.job.fill)(x, out)
    else:
        values = rescaled(call.unrounded(x.dtype), x, as_array(np.isnan(x)))
    return call.rounded(
        choose(np.isnan(values), call.job.fill, values) if is_rounded else values, out
    )


def rescaled(call: Call, x: ArrayOrTensor, holes: Any, run: Stage = Call.__call__) -> ArrayOrTensor:
    """Divide the present samples' sum, which `run` makes, by their weight, differentiably."""
    real = np.finfo(call.dtype).dtype
    weighing = call.giving(real)
    sums = run(call.linear(call.present_fill), choose(holes, 0, x), None)
    # Weighing the holes leaves exactly 1 where there is none.
    weights = 1 - weighing.linear(int(call.fill_is_missing))(holes)
    if call.job.min_weight < LEAST_DERIVED_WEIGHT:
        summed = weighing.linear(int(not call.fill_is_missing))(np.logical_not(holes))
        weights = np.where(weights < LEAST_DERIVED_WEIGHT, summed, weights)
    least = call.job.min_weight * (1 - _ROUNDING[real.char])
    is_missing = np.logical_not(weights >= least if least else weights > 0)
    weights = overwritten(is_missing, 1, weights)
    with np.errstate(over="ignore", invalid="ignore"):
        if call.dtype.kind == "c" and not isinstance(sums, Tensor):
            sums.real /= weights  # Complex division would turn an infinity into NaN.
            sums.imag /= weights
        elif isinstance(weights, Tensor):
            sums = where_finite(np.divide, sums, weights)
        else:
            sums /= weights
    del weights
    return overwritten(is_missing, nan_of(call.dtype), sums)
