"""Arrays that are too large to copy are checked for changes instead."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pyinterp.autograd import apply_operation, grad, memory, vjp

LAYOUTS = {
    "c": lambda a: a,
    "fortran": lambda a: a.T,
    "permuted": lambda a: a.transpose(1, 2, 0),
    "reversed": lambda a: a[::-1, :, ::-1],
    "broadcast": lambda a: np.broadcast_to(a, (2, *a.shape)),
    "strided": lambda a: a[..., ::2],
    "cropped": lambda a: a[:, 1:, 1:],
    "flat_strided": lambda a: a.ravel()[::2],
}


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(memory, "COPY_LIMIT", 64)
    monkeypatch.setattr(memory, "_CHUNK_BYTES", 40)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_large_array_is_not_copied(layout):
    def backward(g, needed, saved):
        return g * saved[1].flat[0], None

    def f(x):
        return apply_operation(lambda x, w: x * w.flat[0], backward, (x, large), ([1], []))

    large = LAYOUTS[layout](np.full((3, 1700, 1700), 2.0))
    tracemalloc.start()
    try:
        assert grad(f)(1.0) == 2
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < (2**21 if layout in ("strided", "cropped", "flat_strided") else 2**17)


@pytest.mark.usefixtures("low_limits")
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f2", ">f4", "f8"])
@pytest.mark.parametrize("watched", [False, True])
def test_a_change_to_any_element_is_an_error_and_to_no_other(layout, dtype, watched):
    base = np.arange(120).reshape(4, 5, 6).astype(dtype)
    array = LAYOUTS[layout](base)
    y, pullback = vjp(np.square, array) if watched else vjp(lambda x: x * array, 1.0)
    dy = np.ones(y.shape)
    expected = pullback(dy)
    for index in range(base.size):
        base.flat[index] = -1
        if (array == -1).any():
            with pytest.raises(RuntimeError, match="changed in place"):
                pullback(dy)
        else:
            assert_array_equal(pullback(dy), expected)
        base.flat[index] = index
    assert_array_equal(pullback(dy), expected)


@pytest.mark.usefixtures("low_limits")
def test_a_second_derivative_notices_a_change_too():
    weights = np.full(20, 3.0)
    y, pullback = vjp(grad(lambda x: (x * weights * x).sum()), np.ones(20))
    assert_array_equal(pullback(np.ones_like(y))[0], np.full(20, 6))
    weights[0] = 0
    with pytest.raises(RuntimeError, match="changed in place"):
        pullback(y)


@pytest.mark.usefixtures("low_limits")
def test_a_small_array_that_is_broadcast_far_is_still_copied():
    row = np.ones(2)
    y, pullback = vjp(lambda x: x * np.broadcast_to(row, (100, 2)), 1.0)
    row[:] = 0
    assert pullback(y) == (200,)
