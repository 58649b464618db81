"""Draw the alignments and the boundaries, with positions and curves that pyinterp computes.

Run: python docs/figures/conventions.py [OUTPUT.svg]
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pyinterp

WIDTH, HEIGHT = 840, 902
INK, FAINT, BLUE, ORANGE = "#222", "#666", "#1763a6", "#b8480a"
PALE_BLUE, PALE_ORANGE = "#e1ebf5", "#fbe8d8"

INPUTS, OUTPUTS = 4, 6
ALIGNMENTS = {
    "half_pixel": "The outer edges match",
    "corners": "The end centres match",
    "asymmetric": "The first centres match",
}

SAMPLES, MARGIN = np.array([0.45, 1.0, 0.25, 0.7]), 3
BOUNDARIES = {
    "constant": "fill, here 0",
    "edge": "the end samples",
    "reflect": "mirrored about an end sample",
    "symmetric": "mirrored about the outer edge",
    "wrap": "the other end",
    "renormalize": "nothing; with no tap left, fill",
    "fade": "edge, fading to fill over a sample",
    "cut": "edge for half a sample, then fill",
}


def text(x: float, y: float, content: str, colour: str = INK, extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" {extra}>{content}</text>'


def label(x: float, y: float, content: str, colour: str = FAINT) -> str:
    return text(x, y, content, colour, 'text-anchor="middle" font-size="11"')


def name(x: float, y: float, content: str) -> str:
    return text(x, y, content, extra='font-family="monospace" font-weight="bold" font-size="15"')


def heading(y: float, content: str) -> str:
    return text(20, y, content, extra='font-weight="bold" font-size="16"')


def dot(x: float, y: float, colour: str, is_hollow: bool = False) -> str:
    inside = "white" if is_hollow else colour
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{inside}" stroke="{colour}"/>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"'
        ' stroke="white" stroke-width="2"/>'
    )


def line(xs: np.ndarray, ys: np.ndarray, colour: str, width: float) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def output_positions(align: str) -> np.ndarray:
    """Resizing a ramp gives the positions. It outruns the box, so that no boundary bends it."""
    ramp = np.arange(-1.0, INPUTS + 1)
    positions: np.ndarray = pyinterp.resize(ramp, OUTPUTS, align=align, box=(1, INPUTS + 1))
    return positions


def alignment(align: str, top: float) -> Iterator[str]:
    origin, pitch = 300, 140
    yield name(20, top + 28, align)
    yield text(20, top + 46, ALIGNMENTS[align], FAINT)
    for index in range(INPUTS):
        x = origin + pitch * index
        yield box(x - pitch / 2, top, pitch, 32, PALE_BLUE)
        yield dot(x, top + 24, BLUE)
        yield label(x, top + 14, str(index), BLUE)
    positions = output_positions(align)
    width = pitch * (positions[1] - positions[0])
    for position in positions:
        x = origin + pitch * position
        yield box(x - width / 2, top + 32, width, 32, PALE_ORANGE)
        yield dot(x, top + 40, ORANGE)
        yield label(x, top + 58, f"{round(position, 2) + 0:g}", ORANGE)


def boundary(rule: str, left: float, top: float) -> Iterator[str]:
    pitch, height, last = 26, 80, len(SAMPLES) - 1
    origin, floor = left + pitch * MARGIN + 4, top + 132
    yield name(left, top + 14, rule)
    yield text(left, top + 32, BOUNDARIES[rule], FAINT)
    yield box(origin - pitch / 2, floor - height - 10, pitch * (last + 1), height + 16, PALE_BLUE)

    # Just beside each whole and half position too, where a curve may jump.
    indices = np.arange(-MARGIN, last + MARGIN + 1)
    positions = np.add.outer(indices, [-1e-3, 0, 1e-3, 0.499, 0.501]).ravel()[:-2]
    curve = pyinterp.sample(SAMPLES, positions[:, None], boundary=rule)
    xs = origin + pitch * positions
    yield line(xs[[0, -1]], np.full(2, floor), "#bbb", 0.7)
    yield line(xs, floor - height * curve, INK, 1.4)
    for index, value in zip(indices, curve[1::5], strict=True):
        x, is_outside = origin + pitch * index, not 0 <= index <= last
        if not (is_outside and rule in ("renormalize", "fade", "cut")):
            yield dot(x, floor - height * value, BLUE, is_outside)
        yield label(x, floor + 20, str(index), FAINT if is_outside else BLUE)


def figure() -> Iterator[str]:
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        f' viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">'
    )
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
    yield heading(30, "align")
    yield text(230, 30, f"Where {OUTPUTS} outputs (orange) lie among {INPUTS} samples (blue)")
    for row, align in enumerate(ALIGNMENTS):
        yield from alignment(align, 46 + 80 * row)
    yield heading(318, "boundary")
    yield text(
        230, 318, "What taps outside the array read (rings), and linear interpolation (line)"
    )
    for index, rule in enumerate(BOUNDARIES):
        yield from boundary(rule, 20 + 276 * (index % 3), 342 + 186 * (index // 3))
    yield "</svg>"


if __name__ == "__main__":
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_suffix(".svg")
    path.write_text("\n".join(figure()) + "\n", encoding="utf-8")
