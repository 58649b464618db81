"""Operations whose gradients read an intermediate array, in stages that a framework can keep.

As one call they have the same gradients, but would compute that array again.
"""

from __future__ import annotations

import cmath
from collections.abc import Sequence

import numpy as np

from .._core.splines import SPLINES, compute_dtype
from ..ops import missing
from . import evaluation
from .call import Call
from .framework import Array, Framework


def has_stages(call: Call, needed: Sequence[bool]) -> bool:
    """Tell whether to run a call with a float result `in_stages`, for the `needed` gradients."""
    if call.pullbacks or call.name not in ("resize", "sample", "warp") or not any(needed):
        return False
    constants = call.constants()
    if constants.get("nan") == "omit":
        return True
    is_spline = isinstance(mode := constants.get("mode"), str) and mode in SPLINES
    return is_spline and any(needed[1:]) and "prefiltered" not in constants


def in_stages(framework: Framework, call: Call, inputs: Sequence[Array]) -> Array:
    framework.check(call, inputs)
    keywords, (x, *positions) = call.keywords(), inputs
    data = framework.outline(x)
    dtype = evaluation.result_dtype(call, data)
    # The filters matter only to an integer result.
    precise = framework.as_dtype(compute_dtype(data.dtype, dtype, ()))
    if keywords["nan"] == "omit":
        linear = call.changed(nan="propagate", dtype=precise)
        return framework.cast(_rescaled(framework, linear, x, positions), dtype)
    shared = {name: keywords[name] for name in ("axes", "mode", "boundary", "fill")}
    (coefficients,) = framework.apply(Call.of("prefilter", shared | {"dtype": precise}), [x])
    sampling = call.changed(prefiltered=True, dtype=dtype)
    return framework.apply(sampling, [coefficients, *positions])[0]


def _rescaled(framework: Framework, linear: Call, x: Array, positions: Sequence[Array]) -> Array:
    """Omit NaN as `missing` does for a Tensor, in the framework's own functions."""
    xp, keywords = framework.xp, linear.keywords()
    real, is_complex = np.finfo(keywords["dtype"]).dtype, keywords["dtype"].kind == "c"
    fill_is_missing = cmath.isnan(keywords["fill"])
    summing = linear.changed(fill=0) if fill_is_missing else linear
    weighing = linear.changed(fill=int(fill_is_missing), dtype=real)
    holes = xp.isnan(x)
    (sums,) = framework.apply(summing, [xp.where(holes, 0, x), *positions])
    weights = 1 - framework.apply(weighing, [holes, *positions])[0]
    is_present = weights >= missing.LEAST_WEIGHT[real.char]
    blank = complex(np.nan, np.nan) if is_complex else np.nan
    return xp.where(is_present, sums / xp.where(is_present, weights, 1), blank)
