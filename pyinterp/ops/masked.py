"""Taking masked arrays apart, and putting results together. NumPy imports `np.ma` on first use."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from . import arrays, outputs
from .arrays import Array

Masked: TypeAlias = "np.ma.MaskedArray[Any, Any]"


def with_nans(x: Masked, dtype: np.dtype[Any]) -> Array:
    copy = np.asarray(x).astype(dtype)
    np.copyto(copy, np.asarray(np.nan, dtype), where=np.ma.getmask(x))
    return copy


def check_fits_float64(x: Masked, bits: int, remedy: str) -> None:
    if x.dtype.itemsize < 8:
        return
    data, is_present = np.asarray(x), ~np.ma.getmask(x)
    extremes = (int(extreme(data, where=is_present, initial=0)) for extreme in (np.min, np.max))
    if max(map(abs, extremes)) > 2**bits:
        raise ValueError(
            f"x is a masked array with integers beyond 2**{bits}, which float64 would not keep"
            f" exact; pass mode='nearest', or {remedy}"
        )


def check_out(out: Masked, x: Masked) -> None:
    if out.hardmask:
        raise ValueError("out has a hard mask, which cannot be replaced; call out.soften_mask()")
    mask = np.ma.getmask(out)
    if not isinstance(mask, np.ndarray):
        return
    if not mask.flags.writeable:
        raise ValueError("the mask of out is read-only; pass a writable one")
    outputs.check_apart(mask, x, np.ma.getmask(x))


def result(values: Array, holes: Array, x: Masked, out: Masked | None) -> Masked:
    """Mask `values`, which is the data of `out` if that is given, and put no-data underneath."""
    no_data = chosen_fill_value(x if out is None else out, values.dtype)
    blank = np.asarray(0 if arrays.is_integer(values.dtype) else np.nan, values.dtype)
    np.copyto(values, blank if no_data is None else no_data, where=holes)
    if out is None:
        return np.ma.MaskedArray(values, holes, fill_value=no_data)
    out.mask = holes
    return out


def chosen_fill_value(x: Masked, dtype: np.dtype[Any]) -> Any:
    """Return the one that was chosen for `x`, if `dtype` can hold it."""
    # Reading the property would store a default in `x`, which may not even fit its dtype.
    value = getattr(x, "_fill_value", None)
    with np.errstate(over="ignore", invalid="ignore"):
        if value is None or value == np.ma.default_fill_value(x.dtype):
            return None
        value = np.asarray(value)
        held = value.astype(dtype)
    if arrays.is_integer(dtype):
        return held if held.item() == value.item() else None
    return held if np.isinf(held) == np.isinf(value) else None
