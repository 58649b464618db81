"""Arguments at the edge of what is valid."""

from collections import deque

import numpy as np
import pytest

import pyinterp


@pytest.mark.parametrize("boundary", ["edge", "reflect", "symmetric", "wrap"])
def test_a_box_half_outside_a_long_axis_has_the_gradient_of_its_indices(boundary):
    n = 300_000
    box = (n // 2, n + n // 2)
    indices = np.pad(np.arange(n), (0, n), boundary)[slice(*box)]
    _, pullback = pyinterp.vjp(
        lambda x: pyinterp.resize(x, n, box=box, boundary=boundary), np.zeros(n)
    )
    cotangent = np.arange(n) % 7.0
    np.testing.assert_array_equal(pullback(cotangent)[0], np.bincount(indices, cotangent, n))


@pytest.mark.parametrize("cubic_a", [-3.5, 0.5])
def test_a_cubic_whose_taps_could_sum_to_nothing_is_refused(cubic_a):
    with pytest.raises(ValueError, match="cubic_a must be from -3 to 0"):
        pyinterp.resize(np.arange(4.0), 6, mode="cubic", cubic_a=cubic_a)


def test_a_box_of_one_sample_survives_rounding_under_aligned_corners():
    result = pyinterp.resize(np.arange(4.0), 3, box=(0.4, 1.4), align="corners")
    np.testing.assert_allclose(result, 0.4, rtol=1e-15)


def test_a_fill_of_zero_does_not_depend_on_earlier_calls():
    settings = {"mode": "nearest", "boundary": "constant", "box": ((-1, 3),)}
    pyinterp.resize(np.ones(3), 4, fill=-0.0, **settings)
    assert not np.signbit(pyinterp.resize(np.ones(3), 4, fill=0.0, **settings)[0])


def test_a_mask_inside_any_sequence_is_refused():
    with pytest.raises(TypeError, match="mask"):
        pyinterp.resize(deque([np.ma.array([1.0, 2.0], mask=[0, 1])]), (2, 2))


def test_a_broadcast_int64_array_is_not_read_item_by_item():
    x = np.broadcast_to(np.int64(2**60 + 1), (2**40,))
    assert pyinterp.resize(x, 5, antialias=False).tolist() == [2**60 + 1] * 5
