"""Checks of the `box` that `resize` crops to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._layout import Shape
from . import arguments
from .arrays import Array


def checked_regions(
    box: Any, lengths: list[int], boundaries: list[str], align: str
) -> tuple[Sequence[float], Sequence[float]]:
    """Return the starts and the lengths of the region on the axes."""
    starts: list[float] = [0] * len(lengths)
    spans: list[float] = list(lengths)
    if box is None:
        return starts, spans
    if not arguments.is_sequence(box):
        raise TypeError(_box_needs(box, len(lengths)))
    is_one_pair = len(lengths) == 1 and len(box) == 2 and not arguments.is_sequence(box[0])
    if not is_one_pair and len(box) != len(lengths):
        raise ValueError(_box_needs(box, len(lengths)))

    for k, edges in enumerate([box] if is_one_pair else box):
        if edges is None:
            continue
        if not arguments.is_sequence(edges) or len(edges) != 2:
            raise ValueError(_box_needs(box, len(lengths)))
        length, boundary = lengths[k], boundaries[k]
        start, stop = arguments.finite("box", edges[0]), arguments.finite("box", edges[1])
        if not start < stop:
            raise ValueError(f"box has {(start, stop)}, but start must be below stop")
        if boundary == "renormalize" and (start < 0 or stop > length):
            raise ValueError(
                f"box has {(start, stop)}, which leaves the axis, (0, {length}); nothing is there"
                " under boundary='renormalize', so choose another boundary"
            )
        # The work grows with the box, however small the array.
        margin = _margin(length)
        if start < -margin or stop > length + margin:
            raise ValueError(
                f"box has {(start, stop)}, but must lie within {(-margin, length + margin)}"
            )
        starts[k], spans[k] = start, box_span(start, stop)
        if align == "corners" and spans[k] < 1:
            raise ValueError(
                f"box has {(start, stop)}, but align='corners' needs a length of at least 1"
            )
    return starts, spans


def regions_of_items(
    boxes: Any, shape: Shape, batch: int, axes: Shape, boundaries: list[str], align: str
) -> tuple[Array, Array]:
    """The same for each item of a batch, as (item, axis)."""
    if not arguments.is_sequence(boxes):
        raise TypeError(f"box must have an entry for each item of the batch, not {boxes!r}")
    lengths = [shape[axis] for axis in axes]
    is_array = type(boxes) is np.ndarray and boxes.dtype.kind in "iuf"
    arguments.check_batch_length("box", boxes.shape if is_array else (len(boxes),), batch, shape)
    starts, spans = np.empty((2, len(boxes), len(axes)))
    is_plain = np.zeros(len(boxes), bool)
    # All at once, for the boxes that pass every check and need no rounding to a whole length.
    if is_array and boxes.shape[1:] == (len(axes), 2):
        starts[...], stops = boxes[..., 0], boxes[..., 1].astype(float)
        margins = [_margin(n) * (boundaries[k] != "renormalize") for k, n in enumerate(lengths)]
        with np.errstate(invalid="ignore"):
            off_whole = abs(np.subtract(stops, starts, out=spans) - np.rint(spans))
        is_clear = (off_whole == 0) | (off_whole > 2**-39 * (1 + abs(starts) + abs(stops)))
        is_inside = (-starts <= margins) & (stops - lengths <= margins)
        is_plain = (is_clear & is_inside & (spans >= 1)).all(1)
    for item in np.flatnonzero(~is_plain):
        try:
            starts[item], spans[item] = checked_regions(boxes[item], lengths, boundaries, align)
        except (TypeError, ValueError) as error:
            raise type(error)(f"for item {item} of the batch, {error}") from None
    return starts, spans


def _margin(length: int) -> int:
    return max(16 * length, 2**16)


def _box_needs(box: Any, count: int) -> str:
    return f"box must have a (start, stop) or None for each of {count} axes, not {box!r}"


def box_span(start: float, stop: float) -> float:
    # Whole samples may come out a rounding error off, as 1.4 - 0.4 does.
    span, whole = stop - start, float(round(stop - start))
    rounding = 2**-49 * max(abs(start), abs(stop))
    is_whole = math.isclose(span, whole, rel_tol=1e-12 if whole == 1 else 0, abs_tol=rounding)
    return whole if whole and is_whole else span
