"""The oracle for splines: pad generously, and solve for the coefficients with a dense matrix.

Each function gives weights of the samples themselves, so the prefilter is inside them. As in the
other references, column `n` multiplies the fill value.
"""

import math
from functools import lru_cache

import numpy as np

DEGREES = {f"spline{degree}": degree for degree in (2, 3, 4, 5)}
MODES = list(DEGREES)

# A sample's influence falls by at least 0.44 a step, so from this distance on it is below 1e-18.
REACH = 52
OFFSETS = np.arange(-2, 4)


def period(n, boundary):
    """That of the extended signal, or None."""
    return {"wrap": n, "symmetric": 2 * n, "reflect": max(2 * n - 2, 1)}.get(boundary)


def basis(mode, x):
    """The B-spline as a sum of truncated powers. A complex `x` takes the piece of its real part."""
    degree = DEGREES[mode]
    to_the_end = (degree + 1) / 2 - np.where(x.real < 0, -x, x)
    terms = []
    for k in range(degree // 2 + 1):
        base = np.where(to_the_end.real > k, to_the_end - k, 0)
        terms.append((-1) ** k * math.comb(degree + 1, k) * math.prod([base] * degree))
    return sum(terms) / math.factorial(degree)


def collocation(mode, count):
    """The values of `count` B-splines at each other's centres."""
    centres = np.arange(count)
    return basis(mode, centres * 1.0)[np.abs(centres[:, None] - centres)]


def padded_indices(n, before, after, boundary):
    options = {"constant_values": n} if boundary in ("constant", "renormalize") else {}
    return np.pad(np.arange(n), (before, after), "constant" if options else boundary, **options)


@lru_cache(maxsize=256)
def padded_coefficients(mode, n, boundary):
    """Row `REACH + j` makes coefficient `j`. The rows cover a period, and `REACH` on each side."""
    after = 2 * REACH + (n if period(n, boundary) else 0)
    signal = np.eye(n + 1)[padded_indices(n, 2 * REACH, after, boundary)]
    return np.linalg.solve(collocation(mode, len(signal)), signal)[REACH:-REACH]


def renormalized_weights(mode, n, positions):
    outside = (positions.real <= -1) | (positions.real >= n)
    taps = basis(mode, np.where(outside, 0, positions)[:, None] - np.arange(n))
    on_samples = collocation(mode, n)
    coefficients = np.linalg.inv(on_samples / on_samples.sum(1, keepdims=True))
    inside = (taps / taps.sum(1, keepdims=True)) @ coefficients
    return np.column_stack([inside * ~outside[:, None], outside])


def weights(mode, n, boundary, whole, fraction):
    """The (points, n + 1) weights at `whole + fraction`, where 0 <= fraction <= 1."""
    if boundary == "renormalize":
        return renormalized_weights(mode, n, whole + fraction)
    taps = whole[:, None] + OFFSETS
    repeat = period(n, boundary)
    taps = taps % repeat if repeat else taps.clip(-REACH, n - 1 + REACH)
    rows = padded_coefficients(mode, n, boundary)[REACH + taps]
    return np.einsum("pt,ptj->pj", basis(mode, fraction[:, None] - OFFSETS), rows)


def cardinal(mode, x):
    """The spline that is 1 at 0, and 0 at every other whole number."""
    whole = np.floor(x.ravel())
    return weights(mode, 1, "constant", whole.astype(int), x.ravel() - whole)[:, 0].reshape(x.shape)


def widened_weights(mode, n, boundary, whole, fraction, width):
    """`weights` for the cardinal spline as an ordinary filter, `width` times wider."""
    reach = math.ceil(REACH * width)
    offsets = np.arange(-reach, reach + 2)
    margin = reach + 2 + np.abs(whole).max()
    columns = padded_indices(n, margin, margin, boundary)[margin + whole[:, None] + offsets]
    taps = cardinal(mode, (offsets - fraction[:, None]) / width)
    rows = np.array([np.bincount(*row, n + 1) for row in zip(columns, taps, strict=True)])
    if boundary == "renormalize":
        rows[:, n] = 0
    return rows / rows.sum(1, keepdims=True)
