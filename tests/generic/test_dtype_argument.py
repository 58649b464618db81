"""`dtype=` converts once, at the end."""

import numpy as np
import pytest
from support import dtypes
from support.checks import assert_matches
from support.operations import FIRST_CASES, for_each, taking

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")

ONE_PER_OPERATION = taking("dtype", FIRST_CASES)


@for_each(taking("dtype"))
@pytest.mark.parametrize(
    ("source", "target"),
    [("uint8", "float32"), ("float32", "uint8"), ("float16", "float32"), ("uint8", "int16")],
)
def test_the_common_conversions_are_right_on_every_path(case, source, target, isa, rng):
    x, *rest = case.arrays(rng, source)
    if not dtypes.is_integer(source):
        x *= 400
    y = case.call(x, *rest, dtype=target)
    assert y.dtype == target
    assert_matches(y, case.reference(x, *rest), magnitude=400)


@for_each(ONE_PER_OPERATION, dtypes.ALL)
@pytest.mark.parametrize("target", dtypes.ALL)
def test_any_dtype_converts_to_any_other_but_complex_to_real(case, dtype, target, rng):
    x, *rest = case.arrays(rng, dtype)
    target = dtypes.resolve(target)
    if x.dtype.kind == "c" and target.kind != "c":
        with pytest.raises(TypeError, match="complex"):
            case.call(x, *rest, dtype=target)
        return
    if x.dtype.kind in "iu":
        x = (x.astype(np.int64) % 1200 - (600 if x.dtype.kind == "i" else 0)).astype(x.dtype)
    elif x.dtype.kind != "b":
        x = (x * 600).astype(x.dtype)
    y = case.call(x, *rest, dtype=target)
    assert y.dtype == target
    assert_matches(y, case.reference(x, *rest), magnitude=float(np.abs(x).max()))


@for_each(ONE_PER_OPERATION)
@pytest.mark.cpu_only
def test_dtype_may_ask_for_the_other_byte_order(case, rng):
    arrays = case.arrays(rng)
    swapped = np.dtype(np.float32).newbyteorder()
    y = case.call(*arrays, dtype=swapped)
    assert y.dtype == swapped
    assert_matches(y, case.reference(*arrays))


@for_each(ONE_PER_OPERATION)
def test_the_gradient_has_the_dtype_of_the_data_not_of_the_output(case, rng):
    x, *rest = case.arrays(rng, "float32")
    y, pullback = pyinterp.vjp(lambda x: case.call(x, *rest, dtype=np.float64), x)
    _, wide_pullback = pyinterp.vjp(lambda x: case.call(x, *rest), x.astype(np.float64))
    dy = dtypes.random_array(rng, y.shape)
    (dx,) = pullback(dy)
    assert (y.dtype, dx.dtype) == (np.float64, np.float32)
    assert_matches(dx, *wide_pullback(dy))


@for_each(ONE_PER_OPERATION)
@pytest.mark.parametrize("target", ["uint8", "int64", "bool"])
def test_an_integer_dtype_is_refused_with_a_tensor(case, target, rng):
    x, *rest = case.arrays(rng)
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match="dtype"):
        case.call(tape.watch(x), *rest, dtype=target)
