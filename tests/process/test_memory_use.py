"""Scratch memory is a few tiles, caches are bounded, and a tape keeps no input alive."""

import gc
import sys
import weakref

import numpy as np
import pytest
from support.processes import in_fresh_process

import pyinterp

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")


def scratch_megabytes(shape, dtype, order, options):
    from numpy import ones
    from support.processes import peak_megabytes

    from pyinterp import resize

    x = ones(shape, dtype, order)
    before = peak_megabytes()
    y = resize(x, **options)
    return peak_megabytes() - before - y.nbytes / 2**20


def warp_scratch_megabytes(argnum):
    """Of a warp and its gradient for the data (0) or the matrix (1)."""
    import numpy as np
    from support.processes import peak_megabytes

    import pyinterp

    x = np.ones((256, 256, 256), "float32")
    arrays = [x, np.array([[0.9, 0.3, 0, -9], [-0.3, 0.9, 0.1, 30], [0, -0.1, 1, 12]])]

    def warp(value):
        return pyinterp.warp(*arrays[:argnum], value, *arrays[argnum + 1 :])

    before = peak_megabytes()
    y, pullback = pyinterp.vjp(warp, arrays[argnum])
    (gradient,) = pullback(x)
    return peak_megabytes() - before - (y.nbytes + gradient.nbytes) / 2**20


def megabytes_kept_by_many_sizes():
    from numpy import ones
    from support.processes import peak_megabytes

    from pyinterp import resize

    x = ones(20_000, "float32")
    before = peak_megabytes()
    for m in range(30_000, 30_500):
        resize(x, m, mode="cubic")
    return peak_megabytes() - before


@needs_proc
@pytest.mark.parametrize(
    ("shape", "dtype", "order", "options"),
    [
        pytest.param((256, 256, 256), "f4", "C", {"scale": 0.9}, id="volume"),
        pytest.param((256, 256, 256), ">f4", "F", {"scale": 0.9}, id="big_endian_fortran"),
        pytest.param((4000, 4000), "f2", "C", {"scale": 0.9, "boundary": "wrap"}, id="half_wrap"),
        pytest.param((4000, 4000, 3), "u1", "C", {"scale": 0.9, "axes": (0, 1)}, id="rgb"),
        pytest.param((4000, 4000), "f4", "C", {"size": (2, 4100)}, id="strong_shrink"),
        pytest.param((8_000_000,), "f4", "C", {"scale": 0.9}, id="signal"),
    ],
)
def test_a_large_resize_needs_little_beyond_its_output(shape, dtype, order, options):
    scratch = in_fresh_process(scratch_megabytes, shape, dtype, order, options, OMP_NUM_THREADS="2")
    assert scratch < 16


@needs_proc
@pytest.mark.parametrize("argnum", [0, 1], ids=["data", "matrix"])
def test_a_large_warp_and_its_gradient_need_neither_a_grid_nor_a_copy_per_thread(argnum):
    assert in_fresh_process(warp_scratch_megabytes, argnum, OMP_NUM_THREADS="4") < 32


@needs_proc
def test_plans_for_ever_new_sizes_do_not_pile_up():
    # Keeping them all would take 300 MB.
    assert in_fresh_process(megabytes_kept_by_many_sizes) < 100


def test_a_tape_does_not_keep_the_input_of_a_resize_alive():
    x = np.ones((40, 50))
    alive = weakref.ref(x)
    y, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, (20, 25)), x)
    del x
    gc.collect()
    assert alive() is None
    assert pullback(y)[0].sum() == pytest.approx(y.size)
