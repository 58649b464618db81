"""The oracle for labels: interpolate one indicator for each label, and take the largest."""

import math
from functools import partial

import numpy as np

from . import dtypes, point_reference, reference

# Weights this near are equal but for float64's rounding. The library may see a tie up to ROUNDED.
EXACT, ROUNDED = 1e-12, 4e-6


def random_mask(rng, shape, labels, cell):
    """Slanted cells about `cell` samples wide, each with one of `labels`."""
    lines = np.indices(shape, sparse=True)
    cells = [
        (line + sum(rng.uniform(0, 0.5) * other for other in lines)) // cell + 7 for line in lines
    ]
    number = sum(index.astype(int) * int(rng.integers(1, 1000)) for index in cells)
    return labels[rng.integers(len(labels), size=1009)[number % 1009]]


def winners(interpolate, x, fill, dtype, omits_nan, tolerance):
    """`interpolate(indicator, fill=)` weighs one label. Labels compare as Python's numbers do."""
    distinct, which = np.unique(x if x.dtype.kind in "iub" else x.astype(float), False, True)
    distinct, which = distinct.astype(object), which.reshape(x.shape)
    labels = sorted({label for label in [*distinct, fill] if label == label})
    weights = np.array([interpolate((distinct == k)[which], fill=fill == k) for k in labels])
    missing = interpolate((distinct != distinct)[which], fill=fill != fill)
    choices = (weights >= weights.max(0) * (1 - tolerance)).argmax(0)
    # A NaN position makes every weight NaN.
    choices[~(missing <= (0.5 * (1 + tolerance) if omits_nan else 0))] = -1
    is_integer = dtype.kind in "iub"
    results = np.array([*labels, fill if is_integer else math.nan], dtype if is_integer else float)
    return results.astype(dtype)[choices]


def assert_wins(y, interpolate, x, fill=0, dtype=None, nan="propagate"):
    dtype = x.dtype if dtype is None else np.dtype(dtype)
    expected = partial(winners, interpolate, x, fill, dtype, nan == "omit")
    exact = expected(EXACT)
    assert (y.shape, y.dtype) == (exact.shape, exact.dtype)
    wrong = (y != exact) & ((y == y) | (exact == exact))
    if wrong.any():
        np.testing.assert_array_equal(y[wrong], expected(ROUNDED)[wrong])


def assert_resized(y, x, *args, mode="label", fill=0, dtype=None, nan="propagate", **options):
    linear = [name.replace("label", "linear") for name in reference.each(mode, 1)]
    linear = linear[0] if isinstance(mode, str) else linear

    def interpolate(indicator, fill):
        return reference.resize(indicator, *args, mode=linear, fill=float(fill), **options)

    assert_wins(y, interpolate, x, fill, dtype, nan)


def assert_at_points(y, points, x, fill=0, dtype=None, nan="propagate"):
    def interpolate(indicator, fill):
        points.fill = float(fill)
        return points.forward(indicator)

    assert_wins(y, interpolate, x, fill, dtype, nan)


def assert_sampled(y, x, coords, *, fill=0, dtype=None, nan="propagate", **options):
    assert_at_points(y, point_reference.Points(x.shape, coords, **options), x, fill, dtype, nan)


def assert_warped(y, x, *args, fill=0, dtype=None, nan="propagate", **options):
    points = point_reference.warp_points(x.shape, *args, **options)
    assert_at_points(y, points, x, fill, dtype, nan)


def random_labels(rng, dtype):
    count = [2, 3, 5, 12][rng.integers(4)]
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind not in "iu":
        return rng.choice([-np.inf, -2.5, -1, 0, 1, 1.5, 2, 3, 7, np.inf], count).astype(dtype)
    low, high = dtypes.limits(dtype)
    # Among these are labels that differ only in their high or their low bits.
    halves = [value + step for value in (0, high // 2 + 1, high // 4 + 1) for step in (0, 1)]
    return rng.choice(np.array([low, low + 1, high, high - 1, 2, 3, *halves], dtype), count, False)
