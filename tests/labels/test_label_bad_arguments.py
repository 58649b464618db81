"""What has no vote, or no gradient, is refused."""

import numpy as np
import pytest

import pyinterp

MASK = np.arange(12.0).reshape(3, 4)
COORDS = np.array([[0.5, 1.5]])
CALLS = {
    "resize": lambda x, **options: pyinterp.resize(x, (5, 6), mode="label", **options),
    "sample": lambda x, **options: pyinterp.sample(x, COORDS, mode="label", **options),
    "warp": lambda x, **options: pyinterp.warp(x, np.eye(2, 3), mode="label", **options),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@every_call
def test_complex_numbers_have_no_smallest(call):
    with pytest.raises(TypeError, match=r"mode='label'.*complex128"):
        call(MASK + 0j)
    with pytest.raises(TypeError, match=r"mode='label'.*complex64"):
        call(MASK, dtype="complex64")


@every_call
@pytest.mark.parametrize("nan", ["propagate", "omit"])
def test_the_data_has_no_gradient(call, nan):
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match=r"no gradient.*one-hot"):
        call(tape.watch(MASK), nan=nan)


def test_positions_have_no_gradient():
    with pyinterp.Tape() as tape:
        with pytest.raises(TypeError, match=r"no gradient.*detach"):
            pyinterp.sample(MASK.astype(int), tape.watch(COORDS), mode="label")
        with pytest.raises(TypeError, match=r"no gradient.*detach"):
            pyinterp.warp(MASK, tape.watch(np.eye(2, 3)), mode="label")


def test_a_vote_cannot_be_splatted():
    with pytest.raises(ValueError, match=r"mode='label'.*one-hot"):
        pyinterp.splat([1.0], COORDS, MASK.shape, mode="label")


@pytest.mark.parametrize("other", ["linear", "area", "spline3"])
def test_labels_mix_only_with_nearest(other):
    with pytest.raises(ValueError, match=rf"mode.*'{other}'.*'nearest'"):
        pyinterp.resize(MASK, (5, 6), mode=("label", other))
