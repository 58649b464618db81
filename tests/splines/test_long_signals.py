"""Signals that the prefilter cuts into segments. Every output is checked, so a seam would show.

Each output lies a quarter of a sample to the right of an input. Away from the ends that is a
convolution, and near them it is what the dense reference gives for the two ends alone.
"""

import numpy as np
import pytest
from support import dtypes, point_reference, reference, spline_reference
from support.checks import assert_matches, assert_same_bits
from support.spline_reference import REACH

import pyinterp

LENGTH = 200_003
SHIFT = 0.25
FILL = 0.5

# The poles that decay slowest meet every boundary, and the others one each.
PROBLEMS = [
    ("spline2", "symmetric", "float32"),
    ("spline3", "wrap", "float32"),
    ("spline4", "constant", "float32"),
    *(("spline5", boundary, "float64") for boundary in reference.BOUNDARIES),
]


def shifted_positions(n):
    return np.arange(n)[:, None] + SHIFT


def shifted(x, mode, boundary, is_transposed=False):
    taps = spline_reference.cardinal(mode, np.arange(-REACH, REACH + 1) + SHIFT)
    y = np.convolve(x, taps[::-1] if is_transposed else taps, "same")
    ends = np.concatenate([x[: 2 * REACH], x[-2 * REACH :]])
    points = point_reference.Points(
        ends.shape, shifted_positions(len(ends)), mode=mode, boundary=boundary, fill=FILL
    )
    ends = points.transpose(ends) if is_transposed else points.forward(ends)
    y[:REACH], y[-REACH:] = ends[:REACH], ends[-REACH:]
    return y


@pytest.mark.parametrize(("mode", "boundary", "dtype"), PROBLEMS)
@pytest.mark.usefixtures("on_every_device")
def test_sample_and_splat_show_no_seam(mode, boundary, dtype, rng):
    x, coords = dtypes.random_array(rng, LENGTH, dtype), shifted_positions(LENGTH)
    options = {"mode": mode, "boundary": boundary}
    assert_matches(pyinterp.sample(x, coords, fill=FILL, **options), shifted(x, **options))
    sums = pyinterp.splat(x, coords, LENGTH, **options)
    assert_matches(sums, shifted(x, **options, is_transposed=True))


@pytest.mark.parametrize(("mode", "boundary", "dtype"), PROBLEMS[1:4])
def test_resize_and_its_transpose_show_no_seam(mode, boundary, dtype, rng):
    x, options = dtypes.random_array(rng, LENGTH, dtype), {"mode": mode, "boundary": boundary}
    y, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, scale=2, fill=FILL, **options), x)
    assert_matches(y[1::2], shifted(x, **options))
    assert_matches(y[::2], shifted(x[::-1], **options)[::-1])
    dy = np.stack([np.zeros_like(x), x], -1).ravel()
    assert_matches(*pullback(dy), shifted(x, **options, is_transposed=True))


@pytest.mark.parametrize(("channels", "axis"), [(3, 0), (2, 1)], ids=["interleaved", "planar"])
@pytest.mark.usefixtures("on_every_device")
def test_a_few_long_channels_show_no_seam(channels, axis, rng):
    lines = dtypes.random_array(rng, (channels, LENGTH), "int16")
    x = np.moveaxis(lines, 1, axis).copy()
    options = {"mode": "spline3", "boundary": "reflect"}
    y = pyinterp.sample(x, shifted_positions(LENGTH), axes=axis, dtype=np.float32, **options)
    assert_matches(np.moveaxis(y, axis, 1), [shifted(line, **options) for line in lines])


@pytest.mark.parametrize(
    ("shape", "axes", "mode", "boundary"),
    [
        ((300_007,), (0,), "spline5", "wrap"),
        ((100_003, 3), (0,), "spline2", "renormalize"),
        ((410, 530), (0, 1), "spline3", "constant"),
        ((30, 40, 50, 3), (0, 1, 2), "spline4", "symmetric"),
    ],
)
def test_any_thread_count_gives_the_same_bits(shape, axes, mode, boundary, set_threads, rng):
    x = dtypes.random_array(rng, shape, "float32")
    coords = rng.random((20_000, len(axes))) * [shape[axis] for axis in axes]
    options = {"axes": axes, "mode": mode, "boundary": boundary}

    def results(threads):
        set_threads(threads)
        y, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, scale=1.1, **options), x)
        values, scatter = pyinterp.vjp(lambda *a: pyinterp.sample(*a, **options), x, coords)
        return y, *pullback(y), values, *scatter(values)

    expected = results(1)
    for threads in (2, 7):
        for result, wanted in zip(results(threads), expected, strict=True):
            assert_same_bits(result, wanted)
