"""Coordinates, grids and matrices for tests.

The filters have kinks and steps at multiples of half a pixel. Positions made here keep clear of
those, so that finite differences hold and rounding cannot change which taps are read.
"""

import numpy as np

from . import point_reference


def between_tenths(rng, low, high, shape):
    """Uniform values that are at least 0.02 from any multiple of a tenth."""
    tenths = np.floor(10 * rng.uniform(low, high, shape))
    return (tenths + rng.uniform(0.2, 0.8, shape)) / 10


def coords(points, lengths, margin=2.5):
    """Scattered over an array whose sampled axes have `lengths`, and `margin` beyond it."""
    high = np.array(lengths) - 1 + margin
    return lambda rng: between_tenths(rng, -margin, high, (*points, len(lengths)))


def displacement(shape, reach=2):
    return lambda rng: between_tenths(rng, -reach, reach, (*shape, len(shape)))


def flow(shape):
    """Each index of `shape`, displaced a little."""
    return lambda rng: np.stack(np.indices(shape), -1) + displacement(shape)(rng)


def to_grid(positions, lengths, align_corners=False):
    """Positions in pixels, in the units and the order of `grid_sample`."""
    scale = point_reference.pixels_per_unit(lengths, align_corners)
    return ((positions - (np.array(lengths) - 1) / 2) / np.maximum(scale, 0.5))[..., ::-1].copy()


def grid(points, lengths, align_corners=False, margin=2.5):
    """`points` starts with the batch size."""
    return lambda rng: to_grid(coords(points, lengths, margin)(rng), lengths, align_corners)


def fixed(*rows):
    return lambda rng: np.array(rows, float)


def matrix(shape, projective=False):
    """Near the identity, for an output of `shape`. Meant for a few hundred points at most."""
    d = len(shape)

    def draw(rng):
        while True:
            result = np.eye(d + 1) + rng.uniform(-0.3, 0.3, (d + 1, d + 1))
            result[:d, d] = rng.uniform(-2, 1, d)
            result[d, :d] /= sum(shape)
            result = result[: d + projective]
            halves = 2 * point_reference.transformed(result, shape)[0]
            if np.abs(halves - halves.round()).min() > 5e-4:
                return result

    return draw
