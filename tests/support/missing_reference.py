"""The oracle for missing samples: the whole matrix of an operation, with their columns struck out.

The matrix comes from the other references, one impulse at a time, so the arrays must be small.
"""

import numpy as np

from .checks import assert_matches_with_nans
from .dtypes import random_array
from .reference import widen


def with_holes(rng, shape, dtype="float64", share=0.25):
    x = random_array(rng, shape, dtype)
    x[rng.random(shape) < share] = np.nan
    return x


class Weights:
    """`function(x, fill=...)` as a matrix, whose last column multiplies the fill value."""

    def __init__(self, function, shape):
        impulses = np.eye(np.prod(shape, dtype=int)).reshape(-1, *shape)
        columns = [function(impulse, fill=0) for impulse in impulses]
        columns.append(function(np.zeros(shape), fill=1))
        self.shape = columns[0].shape
        self.matrix = np.reshape(columns, (len(columns), -1)).T

    def rescaled(self, x, fill=0, min_weight=0.5):
        """The weights of the present samples, and which outputs are missing."""
        kept = self.matrix * ~np.isnan(np.append(widen(x), fill))
        left = kept.sum(1)
        margin = abs(left - min_weight)
        assert not np.any((margin < 1e-5) & (margin > 1e-14)), "a near tie"
        is_missing = ~((left >= min_weight - 1e-14) & (left > 0))
        rows = kept / np.where(is_missing, 1, left)[:, None]
        return np.where(is_missing[:, None], 0, rows), is_missing

    def weighted(self, rows, is_missing, x, fill):
        samples = np.append(widen(x), fill)
        y = rows @ np.where(np.isnan(samples), 0, samples)
        return np.where(is_missing, np.nan, y).reshape(self.shape)

    def omitting(self, x, fill=0, min_weight=0.5):
        return self.weighted(*self.rescaled(x, fill, min_weight), x, fill)

    def propagating(self, x, fill=0):
        is_missing = self.matrix[:, np.isnan(np.append(widen(x), fill))].any(1)
        return self.weighted(self.matrix, is_missing, x, fill)

    def data_gradient(self, x, dy, fill=0):
        """Of `omitting`. A missing output passes nothing on, whatever its cotangent."""
        rows, is_missing = self.rescaled(x, fill)
        return (np.where(is_missing, 0, widen(dy).ravel()) @ rows[:, :-1]).reshape(x.shape)


def assert_omits(y, linear, x, fill):
    """`linear(x, fill)` is the reference's result."""
    sums = linear(np.where(np.isnan(x), 0, x), np.nan_to_num(fill))
    weights = linear(~np.isnan(x), ~np.isnan(fill))
    exact = np.where(weights > 0.5 - 1e-14, sums / np.maximum(weights, 0.25), np.nan)
    is_decided = (abs(weights - 0.5) > 1e-5) | (abs(weights - 0.5) < 1e-14)
    assert_matches_with_nans(y[is_decided], exact[is_decided])
