"""`out=` is filled and returned, or refused and left alone."""

import numpy as np
import pytest
from support import dtypes, layouts
from support.checks import assert_matches
from support.operations import FIRST_CASES, for_each, taking

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")

ONE_PER_OPERATION = taking("out", FIRST_CASES)


@for_each(taking("out"))
@pytest.mark.parametrize("layout", [np.copy, *layouts.WRITABLE])
def test_out_is_filled_and_nothing_around_it_is_written(case, layout, isa, rng):
    for dtype in case.supported(dtypes.COMMON):
        arrays = case.arrays(rng, dtype)
        exact = case.reference(*arrays)
        blank = layouts.poisoned(exact.shape, dtype)
        out = layout(blank)
        before = layouts.owner(out).tobytes()
        assert case.call(*arrays, out=out) is out
        assert_matches(out, exact)
        out[...] = blank
        assert layouts.owner(out).tobytes() == before


@for_each(ONE_PER_OPERATION, ["uint8", "float64"])
def test_out_sets_the_dtype_of_the_result(case, dtype, rng):
    arrays = case.arrays(rng, dtype)
    exact = case.reference(*arrays)
    out = np.empty(exact.shape, np.float32)
    assert_matches(case.call(*arrays, out=out), exact)
    assert case.call(*arrays, out=out, dtype=np.float32) is out


@for_each(ONE_PER_OPERATION)
@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda out: out[..., 1:], id="too_short"),
        pytest.param(lambda out: np.concatenate([out, out], -1), id="too_long"),
        pytest.param(lambda out: out[None], id="extra_axis"),
        pytest.param(layouts.read_only, id="read_only"),
        pytest.param(lambda out: out.astype(object), id="objects"),
        pytest.param(np.ndarray.tolist, id="list"),
    ],
)
@pytest.mark.cpu_only
def test_an_unsuitable_out_is_refused_untouched(case, spoil, rng):
    arrays = case.arrays(rng)
    out = spoil(np.full(case.reference(*arrays).shape, 7.0))
    with pytest.raises((ValueError, TypeError), match=r"\bout\b"):
        case.call(*arrays, out=out)
    assert np.all(np.asarray(out) == 7)


@for_each(ONE_PER_OPERATION)
def test_out_must_agree_with_dtype(case, rng):
    arrays = case.arrays(rng)
    out = np.full(case.reference(*arrays).shape, 7.0)
    with pytest.raises((ValueError, TypeError), match="dtype"):
        case.call(*arrays, out=out, dtype=np.float32)
    assert np.all(out == 7)


@for_each(ONE_PER_OPERATION)
def test_out_may_touch_the_data_but_not_overlap_it(case, rng):
    x, *rest = case.arrays(rng)
    exact = case.reference(x, *rest)
    buffer = np.concatenate([x.ravel(), np.zeros(exact.size)])
    data, before = buffer[: x.size].reshape(x.shape), buffer.copy()
    with pytest.raises(ValueError, match=r"\bout\b"):
        case.call(data, *rest, out=buffer[x.size - 1 : -1].reshape(exact.shape))
    np.testing.assert_array_equal(buffer, before)
    assert_matches(case.call(data, *rest, out=buffer[x.size :].reshape(exact.shape)), exact)


@for_each([case for case in ONE_PER_OPERATION if len(case.operation.inputs) > 1])
def test_out_may_not_overlap_any_other_input(case, rng):
    arrays = case.arrays(rng)
    exact = case.reference(*arrays)
    for index, array in list(enumerate(arrays))[1:]:
        buffer = np.concatenate([array.ravel(), np.zeros(exact.size - 1)])
        shared, before = buffer[: array.size].reshape(array.shape), buffer.copy()
        out = buffer[array.size - 1 :].reshape(exact.shape)
        with pytest.raises(ValueError, match=r"\bout\b"):
            case.call(*arrays[:index], shared, *arrays[index + 1 :], out=out)
        np.testing.assert_array_equal(buffer, before)


@for_each(ONE_PER_OPERATION)
def test_out_is_refused_with_a_tensor(case, rng):
    x, *rest = case.arrays(rng)
    out = np.full(case.reference(x, *rest).shape, 7.0)
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match=r"\bout\b"):
        case.call(tape.watch(x), *rest, out=out)
    assert np.all(out == 7)
