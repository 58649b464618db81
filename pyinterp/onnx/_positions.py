"""Where Resize puts its outputs on one axis, in exact fractions."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from .._spec import AxisMap

COORDINATE_MODES = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
    "tf_half_pixel_for_nn",  # Only opsets 11 and 12 have it.
)

_HALF = Fraction(1, 2)
# The shift that turns each rule into rounding to nearest, and the way that a tie must then go.
NEAREST_MODES = {
    "round_prefer_floor": (Fraction(0), -1),
    "round_prefer_ceil": (Fraction(0), 1),
    "floor": (-_HALF, 1),
    "ceil": (_HALF, -1),
}


def as_fraction(value: float, dtype: np.dtype[Any], length: int) -> Fraction:
    """Undo the rounding to `dtype` of a number of samples in `length`, or of a simple fraction."""
    exact = Fraction(value)
    simple = exact.limit_denominator(1000)
    if simple == exact:
        return exact
    guesses = Fraction(round(exact * length), max(length, 1)), simple
    return next((guess for guess in guesses if float(dtype.type(float(guess))) == value), exact)


class Positions(NamedTuple):
    """Output `i` lies at `first + i * step`, in input indices."""

    first: Fraction
    step: Fraction
    outputs: int

    @classmethod
    def of(
        cls, mode: str, inputs: int, outputs: int, scale: Fraction, roi: tuple[Fraction, Fraction]
    ) -> Positions:
        if mode in ("align_corners", "tf_crop_and_resize"):
            start, end = (edge * (inputs - 1) for edge in roi)
            if outputs > 1:
                return cls(start, (end - start) / (outputs - 1), outputs)
            return cls(start if mode == "align_corners" else (start + end) / 2, Fraction(0), 1)
        step = 1 / scale
        if mode == "asymmetric" or (mode == "pytorch_half_pixel" and outputs == 1):
            return cls(Fraction(0), step, outputs)
        if mode == "half_pixel_symmetric":
            return cls((inputs - 1 - (outputs - 1) * step) / 2, step, outputs)
        return cls(step / 2 if mode == "tf_half_pixel_for_nn" else step / 2 - _HALF, step, outputs)

    def inside(self, inputs: int) -> range:
        """Return the outputs from the first sample to the last, in that order."""
        first, step, outputs = self
        if step == 0:
            return range(outputs if 0 <= first <= inputs - 1 else 0)
        low, high = sorted((-first / step, (inputs - 1 - first) / step))
        kept = range(max(math.ceil(low), 0), min(math.floor(high) + 1, outputs))
        return kept if step > 0 else kept[::-1]

    def only(self, outputs: range) -> Positions:
        step = self.step * outputs.step if len(outputs) > 1 else Fraction(1)
        return Positions(self.first + outputs[0] * self.step, step, len(outputs))

    def for_nearest(self, nearest_mode: str) -> Positions:
        """Move the positions so that the nearest sample is the one to read, and none is a tie."""
        shift, direction = NEAREST_MODES[nearest_mode]
        first = self.first + shift
        nudge = Fraction(1, 2 * math.lcm(first.denominator, self.step.denominator, 2))
        if _whole_unit(self.step, first + direction * nudge) is None:
            # The map will be rounded, so whatever is within its error of a tie counts as one.
            nudge = (abs(first) + self.step * self.outputs + 1) / 2**50
        return self._replace(first=first + direction * nudge)

    def as_map(self, width: Fraction) -> tuple[AxisMap, float]:
        """Return the map, and a filter's `width` in its units: whole numbers, if they fit."""
        unit = _whole_unit(self.step, self.first, width) or 1
        step, origin = float(self.step * unit), float(self.first * unit)
        return AxisMap(step, origin, float(unit)), float(width * unit)


def _whole_unit(*parts: Fraction) -> int | None:
    """Return the common denominator, if float64 holds it and all the numerators."""
    unit = math.lcm(*(part.denominator for part in parts))
    return unit if all(unit * abs(part) <= 2**52 for part in (Fraction(1), *parts)) else None
