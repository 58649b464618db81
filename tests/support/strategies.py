"""What the Hypothesis tests share. PYINTERP_CASES sets how many cases each of them draws."""

import os

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pyinterp

from . import dtypes, layouts
from .checks import assert_matches

one_of = st.sampled_from
# Around one piece and one vector of each width, where kernels change their ways.
lengths = one_of([1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65])
short_lengths = st.integers(1, 6)
batches = one_of([1, 1, 1, 2, 3, 0])
channels = one_of([1, 1, 2, 3, 4, 5, 16, 17, 33, 0])
LAYOUTS = [np.copy] * 6 + [f for f in layouts.ALL if f is not layouts.memory_mapped]
FLOATS = ["float16", "float32", "float32", "float64"]
DTYPES = [*dtypes.COMMON, "float32", *dtypes.ALL]


class Draws:
    """One case: Hypothesis draws its structure, and a seed for its values."""

    def __init__(self, data):
        self.draw = data.draw
        self.rng = np.random.default_rng(self.draw(st.integers(0, 2**32 - 1)))

    def pick(self, choices):
        return self.draw(one_of(choices))

    def shape(self, rank):
        return tuple(self.draw(lengths if rank < 3 else short_lengths) for _ in range(rank))

    def array(self, shape, dtype):
        return self.laid_out(dtypes.random_array(self.rng, shape, dtype))

    def laid_out(self, x):
        layout = self.pick(LAYOUTS)
        is_swappable = x.dtype.kind != "V"
        return layout(x) if x.size and (is_swappable or layout is not layouts.byte_swapped) else x


def for_many_cases(test):
    """Run `test(draws)` on seeded cases, each on one of the instruction sets."""

    @settings(
        max_examples=int(os.environ.get("PYINTERP_CASES", 150)),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(st.data())
    def run(data):
        draws, before = Draws(data), pyinterp.info()
        pyinterp._core.set_isa(draws.pick(before["available_isas"]))
        try:
            test(draws)
        finally:
            pyinterp._core.set_isa(before["isa"])

    run.__name__ = test.__name__
    return run


def assert_is_linear_map(draws, function, x, forward, transpose, slack=1):
    """Check the values, the gradient, and how far a NaN spreads, against float64 maps."""
    y, exact = function(x), forward(x)
    assert y.dtype == x.dtype
    assert_matches(y, exact, slack=slack)
    if dtypes.is_integer(x.dtype) or x.dtype.kind == "c":
        return
    dy = draws.array(y.shape, y.dtype.newbyteorder("="))
    (dx,) = pyinterp.vjp(function, x)[1](dy)
    magnitude = max(1, np.abs(transpose(np.abs(dy))).max(initial=0))
    assert_matches(dx, transpose(dy), magnitude=magnitude, slack=slack)
    if x.size == 0:
        return
    place = draws.rng.integers(x.size)
    spike, tainted = np.zeros(x.shape), x.copy(order="K")
    spike.flat[place], tainted.flat[place] = 1e30, np.nan
    weights = (forward(spike) - forward(0 * spike)) / 1e30
    is_nan = np.isnan(function(tainted).astype(np.float64))
    # Taps that fold onto one sample may cancel to nearly zero: then either answer is right.
    assert is_nan[np.abs(weights) > 1e-6].all()
    assert not is_nan[weights == 0].any()
