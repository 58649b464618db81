"""Data with a mask or a no-data value, and its masked result."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from .. import _intake
from .._core.extras import Marks
from .._core.points import Sampling
from .._core.separable import conversion
from .._device import HOST, empty_with
from .._intake import Metadata
from .._layout import Layout
from . import arrays, channels, outputs
from .arrays import Array
from .call import Call, DType, Stage, holding_nan

# As a string, since NumPy imports `np.ma` on first use.
Masked: TypeAlias = "np.ma.MaskedArray[Any, Any]"


def resample(call: Call, x: Array, source: Metadata, out: Any, run: Stage) -> Masked:
    """`run` takes a call on data whose holes are NaN."""
    if call.has_tensor(x):
        raise TypeError(
            "x has a mask or a no-data value, but the positions are a Tensor, and so would the"
            " result be, which has no mask; pass plain floats with NaN where they are missing, as"
            " x.astype(float).filled(np.nan) gives for a masked array"
        )
    if out is not None:
        _check_out(out, x, source.mask)
    no_data = held(source.no_data if out is None else no_data_of(out), call.dtype)
    call = _with_missing_fill(call, source.no_data, x.dtype)
    values, holes = _destination(call, x, out)
    if values.size:
        _fill_in(call, x, source, values, holes, no_data, run)
    if out is None:
        return np.ma.MaskedArray(values, holes, fill_value=no_data)
    if not np.may_share_memory(values, out):
        np.copyto(np.asarray(out), values)
    if holes is not np.ma.getmask(out):
        out.mask = holes
    return out  # type: ignore[no-any-return]


def from_nans(sums: Array, dtype: DType, no_data: Any) -> Masked:
    """Return a splat's sums as a masked array of `dtype`."""
    call = Call(conversion(sums, dtype))
    values, holes = _destination(call, sums, None)
    no_data = held(no_data, dtype)
    if values.size:
        # Moving 0 aside would add to every sample that no point reached.
        _mask_nans(sums, values, holes, _marks(dtype, no_data, is_blended=no_data != 0))
        _blank(values, holes, no_data)
    return np.ma.MaskedArray(values, holes, fill_value=no_data)


def _fill_in(
    call: Call,
    x: Array,
    source: Metadata,
    values: Array,
    holes: Array,
    no_data: Any,
    run: Stage,
) -> None:
    job, dtype = call.job, call.dtype
    marks = _marks(dtype, no_data, is_blended=not (call.copies or call.votes))
    has_long_integers = x.dtype.kind in "iu" and x.dtype.itemsize == 8

    if call.copies and (has_long_integers or not source.marks_by_value):
        _copy(call, x, mask_of(x, source), values, holes, run)
    elif has_long_integers and _is_beyond_float64(call, x, source):
        _copy(call, x, None, values, holes, run)
    elif call.is_fused(x) and job.alpha is None and job.fills is None:
        by_value = source.marks_by_value and not has_long_integers
        x, mask = _lying_alike(x, source.mask if by_value else mask_of(x, source))
        is_number = by_value and source.no_data == source.no_data
        marks = marks._replace(
            has_source_mask=mask is not None, no_data=float(source.no_data) if is_number else None
        )
        call.changed(marks=marks).run_marked(x, values, mask, holes)
    else:
        unrounded, samples = call.unrounded(x.dtype), with_nans(x, source)
        sums = _vote(unrounded, samples, run) if call.votes else run(unrounded, samples, None)
        _mask_nans(sums, values, holes, marks)
    # The kernels hold a blank as one float64, and copies do not write it.
    if call.copies or dtype.kind == "c" or (dtype.kind in "iu" and dtype.itemsize == 8):
        _blank(values, holes, no_data)


def _vote(call: Call, x: Array, run: Stage) -> Array:
    """Bools that have become floats must still break ties as bools do."""
    if "area" not in call.job.filters:
        winners: Array = run(call.with_filter("linear", "label"), x, None)
        return winners
    shares = run(call, x, None)
    nearest = run(call.with_filter("linear", "nearest").with_filter("area", "nearest"), x, None)
    is_tie = (abs(shares - 0.5) < 1e-6) & ~np.isnan(nearest)
    return np.asarray(np.where(is_tie, nearest, shares))


def _marks(dtype: DType, no_data: Any, is_blended: bool) -> Marks:
    """What is copied stays as it is, and a bool has no level to spare."""
    if no_data is None:
        return Marks(0 if arrays.is_integer(dtype) else math.nan)
    if is_blended and dtype.kind not in "bc" and np.isfinite(no_data):
        return Marks(float(no_data), avoided=_avoided(no_data, dtype))
    return Marks(float(no_data.real))


def _blank(values: Array, holes: Array, no_data: Any) -> None:
    if no_data is None:
        no_data = np.asarray(0 if arrays.is_integer(values.dtype) else np.nan, values.dtype)
    np.copyto(values, no_data, where=holes)


def _mask_nans(sums: Array, values: Array, holes: Array, marks: Marks) -> None:
    copy = conversion(sums, values.dtype)
    if values.dtype.kind == "c":
        np.isnan(sums, out=holes)
        copy(sums, values)
    else:
        copy._replace(marks=marks)(sums, values, None, holes)


def _copy(
    call: Call, x: Array, mask: Array | None, values: Array, holes: Array, run: Stage
) -> None:
    """Keep every bit. An output is missing if its nearest sample is, or its position."""
    entries = channels.fill_entries(call)
    is_missing = entries != entries
    linear = call.changed(omits_nan=False)
    run(linear.changed(**channels.fill_fields(np.where(is_missing, 0, entries))), x, values)
    if isinstance(call.job, Sampling):
        linear = linear.changed(filter="nearest")
    elif not call.copies:
        holes[...] = False
        return
    marking = linear.changed(**channels.fill_fields(is_missing.astype(int)), alpha=None)
    marking = marking.giving(np.dtype(np.float16))
    np.not_equal(
        run(marking, np.broadcast_to(False if mask is None else mask, x.shape), None), 0, out=holes
    )
    if not arrays.is_integer(x.dtype):
        is_float = not arrays.is_integer(values.dtype)
        holes |= np.isnan(values if is_float else run(linear.giving(x.dtype), x, None))


def _is_beyond_float64(call: Call, x: Array, source: Metadata) -> bool:
    """Tell whether 64-bit integers need more than float64, which they get if none is missing."""
    if not call.votes and not arrays.is_integer(call.dtype):
        return False
    bits, remedy = (53, "renumber the labels") if call.votes else (40, "a float dtype")
    mask = mask_of(x, source)
    is_present = True if mask is None else ~mask
    extremes = (int(extreme(x, where=is_present, initial=0)) for extreme in (np.min, np.max))
    if max(map(abs, extremes)) <= 2**bits:
        return False
    entries = channels.fill_entries(call)
    if np.all(is_present) and np.all(entries == entries):
        return True
    raise ValueError(
        f"x is a masked array with integers beyond 2**{bits}, which float64 would not keep exact"
        f" beside missing samples or a missing outside; pass mode='nearest', or {remedy}"
    )


def mask_of(x: Array, source: Metadata) -> Array | None:
    if not source.marks_by_value:
        return source.mask
    marked: Array = np.asarray(x == source.no_data)
    return marked if source.mask is None else marked | source.mask


def with_nans(x: Array, source: Metadata) -> Array:
    mask, dtype = mask_of(x, source), holding_nan(x.dtype)
    if mask is None or not mask.any():
        return x.astype(dtype, copy=False)
    copy = x.astype(dtype)
    np.copyto(copy, np.asarray(np.nan, dtype), where=mask)
    return copy


def no_data_of(x: Masked) -> Any:
    return _intake.read("x", x)[1].no_data


def held(no_data: Any, dtype: DType) -> Any:
    """Return the no-data value in `dtype`, if there is one and that can hold it."""
    if no_data is None:
        return None
    value = np.asarray(no_data)
    with np.errstate(over="ignore", invalid="ignore"):
        converted = (value if dtype.kind == "c" else value.real).astype(dtype)
    if arrays.is_integer(dtype):
        return converted if converted.item() == value.item() else None
    return converted if np.isinf(converted) == np.isinf(value) else None


def _with_missing_fill(call: Call, no_data: Any, dtype: DType) -> Call:
    """A fill that equals the array's `fill_value` stands for no data, as that does."""
    if no_data is None and dtype.kind != "b":
        no_data = np.ma.default_fill_value(dtype)
    job = call.job
    if no_data is None or not job.reads_fill or (job.fills is None and call.fill_is_missing):
        return call

    def is_no_data(fill: complex) -> bool:
        stored = fill if arrays.is_integer(dtype) else held(fill, dtype)
        return stored is not None and np.asarray(no_data).item() in (
            fill,
            np.asarray(stored).item(),
        )

    entries = channels.fill_entries(call)
    entries[np.vectorize(is_no_data, [bool])(entries)] = np.nan
    return call.changed(**channels.fill_fields(entries))


def _avoided(no_data: Array, dtype: DType) -> tuple[float, float, float, float]:
    """A present output that equalled the no-data value would read as a hole once it was saved."""
    value = float(no_data)
    if arrays.is_integer(dtype):
        limits = np.iinfo(dtype)
        below = value - 1 if value > limits.min else -math.inf
        above = value + 1 if value < limits.max else math.inf
        lowest, highest = (below + value) / 2, (above + value) / 2  # Those beyond saturate.
    else:
        with np.errstate(over="ignore"):
            ends = np.array([-np.inf, np.inf], dtype)
            below, above = np.nextafter(no_data, ends).astype(float).tolist()
        lowest, highest = (value if math.isinf(n) else n / 2 + value / 2 for n in (below, above))
    if math.isinf(below) or math.isinf(above):
        below = above = above if math.isinf(below) else below
    return lowest, highest, below, above


def _destination(call: Call, x: Array, out: Masked | None) -> tuple[Array, Array]:
    """Return arrays that lie alike for the values and their mask: those of `out` if it can."""
    layout = call.job.result_layout(x)
    if out is not None:
        values, mask = np.asarray(out), np.ma.getmask(out)
        if type(mask) is np.ndarray and _lies_like(mask, values):
            return values, mask
        if _is_packed(values):
            return values, np.empty_like(values, bool)
    holes = layout.packed_alike(layout.shape, np.dtype(bool))
    return empty_with(layout, HOST), empty_with(holes, HOST)


def _lying_alike(x: Array, mask: Array | None) -> tuple[Array, Array | None]:
    """The kernels find a sample's place in the mask from its place in the data."""
    if mask is None or _lies_like(mask, x):
        return x, mask
    if not _is_packed(x):
        x = x.copy("K")
    own = np.empty_like(x, bool)
    own[...] = mask
    return x, own


def _lies_like(mask: Array, x: Array) -> bool:
    steps = zip(x.shape, mask.strides, x.strides, strict=True)
    return all(length < 2 or own * x.itemsize == step for length, own, step in steps)


def _is_packed(x: Array) -> bool:
    layout = Layout.of(x)
    return layout.lies_like(layout.packed_alike(x.shape, x.dtype))


def _check_out(out: Masked, x: Array, mask: Array | None) -> None:
    if out.hardmask:
        raise ValueError("out has a hard mask, which cannot be replaced; call out.soften_mask()")
    outputs.check_apart(out, mask)
    own = np.ma.getmask(out)
    if not isinstance(own, np.ndarray):
        return
    if not own.flags.writeable:
        raise ValueError("the mask of out is read-only; pass a writable one")
    outputs.check_apart(own, x, mask)
