"""Axes too long for a dense matrix, a float32 position or a 32-bit index."""

import math

import numpy as np
import pytest
from support import dtypes, reference
from support.checks import assert_matches

import pyinterp

PROBLEMS = [
    pytest.param(3_000_001, 1_000_003, {"mode": "cubic"}, id="shrink"),
    pytest.param(700_001, 2_000_003, {"boundary": "wrap"}, id="enlarge_wrap"),
    pytest.param(2_000_003, 100_003, {"mode": "lanczos2", "boundary": "wrap"}, id="shrink_wrap"),
    pytest.param(2_000_003, 1_500_007, {"align": "corners", "boundary": "reflect"}, id="corners"),
    pytest.param(3_000_001, 70_001, {"mode": "area"}, id="area"),
    pytest.param(3_000_001, 1_001, {"antialias": False}, id="sparse"),
    pytest.param(2_000_003, 2_000_001, {"mode": "nearest"}, id="nearest"),
]


def probes(rng, length):
    """Both ends and a few places between."""
    return [0, 1, 2, *rng.integers(0, length, 12).tolist(), length - 3, length - 2, length - 1]


def output_at(axis, x, i):
    return math.fsum(weight * float(x[j]) for j, weight in axis.row(i).items())


def gradient_at(axis, dy, j):
    """Sum over the outputs near sample `j`, or near its images under a periodic boundary."""
    centre = round((j - axis.first) / axis.step)
    reach = math.ceil(reference.RADIUS.get(axis.mode, 1) * max(1, 1 / axis.step)) + 2
    near = {i % axis.m for i in range(centre - reach, centre + reach + 1)}
    return math.fsum(axis.row(i).get(j, 0) * float(dy[i]) for i in near)


@pytest.mark.parametrize(("n", "m", "options"), PROBLEMS)
def test_millions_of_samples_are_resized_at_the_right_positions(n, m, options, isa, rng):
    axis = reference.resize_map((n,), m, **options).axes[0]
    x, dy = dtypes.random_array(rng, n, "float32"), dtypes.random_array(rng, m, "float32")
    y, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, m, **options), x)
    (dx,) = pullback(dy)
    outputs = probes(rng, m)
    inputs = probes(rng, n) + [min(axis.row(i)) for i in outputs]
    assert_matches(y[outputs], [output_at(axis, x, i) for i in outputs])
    assert_matches(dx[inputs], [gradient_at(axis, dy, j) for j in inputs])
    assert dx.sum(dtype=np.float64) == pytest.approx(dy.sum(dtype=np.float64), abs=1e-3)


@pytest.mark.parametrize(
    ("n", "m"),
    [(300_000, 900_000), (900_000, 600_000), (441 * 1000, 480 * 1000), (700, 700 * 2048)],
)
@pytest.mark.parametrize("boundary", ["edge", "wrap"])
def test_every_sample_is_right_where_the_weights_repeat(n, m, boundary, isa, rng):
    left, remainder = np.divmod((2 * np.arange(m, dtype=np.int64) + 1) * n - m, 2 * m)
    weights = np.stack([2 * m - remainder, remainder]) / (2 * m)
    taps = np.stack([left, left + 1])
    taps = taps % n if boundary == "wrap" else taps.clip(0, n - 1)
    x, dy = dtypes.random_array(rng, n, "float64"), dtypes.random_array(rng, m, "float64")
    y, pullback = pyinterp.vjp(
        lambda x: pyinterp.resize(x, m, boundary=boundary, antialias=False), x
    )
    assert_matches(y, (weights * x[taps]).sum(axis=0))
    assert_matches(pullback(dy)[0], np.bincount(taps.ravel(), (weights * dy).ravel(), n))


@pytest.mark.parametrize(("channels", "dtype"), [(3, "uint8"), (2, "float64")])
def test_a_long_outer_axis_is_resized_at_the_right_positions(channels, dtype, isa, rng):
    n, m = 1_000_003, 600_011
    axis = reference.resize_map((n,), m).axes[0]
    x, outputs = dtypes.random_array(rng, (n, channels), dtype), probes(rng, m)
    exact = [[output_at(axis, column, i) for column in x.T] for i in outputs]
    # A float64 position near n is uncertain by n epsilons.
    assert_matches(pyinterp.resize(x, m, axes=0)[outputs], exact, slack=n / 64)


def test_nearest_is_exact_beyond_the_integers_of_float32():
    n, m = 2**24 + 1001, 1_000_003
    y = pyinterp.resize(np.arange(n, dtype=np.int32), m, mode="nearest")
    np.testing.assert_array_equal(y, (2 * np.arange(m, dtype=np.int64) + 1) * n // (2 * m))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
def test_a_sum_of_millions_of_taps_does_not_drift(dtype, isa):
    x = np.full(2_000_000, 201.3).astype(dtype)
    assert_matches(pyinterp.resize(x, 2, mode="area"), x[:2], slack=4)


def test_a_gradient_summed_over_millions_of_outputs_does_not_drift(isa):
    m = 2_000_000
    _, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, m), np.ones(2, np.float32))
    (dx,) = pullback(np.full(m, 0.7, np.float32))
    assert_matches(dx, [0.7 * m / 2] * 2, slack=4)


def untouched_zeros(shape):
    """Address space only: pages that are never written take no memory."""
    try:
        return np.zeros(shape, np.uint8)
    except (MemoryError, ValueError):
        pytest.skip("no room for 5 GB of address space")


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("shape", [(5 * (2**30 + 1),), (5 * 14_001, 5 * 15_001)], ids=["1d", "2d"])
def test_offsets_beyond_32_bits_reach_the_right_samples(shape, mode, isa):
    x = untouched_zeros(shape)
    centres = x[tuple(slice(n // 10, None, n // 5) for n in shape)]
    centres.flat = range(1, centres.size + 1)
    y = pyinterp.resize(x, centres.shape, mode=mode, antialias=False)
    np.testing.assert_array_equal(y, centres)
