"""Which samples a part of the output reads.

A window is a short axis with the boundary of the long one. Where taps fold at an end of the axis,
the window has that end too, so the kernels apply the boundary just as they would to the whole.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from .._core import native
from .._layout import Shape

# Up to this, a position less a whole number is exact.
_FARTHEST = 2**52


class Window(NamedTuple):
    """The samples of `runs`, end to end. A position in it is one on the axis, less `shift`."""

    runs: tuple[range, ...]
    shift: int = 0

    @property
    def length(self) -> int:
        return sum(map(len, self.runs))


class Region(NamedTuple):
    """A window on each axis. If it is blank, the result does not depend on the values in it."""

    windows: tuple[Window, ...]
    is_blank: bool = False

    @classmethod
    def of(cls, carried: Mapping[int, range], resampled: Mapping[int, Window | None]) -> Region:
        """Join windows by axis. None stands for positions that are all outside."""
        is_blank = None in resampled.values()
        windows = {axis: Window((run,)) for axis, run in carried.items()}
        for axis, window in resampled.items():
            windows[axis] = Window((range(1),)) if window is None or is_blank else window
        return cls(tuple(windows[axis] for axis in range(len(windows))), is_blank)

    @property
    def shape(self) -> Shape:
        return tuple(window.length for window in self.windows)


class ReadAxis(NamedTuple):
    """An axis of the input. Samples matter if they are nearer to a position than `reach`."""

    size: int
    boundary: str
    reach: float

    @property
    def period(self) -> int:
        return native.boundary_period(self.boundary, self.size)

    @property
    def has_outside(self) -> bool:
        return native.fold_index(self.boundary, -1, self.size) is None

    @property
    def felt(self) -> tuple[float, float]:
        """Without a period, the result is the same at all positions beyond one of these."""
        margin = max(self.reach, 1)  # "renormalize" holds the end sample for that long.
        return -margin, self.size - 1 + margin

    def window(self, lowest: float | Fraction, highest: float | Fraction) -> Window | None:
        """Return what the positions between these two read, or None if they are all outside."""
        before, after = self.felt
        if not self.period:
            if self.has_outside and (highest < before or lowest > after):
                return None
            taps = self._taps(*(min(max(end, before), after) for end in (lowest, highest)))
            first, last = (min(max(tap, 0), self.size - 1) for tap in taps)
            return Window((range(first, last + 1),), first)
        if -_FARTHEST < lowest <= highest < _FARTHEST:
            first, last = self._taps(lowest, highest)
            if last - first + 1 < self.size:
                return self._folded(first, last)
        return Window((range(self.size),))

    def _taps(self, lowest: float | Fraction, highest: float | Fraction) -> Sequence[int]:
        reach = Fraction(self.reach)
        end = Fraction(highest) + reach
        last = math.floor(end) if reach == 0.5 else math.ceil(end) - 1  # Nearest's ties go up.
        return math.floor(Fraction(lowest) - reach) + 1, last

    def _folded(self, first: int, last: int) -> Window:
        """For fewer taps than the axis has samples. Shifts shrink positions, to keep them exact."""
        head, tail = (native.fold_index(self.boundary, tap, self.size) for tap in (first, last))
        assert head is not None and tail is not None
        start = first - first % self.period  # Sample 0 stands here, and again at `end`.
        end = start + self.period
        wraps = self.boundary == "wrap"
        if last < start + self.size:
            return Window((range(head, tail + 1),), last + 1 if wraps and last < 0 else first)
        if wraps:
            return Window((range(tail + 1), range(head, self.size)), end)
        if last >= end:  # It turns at the first sample.
            return Window((range(max(head, tail) + 1),), end)
        if first < start + self.size:  # It turns at the last sample.
            return Window((range(min(head, tail), self.size),), start + min(head, tail))
        return Window((range(tail, head + 1),), end - tail)
