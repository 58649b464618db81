"""Under "constant", a position that is on an end sample but for rounding reads that sample."""

import numpy as np
import pytest

from pyinterp import ndimage

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_quarter_turn_made_with_cos_and_sin_keeps_its_border(order, dtype, rng):
    x = rng.random((21, 21)).astype(dtype)
    cos, sin = np.cos(np.pi / 2), np.sin(np.pi / 2)
    matrix = np.array([[cos, sin], [-sin, cos]])
    y = ndimage.affine_transform(x, matrix, 10 - matrix @ [10, 10], order=order, cval=-1)
    np.testing.assert_allclose(y, np.rot90(x), atol=1e-5)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_decimal_step_reaches_the_last_sample(order):
    assert 100 * 0.07 > 7
    y = ndimage.affine_transform(np.arange(8.0), [0.07], 0, (102,), order=order, cval=-1)
    np.testing.assert_allclose(y[100:], [7, -1])


def test_coordinates_are_taken_as_given():
    y = ndimage.map_coordinates([5.0, 6.0], [[-1e-16, 1 + 2**-52]], order=1, cval=-1)
    assert y.tolist() == [-1, -1]


@pytest.mark.parametrize("cval", [2.5, -2.5])
def test_a_cval_that_is_only_copied_rounds_away_from_zero(cval):
    x, stored = np.array([1, 2, 3], np.int16), 3 * np.sign(cval)
    assert ndimage.shift(x, 1, cval=cval).tolist() == [stored, 1, 2]
    assert ndimage.map_coordinates(x, [[-1.0]], order=0, cval=cval).tolist() == [stored]
