"""SciPy's orders and modes, in the engines' terms."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._spec import Axis, Boundary
from ..ops import arguments, arrays

FILTERS = ("nearest", "linear", "spline2", "spline3", "spline4", "spline5")

# SciPy finds the coefficients for this many samples beyond an edge or a constant.
_PADDING = 12


class Mode(NamedTuple):
    boundary: Boundary
    # What `spline_filter` takes it to mean: that function pads nothing.
    coefficient_boundary: str


_MODES = {
    "constant": Mode(Boundary("reflect", positions="cut_at_centres"), "reflect"),
    "grid-constant": Mode(Boundary("constant"), "reflect"),
    "nearest": Mode(Boundary("edge"), "symmetric"),
    "mirror": Mode(Boundary("reflect", ties="mirrored"), "reflect"),
    "reflect": Mode(Boundary("symmetric", ties="mirrored"), "symmetric"),
    "grid-mirror": Mode(Boundary("symmetric", ties="mirrored"), "symmetric"),
    "wrap": Mode(Boundary("reflect", positions="cycled"), "reflect"),
    "grid-wrap": Mode(Boundary("wrap"), "wrap"),
}


class Spline(NamedTuple):
    """How values between and beyond the samples are found, on every axis."""

    filter: str
    boundary: Boundary
    # Whether it passes through the samples. If so, an axis that stays put needs no work.
    interpolates: bool
    padding: int | None
    # None if nothing outside is constant.
    fill: complex | None

    def on(self, number: int) -> Axis:
        holds_coefficients = not self.interpolates
        return Axis(
            number,
            self.filter,
            self.boundary,
            holds_coefficients=holds_coefficients,
            padding=self.padding,
        )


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
    boundary = checked_mode(mode).boundary
    if order > 0:
        boundary = boundary._replace(ties=None)  # Only order 0 has any.
    is_padded = prefilter and order > 1 and boundary.name in ("constant", "edge")
    is_read = boundary.name == "constant" or boundary.positions == "cut_at_centres"
    padding = _PADDING if is_padded else None
    fill = _checked_cval(cval, dtype, is_read)
    return Spline(FILTERS[order], boundary, bool(prefilter) or order < 2, padding, fill)


def _checked_cval(cval: Any, dtype: np.dtype[Any], is_read: bool) -> complex | None:
    value = arguments.number("cval", cval)
    if value.imag and dtype.kind != "c":
        raise TypeError(f"cval={cval!r} is complex, but the output is {dtype}")
    if not is_read:
        return None
    if value != value and arrays.is_integer(dtype):
        raise ValueError(f"cval={cval!r} cannot be stored as {dtype}; ask for a float output")
    return arrays.checked_fill(value, dtype)
