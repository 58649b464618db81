"""nan="omit" on arrays large enough for every kernel, tile and thread."""

import numpy as np
import pytest
from support import dtypes, geometry, layouts, point_reference, reference
from support.checks import assert_same_bits
from support.draws import pick
from support.missing_reference import assert_omits, with_holes

import pyinterp

# By the number of axes.
LONGEST = {1: 200, 2: 60, 3: 14}
MODES = ["linear", "linear", "cubic", "lanczos3", "nearest", "bspline3"]


def draw_problem(rng):
    rank, is_planar = pick(rng, [1, 2, 2, 2, 3]), pick(rng, [True, False])
    lengths, channels = rng.integers(1, LONGEST[rank], rank), pick(rng, [1, 2, 3, 4, 5, 17])
    shape = (channels, *lengths) if is_planar else (*lengths, channels)
    dtype, share = pick(rng, ["float16", "float32", "float32", "float64"]), pick(rng, [0.002, 0.3])
    layout = pick(rng, [np.copy, np.copy, np.copy, layouts.cropped, layouts.reversed_all])
    modes = [pick(rng, MODES) for _ in lengths]
    options = {
        "axes": [axis + is_planar for axis in range(rank)],
        "mode": pick(rng, [modes[0], modes]),
        "boundary": [pick(rng, [*reference.BOUNDARIES, "constant"]) for _ in lengths],
    }
    return layout(with_holes(rng, shape, dtype, share)), lengths, options


@pytest.mark.parametrize("seed", range(30))
def test_a_random_resize_agrees_with_the_reference(seed, isa, on_every_device):
    rng = np.random.default_rng([0, seed])
    x, lengths, options = draw_problem(rng)
    options["scale"] = [pick(rng, [0.1, 0.5, 0.7, 1, 1.3, 2]) for _ in lengths]
    fill = pick(rng, [0, 0.75, np.nan])
    print(x.shape, x.strides, x.dtype, fill, options)
    y = pyinterp.resize(x, nan="omit", fill=fill, **options)
    assert_omits(y, lambda x, fill: reference.resize(x, fill=fill, **options), x, fill)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_sample_agrees_with_the_reference(seed, isa, on_every_device):
    rng = np.random.default_rng([1, seed])
    x, lengths, options = draw_problem(rng)
    coords = geometry.coords((pick(rng, [7, 100, 600]),), lengths, pick(rng, [0, 2.5]))(rng)
    fill = pick(rng, [0, 0.75, np.nan])
    print(x.shape, x.strides, x.dtype, fill, options)
    y = pyinterp.sample(x, coords, nan="omit", fill=fill, **options)
    assert_omits(
        y, lambda x, fill: point_reference.sample(x, coords, fill=fill, **options), x, fill
    )


def test_large_holes_across_many_tiles_give_the_same_bits_on_any_thread_count(set_threads, rng):
    x = dtypes.random_array(rng, (450, 600), "float32")
    x[40:170, 300:520] = x[::97, ::89] = np.nan

    def results(threads):
        set_threads(threads)
        turned = pyinterp.warp(x, [[0.83, -0.51, 150], [0.52, 0.87, -70]], nan="omit")
        return pyinterp.resize(x, (310, 770), mode="cubic", nan="omit"), turned

    expected = results(1)
    assert_omits(expected[0], lambda x, _: reference.resize(x, (310, 770), mode="cubic"), x, 0)
    for result, wanted in zip(results(7), expected, strict=True):
        assert_same_bits(result, wanted)
