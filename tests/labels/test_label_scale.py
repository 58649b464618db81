"""Many tiles, many threads, many labels, long axes and very wide filters."""

import sys

import numpy as np
import pytest
from support import layouts
from support.checks import assert_same_bits
from support.label_reference import assert_resized, assert_sampled, random_mask
from support.processes import in_fresh_process

import pyinterp

LABELS = np.array([5, -2, 2**40])


def widely(x, size, **options):
    return pyinterp.resize(x, size, mode="label", antialias=True, **options)


@pytest.mark.usefixtures("on_every_device")
@pytest.mark.parametrize("boundary", ["constant", "wrap"])
@pytest.mark.parametrize(
    ("shape", "size", "antialias"),
    [
        ((150, 300), (310, 450), True),
        ((500, 700), (130, 90), True),
        ((40, 50, 60), (70, 21, 75), True),
        ((300, 2000), (7, 9), False),
        ((300, 300), (1, 2), True),
    ],
)
def test_large_masks(rng, shape, size, antialias, boundary):
    x = random_mask(rng, shape, LABELS, 25)
    options = {"boundary": boundary, "antialias": antialias, "fill": 5}
    assert_resized(pyinterp.resize(x, size, mode="label", **options), x, size, **options)


def test_a_very_wide_filter_reads_any_layout(rng):
    x = layouts.byte_swapped(random_mask(rng, (280, 280, 2), LABELS, 40))
    assert_resized(widely(x, (2, 2), axes=(0, 1)), x, (2, 2), axes=(0, 1))


@pytest.mark.usefixtures("on_every_device")
def test_the_heaviest_of_thousands_of_labels_wins(rng):
    x = rng.permutation(61 * 61).reshape(61, 61)
    assert widely(x, (1, 1)) == x[30, 30]
    x[0, :3] = 10**6
    assert widely(x[:, ::-1], (1, 1)) == x[30, 30]
    x[1, :3] = 10**6
    assert widely(x, (1, 1)) == 10**6


@pytest.mark.usefixtures("on_every_device", "isa")
@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_an_axis_of_millions(rng, dtype):
    x = np.repeat(rng.integers(0, 9, 2**20), 3).astype(dtype)
    centres = rng.integers(1, 2**20 - 1, 100) * 3
    coords = centres[:, None] + rng.uniform(-3, 3, (100, 1))
    np.testing.assert_array_equal(
        pyinterp.sample(x, coords, mode="label"), x[np.round(coords[:, 0]).astype(int)]
    )
    # A run has 7/9 of the weight of its output.
    np.testing.assert_array_equal(widely(x[:300_000], 100_000), x[:300_000:3])


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize(
    ("mode", "antialias"), [("label", False), ("label", True), ("area", False)]
)
def test_the_tiles_of_a_long_axis_repeat(rng, mode, antialias):
    x = rng.integers(5, size=400).astype(bool if mode == "area" else "uint8")
    options = {"mode": mode, "antialias": antialias, "boundary": "wrap"}
    for size in (100, 120, 600):
        y = pyinterp.resize(np.tile(x, 300), 300 * size, **options)
        np.testing.assert_array_equal(y, np.tile(pyinterp.resize(x, size, **options), 300))


@pytest.mark.usefixtures("isa")
def test_points_beside_a_long_axis(rng):
    x = random_mask(rng, (2, 40), LABELS, 2)
    long = np.lib.stride_tricks.as_strided(x, (2**21, 2, 40), (0, *x.strides))
    coords = rng.uniform(-1, [2, 40], (200, 2))
    y = pyinterp.sample(long, np.insert(coords, 0, 2**20 + 0.5, 1), mode="label")
    assert_sampled(y, x, coords)


def test_results_do_not_depend_on_the_threads(rng, set_threads):
    x = random_mask(rng, (300, 500), np.arange(30, dtype=np.uint16), 5)
    results = []
    for count in (1, 2, 5):
        set_threads(count)
        results.append(
            np.concatenate(
                [
                    pyinterp.resize(x, (450, 750), mode="label").ravel(),
                    widely(x, (150, 125)).ravel(),
                    pyinterp.warp(x, [[0.9, 0.3, -9], [-0.3, 0.9, 50]], mode="label").ravel(),
                ]
            )
        )
        assert_same_bits(results[-1], results[0])


def scratch_megabytes(size):
    import numpy as np
    from support.processes import peak_megabytes

    import pyinterp

    x = np.arange(2048 * 2048).reshape(2048, 2048)[:, ::-1]
    x //= 100
    before = peak_megabytes()
    y = pyinterp.resize(x, size, mode="label", antialias=True, dtype="int32")
    return peak_megabytes() - before - y.nbytes / 2**20


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_scratch_is_a_few_tiles_however_many_labels():
    assert in_fresh_process(scratch_megabytes, (3000, 1000)) < 8
