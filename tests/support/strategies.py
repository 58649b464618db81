"""What the Hypothesis tests share.

PYINTERP_CASES sets how many cases each of them draws, and PYINTERP_SEED which ones.
"""

import os

import numpy as np
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import pyinterp

from . import dtypes, layouts, reference
from .checks import assert_matches, assert_reaches_only_its_weights

CASES = int(os.environ.get("PYINTERP_CASES", 50))

# Around one piece and one vector of each width, where kernels change their ways.
LENGTHS = [1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65]
LENGTHS_BY_RANK = {1: [*LENGTHS, 129, 300], 2: LENGTHS, 3: [1, 2, 3, 4, 5, 6, 9, 17]}
BATCHES = [1, 1, 1, 2, 3, 0]
CHANNELS = [1, 1, 2, 3, 4, 5, 16, 17, 33, 0]
GUARDED = [layouts.before_a_guard_page, layouts.before_a_guard_page, layouts.after_a_guard_page]
STORED = [np.copy] * 5 + [f for f in layouts.WRITABLE if f is not layouts.memory_mapped] + GUARDED
FLOATS = ["float16", "float32", "float32", "float64"]
DTYPES = [*dtypes.COMMON, "float32", *dtypes.ALL]
FAR = [-1e30, -(2.0**40), -(2.0**31), 2.0**24, 2.0**31, 2.0**32, 2.0**63, 1e30]


class Draws:
    """One case: Hypothesis draws its structure, and a seed for its values."""

    def __init__(self, data):
        self.draw = data.draw
        self.rng = np.random.default_rng(self.draw(st.integers(0, 2**32 - 1)))

    def pick(self, choices):
        return choices[self.draw(st.integers(0, len(choices) - 1))]

    def flag(self):
        return self.pick([False, True])

    def per_axis(self, choices, rank):
        """Mostly the same choice for all, which is what the fast kernels take."""
        if self.pick([True, True, False]):
            return [self.pick(choices)] * rank
        return [self.pick(choices) for _ in range(rank)]

    def shape(self, rank):
        return tuple(self.pick(LENGTHS_BY_RANK.get(rank, range(1, 6))) for _ in range(rank))

    def shape_and_axes(self, channels=CHANNELS):
        """The channels come first, last or in between, and the other axes in either order."""
        rank = self.pick([1, 2, 2, 2, 3, 3, 4])
        shape, place = list(self.shape(rank)), self.pick([0, 0, rank, rank, rank // 2])
        shape.insert(place, self.pick(channels))
        axes = [axis for axis in range(rank + 1) if axis != place]
        return tuple(shape), axes[:: self.pick([1, 1, 1, -1])]

    def array(self, shape, dtype):
        if 0 not in shape and self.pick([False] * 7 + [True]):
            return self.overlapping(shape, dtype)
        return self.laid_out(dtypes.random_array(self.rng, shape, dtype))

    def overlapping(self, shape, dtype):
        """Broadcast axes and sliding windows, which end at a guard page."""
        steps = [self.pick([1, 0, 1, 2, 3, 17]) for _ in shape]
        count = 1 + sum(step * (n - 1) for step, n in zip(steps, shape, strict=True))
        items = self.pick(GUARDED)(dtypes.random_array(self.rng, count, dtype))
        strides = [step * items.itemsize for step in steps]
        return np.ndarray(shape, items.dtype, items.view(np.uint8), strides=strides)

    def laid_out(self, x, choices=(*STORED, layouts.read_only)):
        layout = self.pick(choices)
        is_swappable = x.dtype.kind != "V"
        return layout(x) if x.size and (is_swappable or layout is not layouts.byte_swapped) else x

    def coords(self, lengths, oddities=FAR):
        """In sixteenths, which makes ties and whole positions common."""
        shape = (*self.pick([(1,), (0,), (7,), (16,), (17,), (70,), (3, 33), (530,)]), len(lengths))
        margin = self.pick([0, 0, 3, 200])
        last = np.array(lengths) - 1 + margin
        coords = self.rng.integers(-16 * margin, 16 * last, shape, endpoint=True) / 16
        is_odd = self.rng.random(shape) < self.pick([0, 0, 0.02, 0.5])
        coords = np.where(is_odd, self.rng.choice(oddities, shape), coords)
        return self.laid_out(coords.astype(self.pick(["float32", "float64"])))

    def matrix(self, lengths):
        """An affine one in sixteenths, whose positions are exact."""
        rank = len(lengths)
        matrix = self.rng.integers(-24, 25, (rank, rank + 1)) / 16 * self.pick([1, 1, 1, 0, 2**30])
        matrix[:, -1] += np.array(lengths) // 2
        return self.laid_out(matrix)

    def sampling_options(self, axes):
        return {"axes": axes, "boundary": self.per_axis(reference.BOUNDARIES, len(axes))}

    def resizing_options(self, axes):
        return self.sampling_options(axes) | {
            "size": self.shape(len(axes)),
            "align": self.pick(reference.ALIGNMENTS),
            "antialias": self.flag(),
        }


def for_many_cases(test, cases=CASES):
    """Run `test(draws)` on seeded cases, each on one of the instruction sets."""

    @seed(f"{test.__name__} {os.environ.get('PYINTERP_SEED', 0)}")
    @settings(
        max_examples=cases,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(st.data())
    def run(data):
        draws, before = Draws(data), pyinterp.info()
        pyinterp._core.native.set_isa(draws.pick(before["available_isas"]))
        try:
            test(draws)
        finally:
            pyinterp._core.native.set_isa(before["isa"])

    run.__name__ = test.__name__
    return run


def for_fewer_cases(test):
    """For a test whose every case is slow."""
    return for_many_cases(test, -(-CASES // 8))


def summed_magnitude(transpose, dy):
    """The terms of a long sum cancel, but their rounding errors do not."""
    return max(1, np.abs(transpose(np.abs(reference.widen(dy)))).max(initial=0))


def assert_is_linear_map(draws, function, x, exact, slack=1):
    """Check the values, the gradient, and how far a NaN spreads, against float64 maps."""
    y = function(x)
    assert y.dtype == x.dtype
    assert_matches(y, exact.forward(x), slack=slack)
    if dtypes.is_integer(x.dtype) or x.dtype.kind == "c":
        return
    dy = draws.array(y.shape, y.dtype.newbyteorder("="))
    (dx,) = pyinterp.vjp(function, x)[1](dy)
    magnitude = summed_magnitude(exact.transpose, dy)
    assert_matches(dx, exact.transpose(dy), magnitude=magnitude, slack=slack)
    if x.size:
        place, value = draws.rng.integers(x.size), draws.pick([np.nan, np.inf, -np.inf])
        assert_reaches_only_its_weights(
            function, exact.forward, x, place, value, least_weight=1e-6, slack=slack
        )
