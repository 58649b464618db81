"""A remembered call is never taken for another, and keeps none of its arrays."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import pyinterp
from pyinterp._core import native

SQUARE = np.arange(4.0).reshape(2, 2)
DISTINCT = [
    *(None, True, False, 0, 1, -1, 2**31, 2**62, 0.0, -0.0, 1.0, np.nan, 1j, 1 + 0j),
    *("", "1", "linear", "linear\0", "lanczos2", "lanczos3", "renormalize", "renormalizE"),
    *((), [], (1,), [1], (1.0,), (True,), ((1,), 2), ((1, 2),), (1, (2,))),
    *(np.True_, np.int64(1), np.int32(1), np.float64(1), np.float32(1), np.float32(2)),
    *(float, np.float32, np.dtype("<f4"), np.dtype(">f4"), np.dtype("i4"), np.array(1.0)),
    *(SQUARE, SQUARE.T, SQUARE.ravel(), SQUARE.view(np.int64)),
]


def counting(decorator):
    """Return a cached function whose result tells which run of it made that result."""
    runs = iter(range(10**6))
    return decorator(lambda *arguments: next(runs))


def test_values_of_different_types_are_told_apart_at_any_depth():
    run = counting(native.memoized)
    assert [run(value) for value in 2 * DISTINCT] == 2 * list(range(len(DISTINCT)))


def test_what_can_change_or_is_unusual_is_never_remembered():
    class Text(str):
        pass

    circular = []
    circular.append(circular)
    run = counting(native.memoized)
    masked, large = np.ma.array([1.0]), np.zeros(10**4)
    for value in (Fraction(1), 2**64, "é", Text(), Text, masked, large, circular, np.dtype("U1")):
        assert run(value) != run(value)


def test_a_setting_may_be_changed_in_place():
    x = np.arange(8.0)
    for size, box in (([4], [[0, 8]]), (np.array([4]), np.array([[0.0, 8.0]]))):
        assert pyinterp.resize(x, size, box=box, mode="area").tolist() == [0.5, 2.5, 4.5, 6.5]
        size[0], box[0][0] = 2, 4
        assert pyinterp.resize(x, size, box=box, mode="area").tolist() == [4.5, 6.5]


@pytest.mark.parametrize(("good", "bad"), [({"size": (2,)}, {"size": (2.0,)}),
    ({"size": 2, "antialias": 1}, {"size": 2, "antialias": 1.0})])  # fmt: skip
def test_an_equal_argument_of_a_wrong_type_is_still_refused(good, bad):
    pyinterp.resize(np.ones(3), **good)
    with pytest.raises(TypeError):
        pyinterp.resize(np.ones(3), **bad)


def test_a_full_memo_makes_room_only_for_a_call_that_comes_back():
    run = counting(native.memoized)
    assert [*map(run, range(1000))] == [*range(1000)]
    assert [run(0), run(999), run(999), run(0)] == [0, 1000, 1000, 0]


def test_a_plan_serves_one_layout_until_it_is_the_least_recently_used():
    run = counting(native.keep_last(3))
    arrays = [SQUARE, SQUARE + 1, SQUARE.T, SQUARE[:1], SQUARE, SQUARE.astype(">f8"), SQUARE]
    assert [*map(run, arrays), run(SQUARE.T)] == [0, 0, 1, 2, 0, 3, 0, 4]
    native.clear_plans()
    assert run(SQUARE) == 5


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "complex64"])
def test_no_plan_holds_an_array(dtype):
    native.clear_plans()
    x, coords, out = np.ones((5, 5), dtype), np.ones((5, 5, 2)), np.ones((5, 5), dtype)
    for mode in ("linear", "spline3"):
        pyinterp.resize(x, (5, 5), box=((1, 4), None), mode=mode, out=out)
        pyinterp.sample(x, coords, mode=mode, out=out)
        pyinterp.splat(x, coords, (4, 4), mode=mode)
    alive = [weakref.ref(array) for array in (x, coords, out)]
    del x, coords, out
    gc.collect()
    assert [reference() for reference in alive] == [None] * 3


def test_threads_may_evict_each_others_plans():
    def first_of(size):
        return pyinterp.resize(np.arange(600.0), 1, box=(0, size), mode="area")[0]

    sizes, interval = np.random.default_rng(0).integers(1, 400, 1500), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            np.testing.assert_allclose(list(pool.map(first_of, sizes.tolist())), (sizes - 1) / 2)
    finally:
        sys.setswitchinterval(interval)
