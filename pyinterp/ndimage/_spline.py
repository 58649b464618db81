"""SciPy's orders and modes, in the engines' terms."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..ops import arguments, arrays

FILTERS = ("nearest", "linear", "spline2", "spline3", "spline4", "spline5")

# SciPy finds the coefficients for this many samples beyond an edge or a constant.
_PADDING = 12


class Mode(NamedTuple):
    boundary: str
    positions: str
    # What `spline_filter` takes it to mean: that function pads nothing.
    coefficient_boundary: str


_MODES = {
    "constant": Mode("reflect", "cut", "reflect"),
    "grid-constant": Mode("constant", "kept", "reflect"),
    "nearest": Mode("edge", "kept", "symmetric"),
    "mirror": Mode("reflect", "mirrored", "reflect"),
    "reflect": Mode("symmetric", "mirrored", "symmetric"),
    "grid-mirror": Mode("symmetric", "mirrored", "symmetric"),
    "wrap": Mode("reflect", "cycled", "reflect"),
    "grid-wrap": Mode("wrap", "kept", "wrap"),
}


class Spline(NamedTuple):
    """How values between and beyond the samples are found, on every axis."""

    filter: str
    boundary: str
    positions: str
    # Whether it passes through the samples. If so, an axis that stays put needs no work.
    interpolates: bool
    padding: int | None
    # None if nothing outside is constant.
    fill: complex | None


def checked_order(order: Any, lowest: int = 0) -> int:
    result = arguments.integer("order", order)
    if not lowest <= result < len(FILTERS):
        raise RuntimeError(f"order must be from {lowest} to {len(FILTERS) - 1}, not {order!r}")
    return result


def checked_mode(mode: Any) -> Mode:
    if isinstance(mode, str) and mode in _MODES:
        return _MODES[mode]
    raise RuntimeError(f"mode must be one of {', '.join(map(repr, _MODES))}, not {mode!r}")


@arguments.memoized
def checked_spline(
    order: Any, mode: Any, cval: Any, prefilter: Any, dtype: np.dtype[Any]
) -> Spline:
    order = checked_order(order)
    boundary, positions, _ = checked_mode(mode)
    if positions == "mirrored" and order > 0:
        positions = "kept"  # They differ only in how they break ties.
    is_padded = prefilter and order > 1 and boundary in ("constant", "edge")
    fill = _checked_cval(cval, dtype, is_read=boundary == "constant" or positions == "cut")
    padding = _PADDING if is_padded else None
    return Spline(FILTERS[order], boundary, positions, bool(prefilter) or order < 2, padding, fill)


def _checked_cval(cval: Any, dtype: np.dtype[Any], is_read: bool) -> complex | None:
    value = arguments.number("cval", cval)
    if value.imag and dtype.kind != "c":
        raise TypeError(f"cval={cval!r} is complex, but the output is {dtype}")
    if not is_read:
        return None
    if value != value and arrays.is_integer(dtype):
        raise ValueError(f"cval={cval!r} cannot be stored as {dtype}; ask for a float output")
    return arrays.checked_fill(value, dtype)
