"""The stages of a `resize`, `sample` or `warp` that is more than a weighted sum of clean samples.

From the outside in: the unit, masks, alpha, a fill for each channel, then holes under a spline or
under nan="omit". Each stage has the kernels do its part if they can, and else composes it from
calls of the next.
"""

from __future__ import annotations

from typing import Any

from .._core.points import Sampling
from .._core.separable import Separable
from .._device import common_device
from .._intake import PLAIN, Metadata
from ..autograd import Tensor
from . import arrays, channels, labels, masked, missing, outputs, spline_holes
from .arrays import Array, ArrayOrTensor
from .call import Call


def has_stages(job: Separable | Sampling) -> bool:
    """Tell whether a job needs `resample`, even for a plain array."""
    return job.omits_nan or job.interpolates_spline or (job.fills, job.alpha) != (None, None)


def resample(
    job: Separable | Sampling,
    x: ArrayOrTensor,
    out: Any,
    coords: ArrayOrTensor = None,
    matrix: ArrayOrTensor = None,
    source: Metadata = PLAIN,
) -> ArrayOrTensor:
    if out is not None:
        outputs.check_out(out, job.target_shape, x, coords, matrix)
        common_device(x, out)
    call = Call(_copying_if_it_can(job, coords, matrix), coords, matrix)
    if source.traits.is_masked:
        return masked.resample(call, x, source, out, _weigh_channels)
    if call.has_tensor(x):
        if "label" in job.filters:
            labels.refuse_gradient()
        arrays.check_carries_gradient(call.dtype)
        if source.unit is not None:
            raise TypeError(
                f"x has the unit {source.unit.unit}, but the positions are a Tensor, and so would"
                " the result be, which has none; pass the numbers of x"
            )
    values = _weigh_channels(call, x, out)
    return values if source.unit is None or out is not None else source.unit.attached_to(values)


def _copying_if_it_can(job: Separable | Sampling, coords: Any, matrix: Any) -> Any:
    if isinstance(job, Separable):
        return job.copying_where_it_can()
    if coords is None and not isinstance(matrix, Tensor) and job.lands_on_samples(matrix):
        return job._replace(filter="nearest")
    return job


def _weigh_channels(call: Call, x: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
    return channels.with_alpha(call, x, out, _fill_channels)


def _fill_channels(call: Call, x: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
    return channels.with_each_fill(call, x, out, _leave_out_holes)


def _leave_out_holes(call: Call, x: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
    if call.job.interpolates_spline:
        return spline_holes.resample(call, x, out)
    return missing.omitting(call, x, out) if call.job.omits_nan else call(x, out)
