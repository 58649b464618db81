"""Small calls of `resize`, `sample` and `warp`, each with the oracle for its missing samples."""

from functools import cached_property

import numpy as np
import pytest

import pyinterp

from . import geometry, point_reference, reference
from .missing_reference import Weights

REFERENCES = {
    "resize": reference.resize,
    "sample": point_reference.sample,
    "warp": point_reference.warp,
}


class Problem:
    def __init__(self, operation, shape, argument, **options):
        self.operation, self.shape, self.options = operation, shape, options
        self.argument = argument(np.random.default_rng(0)) if callable(argument) else argument

    def __str__(self):
        return "-".join([self.operation, *reference.each(self.options.get("mode", "linear"), 1)])

    def __call__(self, x, **options):
        return getattr(pyinterp, self.operation)(x, self.argument, **self.options | options)

    @cached_property
    def weights(self):
        function = REFERENCES[self.operation]
        return Weights(
            lambda x, fill: function(x, self.argument, fill=fill, **self.options), self.shape
        )


def coords_with_nan(rng):
    coords = geometry.coords((45,), (5, 7), margin=1.5)(rng)
    coords[3, 1] = np.nan
    return coords


TURN = [[0.83, 0.31, -0.64], [-0.27, 0.94, 0.58]]
RESIZE = Problem("resize", (6, 7), (13, 4), antialias=True, boundary=("constant", "renormalize"))
SAMPLE = Problem("sample", (5, 7), coords_with_nan, boundary=("constant", "renormalize"))
WARP = Problem("warp", (5, 6, 2), TURN, axes=(0, 1), mode="cubic", boundary=("constant", "fade"))
NEAREST = [
    Problem("resize", (5, 7), (8, 4), mode="nearest", box=[(-1, 5), None], boundary="constant"),
    Problem("sample", (5, 7), coords_with_nan, mode="nearest"),
]
LOCAL = [
    *(RESIZE, SAMPLE, WARP, *NEAREST),
    Problem("resize", (2, 19), 7, axes=1, mode="lanczos3", antialias=True, boundary="reflect"),
    Problem("resize", (6, 8), (3, 4), mode="area"),
    Problem("sample", (5, 7), coords_with_nan, mode=("bspline2", "linear"), boundary="cut"),
]
SPLINES = [
    Problem(
        "resize", (5, 7), (8, 4), mode="spline3", antialias=True, boundary=("constant", "wrap")
    ),
    Problem("sample", (5, 7), coords_with_nan, mode="spline2", boundary="constant"),
    Problem(
        "sample", (5, 7), coords_with_nan, mode=("nearest", "spline3"), boundary=("cut", "fade")
    ),
]
ALL = [*LOCAL, *SPLINES]


def for_each(problems):
    return pytest.mark.parametrize("problem", problems, ids=str)
