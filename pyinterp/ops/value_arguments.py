"""Checks of the settings that say how values are treated: `fill`, `alpha`, `nan`, `min_weight`."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from .. import _intake
from .._core.points import Sampling
from .._core.separable import Separable
from .._intake import Traits
from . import arguments, arrays, channels, labels

Job = TypeVar("Job", Separable, Sampling)


def with_values(job: Job, traits: Traits, fill: Any, nan: Any, alpha: Any, min_weight: Any) -> Job:
    """Return a job that has only its geometry with these settings too."""
    dtype, omits_nan = job.target_dtype, arguments.omits_nan(nan)
    if traits.is_indexed and not set(job.filters) <= {"nearest", "label"}:
        _intake.refuse_colours("x", traits)
    if traits.has_bands and "label" in job.filters:
        raise TypeError(
            "x has several bands, on which mode='label' would vote apart and so invent colours;"
            " number its colours first, as x.quantize() does, or pass mode='nearest'"
        )
    if alpha is not None or traits.has_alpha:
        job = _with_alpha(job, -1 if alpha is None else alpha)
    if fill is None:
        holds_nan = traits.has_nan_for_no_data and not arrays.is_integer(dtype)
        fill = np.nan if traits.is_masked or holds_nan else 0
    fields = _fill_fields(job, fill, traits.is_masked)
    # An integer result also holds the fill where a position is NaN, or too much is omitted.
    holds_fill = arrays.is_integer(dtype) and (
        isinstance(job, Sampling) or (omits_nan and not traits.is_masked)
    )
    if isinstance(job, Separable) and not (job.reads_fill or holds_fill):
        fields = {}
    if fields and "label" in job.filters and (job.has_constant_boundary or holds_fill):
        for each in fields["fills"].values if fields["fills"] else [fields["fill"]]:
            labels.check_fill(each, dtype)
    return job._replace(omits_nan=omits_nan, min_weight=_checked_share(min_weight), **fields)


def _checked_share(min_weight: Any) -> float:
    share = arguments.finite("min_weight", min_weight)
    if not 0 <= share <= 1:
        raise ValueError(f"min_weight must be from 0 to 1, not {min_weight!r}")
    return share


def _fill_fields(job: Separable | Sampling, fill: Any, is_masked: bool) -> dict[str, Any]:
    dtype, shape = job.target_dtype, job.source_shape
    if type(fill) not in (int, float, complex):
        _, metadata = _intake.read("fill", fill)
        if metadata.traits.is_masked:
            raise TypeError("fill has a mask, which would be ignored; pass np.nan for no data")
        if metadata.unit is not None:
            fill = _intake.as_pure_numbers("fill", fill, ("",))
    if not arguments.is_sequence(fill):
        return {"fill": arrays.checked_fill(fill, dtype, is_masked), "fills": None}
    entries = np.array(fill, object)
    carried = [axis for axis in range(len(shape)) if axis not in job.resampled_axes]
    lengths = tuple(shape[axis] for axis in carried)
    pairs = zip(reversed(entries.shape), reversed(lengths), strict=False)
    if entries.ndim > len(lengths) or any(given not in (1, length) for given, length in pairs):
        raise ValueError(
            f"fill has the shape {entries.shape}, but must be a number or broadcast against"
            f" {lengths}, the axes of the shape {shape} that are carried along"
        )
    given = dict(zip(reversed(carried), reversed(entries.shape), strict=False))
    checked = [arrays.checked_fill(each, dtype, is_masked) for each in entries.flat]
    whole = [given.get(axis, 1) for axis in range(len(shape))]
    return channels.fill_fields(np.array(checked, object).reshape(whole))


def _with_alpha(job: Job, alpha: Any) -> Job:
    shape, given = job.source_shape, arguments.integer("alpha", alpha)
    if isinstance(alpha, (bool, np.bool_)) or not -len(shape) <= given < len(shape):
        raise ValueError(
            f"alpha must be the axis of the shape {shape} whose last channel is opacity, such as"
            f" alpha=-1 for RGBA, not {alpha!r}"
        )
    axis = given % len(shape)
    if isinstance(job, Separable):
        job = job.carrying(axis)
    if axis in job.resampled_axes and not set(job.filters) <= {"nearest", "label"}:
        others = tuple(other for other in job.resampled_axes if other != axis)
        raise ValueError(
            f"axis {axis} of the shape {shape} holds alpha, so it cannot be resampled; pass"
            f" axes={others}"
        )
    if shape[axis] < 2:
        raise ValueError(
            f"alpha={alpha} needs a colour and its opacity, but that axis of the shape {shape} has"
            f" the length {shape[axis]}"
        )
    if job.target_dtype.kind == "c":
        raise TypeError(f"alpha needs real data and a real result, not {job.target_dtype}")
    return job if axis in job.resampled_axes else job._replace(alpha=axis)
