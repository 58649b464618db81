"""Large results reuse the memory of earlier ones, and are ordinary arrays all the same."""

import pickle

import numpy as np
import pytest

import pyinterp
from pyinterp._core import native

MB = 2**20
IMAGE = np.arange(12, dtype=np.float32).reshape(1, 1, 3, 4)
OPERATIONS = {
    "resize": lambda: pyinterp.resize(IMAGE, (200, 200), axes=(2, 3)),
    "warp": lambda: pyinterp.warp(IMAGE[0, 0], np.eye(2, 3) / 100, (200, 200)),
    "splat": lambda: pyinterp.splat([1.0], [[2.5, 3.5]], (200, 200)),
    "affine_grid": lambda: pyinterp.affine_grid(np.eye(2, 3)[None], (1, 1, 200, 200)),
    "conv_transpose2d": lambda: pyinterp.conv_transpose2d(IMAGE, IMAGE, stride=100),
}


@pytest.fixture(autouse=True)
def nothing_kept():
    pyinterp.release_memory("cpu")
    assert native.kept_result_bytes() == 0


def untouched(size):
    return native.empty(((size,), (1,), np.dtype(np.uint8)))


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_only_memory_that_nothing_refers_to_is_used_again(operation):
    first = operation()
    expected, address, view = first.copy(), first.ctypes.data, first[1:]
    assert address % 64 == 0
    first[...] = np.nan
    del first
    second = operation()
    assert not np.may_share_memory(second, view)
    del view
    assert native.kept_result_bytes() == expected.nbytes
    third = operation()
    assert third.ctypes.data == address
    np.testing.assert_array_equal(third, expected)


def test_a_result_owns_its_data():
    y = OPERATIONS["resize"]()
    expected = y.copy().ravel()
    assert type(y) is np.ndarray and y.flags.owndata and y.base is None
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(y)), y)
    for size in (3 * y.size, 5):
        y.resize(size, refcheck=False)
        np.testing.assert_array_equal(y[: expected.size], expected[:size])
        assert not y[expected.size :].any()


def test_other_arrays_are_left_to_numpy():
    y = OPERATIONS["resize"]()
    with pytest.raises(MemoryError):
        untouched(2**60)
    np.ones(MB) + y.sum()
    assert native.kept_result_bytes() == 0


@pytest.mark.parametrize(
    ("size", "count", "kept"), [(MB, 40, 16), (100 * MB, 3, 2), (300 * MB, 1, 0)]
)
def test_little_is_kept(size, count, kept):
    results = [untouched(size) for _ in range(count)]
    del results
    assert native.kept_result_bytes() == kept * size


def test_a_result_of_a_new_size_displaces_as_much_as_it_takes():
    results = [untouched(MB) for _ in range(5)]
    del results
    y = untouched(3 * MB)
    assert native.kept_result_bytes() + y.nbytes == 5 * MB
