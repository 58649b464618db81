"""A fill that is an array gives each channel what its own entry would."""

import numpy as np
import pytest
from support.checks import assert_matches, assert_matches_with_nans

import pyinterp

TURN = [[0.83, 0.31, -7.64], [-0.27, 0.94, 3.58]]
CALLS = {
    "resize": lambda x, **options: pyinterp.resize(
        x, (21, 90), box=[(-3.3, 20), (-9, 41.7)], boundary="constant", **options
    ),
    "warp": lambda x, **options: pyinterp.warp(x, TURN, (25, 50), **options),
}
for_each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@for_each_call
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic", "spline3", "label"])
@pytest.mark.parametrize("dtype", ["uint8", ">i4", "float32"])
@pytest.mark.parametrize(
    ("shape", "axes", "fill_shape"),
    [
        ((17, 35, 3), (0, 1), (3,)),
        ((17, 35, 37), (0, 1), (37,)),
        ((2, 3, 17, 35), (2, 3), (3,)),
        ((2, 17, 35, 3), (1, 2), (2, 1)),
        ((2, 17, 5, 35), (1, 3), (2, 5)),
    ],
)
def test_each_channel_has_its_own_fill(
    call, mode, dtype, shape, axes, fill_shape, isa, on_every_device
):
    rng = np.random.default_rng(0)
    x, fill = rng.integers(0, 9, shape).astype(dtype), rng.integers(10, 250, fill_shape)
    for stored in (x, np.asfortranarray(x)):
        y = call(stored, axes=axes, mode=mode, fill=fill)
        assert y.dtype == x.dtype
        images, results = (np.moveaxis(each, axes, (-2, -1)) for each in (x, y))
        for index, own in np.ndenumerate(np.broadcast_to(fill, images.shape[:-2])):
            assert_matches(results[index], call(images[index].astype(float), mode=mode, fill=own))


@for_each_call
@pytest.mark.parametrize("nan", ["propagate", "omit"])
def test_some_channels_may_be_missing_outside(call, nan, rng):
    x, fill = rng.random((17, 35, 3)), [np.nan, 2, -1]
    x[5, 7] = np.nan
    exact = np.stack([call(x[..., c], fill=fill[c], nan=nan) for c in range(3)], -1)
    assert_matches_with_nans(call(x, axes=(0, 1), fill=fill, nan=nan), exact)
    masked = np.ma.masked_equal(np.nan_to_num(x, nan=-9), -9)
    y = call(masked, axes=(0, 1), fill=[-9, 2, -1], nan=nan)
    assert_matches_with_nans(y.filled(np.nan), exact)


def test_every_digit_of_a_large_integer_is_kept():
    fill = [2**63 - 1, 2**53 + 1]
    for mode in ("nearest", "linear"):
        assert (
            pyinterp.sample(np.ones((3, 2), int), [9], axes=0, mode=mode, fill=fill).tolist()
            == fill
        )


def test_a_complex_fill_and_an_out_array_work():
    out = np.zeros((1, 2), complex)
    pyinterp.sample(np.ones((3, 2), complex), [[-0.5]], axes=0, fill=[1j, 3], out=out)
    assert out.tolist() == [[0.5 + 0.5j, 2]]


def test_the_gradient_of_a_position_sees_each_fill(on_every_device):
    x = np.ones((3, 2))
    gradient = pyinterp.grad(lambda c: pyinterp.sample(x, c, axes=0, fill=[5, 11]).sum())
    assert gradient(np.array([[-0.5]])).tolist() == [[-14]]


@pytest.mark.parametrize("fill", [[1, 2], np.ones((3, 1, 1)), []])
def test_a_fill_of_another_shape_is_refused(fill):
    with pytest.raises(ValueError, match=r"broadcast against \(3,\)"):
        pyinterp.warp(np.ones((3, 4, 5)), axes=(1, 2), fill=fill)
