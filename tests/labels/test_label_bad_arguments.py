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


@every_call
@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("uint8", -1), ("uint8", 300), ("uint8", 2.5), ("bool", 2), ("float16", 2049)],
)
def test_a_fill_must_not_turn_into_another_label(call, dtype, fill):
    with pytest.raises(ValueError, match=rf"fill={fill} .*{dtype}.*dtype="):
        call(MASK.astype(dtype), boundary="constant", fill=fill)


def test_a_fill_that_fits_or_is_not_read_is_taken():
    mask = np.array([3, 3], np.uint8)
    assert pyinterp.sample(mask, [[-5]], mode="label", fill=-1, dtype="int16").tolist() == [-1]
    assert pyinterp.sample(mask, [[-5]], mode="label", fill=0.1, dtype="f4") == np.float32(0.1)
    assert pyinterp.resize(mask, 1, mode="label", boundary="edge", fill=-1).tolist() == [3]


@pytest.mark.parametrize("dtype", [None, "float64"])
def test_masked_labels_are_not_rounded_before_the_vote(dtype):
    labels = np.ma.masked_equal([2**60 + 1, 2**60 + 2, 0], 0)
    with pytest.raises(ValueError, match=r"beyond 2\*\*53.*renumber"):
        pyinterp.resize(labels, 2, mode="label", nan="omit", dtype=dtype)


def test_omitting_nan_does_not_suggest_a_float_dtype_for_a_gradient():
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match="mode='label' has no gradient"):
        pyinterp.sample(MASK.astype(int), tape.watch(COORDS), mode="label", nan="omit")


@pytest.mark.parametrize(("nan", "blank"), [("propagate", 0), ("omit", 9)])
def test_what_an_integer_result_holds_for_nan(nan, blank):
    x, options = np.array([1, np.nan]), {"mode": "label", "nan": nan, "fill": 9, "dtype": "int16"}
    assert pyinterp.resize(x, 4, **options)[[0, 3]].tolist() == [1, blank]
    assert pyinterp.sample(x, [[0], [0.75]], **options).tolist() == [1, blank]
