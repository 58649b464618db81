"""The fill value counts exactly as much as the taps outside do, however large it is."""

import numpy as np
import pytest

import pyinterp

RAMP = np.arange(64, dtype=np.float32).reshape(8, 8)

for_each_boundary = pytest.mark.parametrize("boundary", ["constant", "fade"])


@pytest.mark.parametrize("fill", [np.nan, 1e20])
@for_each_boundary
def test_a_tap_outside_with_no_weight_or_slope_leaves_the_gradient_alone(isa, boundary, fill):
    def gradient(point, mode):
        options = {"mode": mode, "boundary": boundary, "fill": fill}
        return pyinterp.grad(lambda c: pyinterp.sample(RAMP, c, **options))(point)

    np.testing.assert_allclose(gradient(np.array([6.0, 3.5]), "cubic"), [8, 1], rtol=1e-6)
    assert gradient(np.array([7.0, 3.5]), "linear")[1] == 1


@for_each_boundary
def test_an_inner_loss_has_a_finite_gradient_at_the_identity_with_a_nan_fill(isa, boundary):
    def loss(matrix, fill):
        return pyinterp.warp(RAMP, matrix, mode="cubic", boundary=boundary, fill=fill)[
            2:7, 2:7
        ].sum()

    gradient = pyinterp.grad(loss)
    np.testing.assert_array_equal(gradient(np.eye(2, 3), np.nan), gradient(np.eye(2, 3), 0))


def test_a_tiny_weight_on_the_fill_value_is_not_lost(isa):
    assert pyinterp.sample(RAMP, [7 + 2.0**-26, 3], fill=2.0**30) == 59 + 16
    for row, boundary in [(6 + 1e-4, "constant"), (7 + 2.0**-26, "fade")]:
        y = pyinterp.sample(RAMP, [row, 3], mode="cubic", boundary=boundary, fill=np.nan)
        assert np.isnan(y)


def test_splat_refuses_integers_that_it_cannot_sum_exactly():
    with pytest.raises(ValueError, match=r"values.*2\*\*40"):
        pyinterp.splat([2**62 + 1], [[0.0]], (1,))
