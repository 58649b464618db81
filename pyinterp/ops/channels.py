"""Channels that are not all treated alike: a fill value for each, and an alpha channel."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core.extras import Fills
from .._core.precision import may_be_beyond_float64
from .._device import empty_with, moved
from ..autograd import device_of
from . import arrays
from .arrays import Array, ArrayOrTensor
from .call import Call, Stage, choose, where_finite


def _is_fused(call: Call, x: ArrayOrTensor) -> bool:
    job = call.job
    largest = max(map(abs, job.fills.values if job.fills else [job.fill]))
    may_be_wide = may_be_beyond_float64(x.dtype, call.dtype, largest)
    return call.is_fused(x) and not job.omits_nan and not may_be_wide


def with_each_fill(call: Call, x: ArrayOrTensor, out: Array | None, run: Stage) -> ArrayOrTensor:
    """Where the kernels cannot take `fills`, `run` a call for each of them."""
    fills = call.job.fills
    if fills is None:
        return run(call, x, out)
    if _is_fused(call, x):
        return call(x, out)
    axis = next(axis for axis, length in enumerate(fills.shape) if length > 1)
    result_axis = call.job.result_axis(axis)
    is_recorded = call.has_tensor(x)
    if out is None and not is_recorded:
        out = empty_with(call.job.result_layout(x), device_of(x))
    parts = []
    for index, entries in enumerate(np.split(fills.array(), fills.shape[axis], axis)):
        one = call._replace(job=call.job.with_length(axis, 1)).changed(**fill_fields(entries))
        target = None if out is None else _sliced(out, result_axis, index, index + 1)
        parts.append(with_each_fill(one, _sliced(x, axis, index, index + 1), target, run))
    return np.concatenate(parts, result_axis) if is_recorded else out


def fill_fields(entries: Array) -> dict[str, Any]:
    """Return a job's `fill` and `fills`, for entries that broadcast against its data."""
    fills = Fills.of(entries)
    if len(set(map(repr, fills.values))) > 1:
        return {"fill": 0, "fills": fills}
    return {"fill": fills.values[0] if fills.values else 0, "fills": None}


def fill_entries(call: Call) -> Array:
    job = call.job
    fills = job.fills or Fills((1,) * len(job.source_shape), (job.fill,))
    return fills.array()


def with_alpha(call: Call, x: ArrayOrTensor, out: Array | None, run: Stage) -> ArrayOrTensor:
    """Weigh the colours by alpha. `run` takes a call that has none."""
    axis = call.job.alpha
    if axis is None or call.copies or call.votes:
        return run(call.changed(alpha=None) if axis is not None else call, x, out)
    straight = fill_entries(call).astype(float)
    straight = np.broadcast_to(
        straight, [*straight.shape[:axis], x.shape[axis], *straight.shape[axis + 1 :]]
    )
    weighed = call.changed(**fill_fields(_times_alpha(straight, axis, call.job.omits_nan)))
    if _is_fused(weighed, x):
        return weighed(x, out)
    unrounded = weighed.changed(alpha=None).unrounded(x.dtype)
    samples = _times_alpha(x.astype(unrounded.dtype), axis, call.job.omits_nan)
    values = _over_alpha(run(unrounded, samples, None), call.job.result_axis(axis))
    if arrays.is_integer(call.dtype):
        carried = [axis for axis, length in enumerate(straight.shape) if length > 1]
        lengths = {call.job.result_axis(axis): straight.shape[axis] for axis in carried}
        fills = straight.reshape([lengths.get(axis, 1) for axis in range(values.ndim)])
        values = np.where(np.isnan(values), moved(fills.astype(values.dtype), device_of(x)), values)
    return call.rounded(values, out)


def _times_alpha(pixels: ArrayOrTensor, axis: int, omits_nan: bool) -> ArrayOrTensor:
    colours, alpha = _sliced(pixels, axis, 0, -1), _sliced(pixels, axis, -1, None)
    # A transparent pixel adds nothing, whatever its colour.
    colours = choose(np.logical_and(alpha == 0, np.logical_not(np.isfinite(colours))), 0, colours)
    if omits_nan:  # The colours and their alpha must be rescaled alike.
        alpha = choose(np.any(np.isnan(colours), axis, keepdims=True), np.nan, alpha)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.concatenate([where_finite(np.multiply, colours, alpha), alpha], axis)


def _over_alpha(pixels: ArrayOrTensor, axis: int) -> ArrayOrTensor:
    colours, alpha = _sliced(pixels, axis, 0, -1), _sliced(pixels, axis, -1, None)
    is_clear = alpha <= 0
    with np.errstate(over="ignore", invalid="ignore"):
        colours = where_finite(np.divide, colours, choose(is_clear, 1, alpha))
    return np.concatenate([choose(is_clear, 0, colours), alpha], axis)


def _sliced(x: ArrayOrTensor, axis: int, start: int, stop: int | None) -> ArrayOrTensor:
    return x[(slice(None),) * axis + (slice(start, stop),)]
