"""NumPy's functions give NumPy's values and dtypes on a device."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import dtypes
from support.checks import assert_matches, assert_same_bits
from support.devices import fetched

from pyinterp import to_device
from pyinterp._device.array import FUNCTIONS

REALS = [name for name in dtypes.ALL if name not in dtypes.COMPLEXES]
UFUNCS = [f for f in FUNCTIONS if isinstance(f, np.ufunc) and f is not np.matmul]
INEXACT = {
    *(np.divide, np.power, np.reciprocal, np.sqrt, np.exp, np.expm1, np.log, np.log1p),
    *(np.sin, np.cos, np.tanh),
}
BITWISE = {np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.invert}
SPECIAL = [0.0, -0.0, 1.0, -2.0, np.inf, -np.inf, np.nan]


def both(function, arrays, device):
    """The result on the device, and NumPy's."""
    with np.errstate(all="ignore"):
        expected = np.asarray(function(*arrays))
    actual = fetched(function(*(to_device(x, device) for x in arrays)), device)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    return actual, expected


def assert_equal_values(actual, expected):
    if not dtypes.is_integer(actual.dtype):
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    assert_array_equal(actual, expected)


@pytest.mark.parametrize("dtype", dtypes.FLOATS)
@pytest.mark.parametrize("ufunc", [f for f in UFUNCS if f not in BITWISE], ids=lambda f: f.__name__)
def test_a_ufunc_of_floats(ufunc, dtype, accelerator, rng):
    values = np.concatenate([rng.uniform(-2, 2, 40), SPECIAL]).astype(dtypes.resolve(dtype))
    arrays = [values, values[:, None]][: ufunc.nin]
    actual, expected = both(ufunc, arrays, accelerator)
    if ufunc not in INEXACT:
        assert_equal_values(actual, expected)
        return
    is_finite = np.isfinite(expected)
    assert_equal_values(actual[~is_finite], expected[~is_finite])
    with np.errstate(all="ignore"):
        exact = ufunc(*(x.astype(np.float64) for x in arrays))
    for value, wanted in zip(actual[is_finite], exact[is_finite], strict=True):
        assert_matches(np.asarray(value), np.asarray(wanted))


@pytest.mark.parametrize("dtype", dtypes.INTEGERS)
def test_ufuncs_of_integers_are_exact_and_wrap(dtype, accelerator, rng):
    values = np.concatenate([dtypes.random_bits(rng, (30,), dtype), np.array([0, 1], dtype)])
    for ufunc in set(UFUNCS) - INEXACT - BITWISE:
        assert_array_equal(*both(ufunc, [values, values[:, None]][: ufunc.nin], accelerator))


@pytest.mark.parametrize(
    "ufunc", [np.add, np.multiply, *(f for f in UFUNCS if f in BITWISE)], ids=lambda f: f.__name__
)
def test_a_ufunc_of_bools(ufunc, accelerator):
    values = np.array([False, True])
    assert_array_equal(*both(ufunc, [values, values[:, None]][: ufunc.nin], accelerator))


@pytest.mark.parametrize("source", REALS)
def test_astype_converts_as_numpy_does(source, accelerator, rng):
    x = np.append(rng.uniform(0, 127, 200), 0).astype(dtypes.resolve(source))
    for target in map(dtypes.resolve, REALS):
        assert_same_bits(*both(lambda x, dtype=target: x.astype(dtype), [x], accelerator))


def test_float64_is_rounded_to_float16_once(accelerator):
    x = np.array([1 + 2.0**-11 + 2.0**-40, 1 + 3 * 2.0**-11 - 2.0**-40])
    assert_same_bits(*both(lambda x: x.astype(np.float16), [x], accelerator))


EXPRESSIONS = {
    "Python's numbers": lambda a, b: 1 - 2.5 * a / 4 + b**2,
    "NumPy's scalars": lambda a, b: np.float32(2) * a + np.array(3, np.int8) * b,
    "a rounded bound": lambda a, b: np.full(2, 0.1, a.dtype)[0] + 0 * a == 0.1,
    "mixed dtypes": lambda a, b: a + b.astype(np.float64) * (a > 0) + (a * 9).astype(np.int32),
    "where": lambda a, b: np.where(a > b, a, 0.5) + np.where(b, 1, b),
    "clip": lambda a, b: a.clip(-0.5, b) + np.clip(a, None, 0) + np.clip(a, 0, None),
    "stack": lambda a, b: np.stack([a[0, 0], b], axis=-1),
    "stack scalars": lambda a, b: np.stack([*b, 1.0]),
    "concatenate": lambda a, b: np.concatenate([a, a[:, :1] > 0, a], 1),
    "concatenate flat": lambda a, b: np.concatenate([a.T, b], axis=None),
    "diff": lambda a, b: np.diff(a, 2, axis=1),
    "like": lambda a, b: np.zeros_like(a) + np.ones_like(b, np.float64, shape=(3, 1)),
    "parts": lambda a, b: a.real + a.imag + a.conj(),
    "any and all": lambda a, b: (a > 0.9).any(1) ^ np.all(a > -0.9, axis=1),
    "count": lambda a, b: (a > 0).sum((0, -1)),
}


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", EXPRESSIONS)
def test_an_expression_has_numpys_dtype_and_bits(name, dtype, accelerator, rng):
    arrays = [dtypes.random_array(rng, shape, dtype) for shape in [(2, 3, 5), (5,)]]
    assert_same_bits(*both(EXPRESSIONS[name], arrays, accelerator))


@pytest.mark.parametrize("function", [np.sum, np.mean, np.max, np.min])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)], ids=str)
def test_a_reduction_over_any_axes(function, dtype, order, accelerator, rng):
    x = dtypes.random_array(rng, (70, 3, 130), dtype).transpose(order)
    for axis in [None, 0, 1, -1, (0, 2), (2, 1), ()]:
        for keepdims in (False, True):
            options = {"axis": axis, "keepdims": keepdims}
            actual, _ = both(lambda x, o=options: function(x[::-1], **o), [x], accelerator)
            exact = np.asarray(function(x[::-1].astype(np.float64), **options))
            assert_matches(actual, exact, magnitude=(x.size / exact.size) ** 0.5)


def test_a_long_sum_in_float32_is_as_accurate_as_a_pairwise_one(accelerator):
    total = np.broadcast_to(to_device(np.float32(0.1), accelerator), (3000, 3001)).sum()
    assert_matches(total.numpy(), np.array(float(np.float32(0.1)) * 3000 * 3001))


@pytest.mark.parametrize("function", [np.max, np.min])
def test_an_extreme_is_nan_if_any_item_is_and_has_no_empty_form(function, accelerator):
    x = np.ones((2, 500), np.float32)
    x[0, 317] = np.nan
    assert_array_equal(*both(lambda x: function(x, 1), [x], accelerator))
    with pytest.raises(ValueError, match="zero-size"):
        function(to_device(x[:0], accelerator), 0)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_sum_of_nothing_is_zero(axis, accelerator):
    assert_array_equal(*both(lambda x: x.sum(axis), [np.ones((0, 3), np.float32)], accelerator))


@pytest.mark.parametrize(
    "shapes",
    [[(3, 4), (4, 5)], [(2, 1, 3, 4), (5, 4, 2)], [(4,), (2, 4, 3)], [(2, 3), (3,)], [(900,)] * 2],
    ids=str,
)
def test_matmul(shapes, accelerator, rng):
    a, b = (dtypes.random_array(rng, shape, "float32") for shape in shapes)
    actual, _ = both(np.matmul, [a, b], accelerator)
    assert_matches(actual, np.asarray(a.astype(float) @ b), magnitude=a.shape[-1] ** 0.5)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("arctan", np.arctan),
        ("floor_divide", lambda x: x // 2),
        ("add.reduce", np.add.reduce),
        ("numpy.sort", np.sort),
        ("numpy.linalg.norm", np.linalg.norm),
        ("cumsum", lambda x: x.cumsum()),
        ("where", lambda x: np.exp(x, where=x > 0)),
        ("bitwise_and", lambda x: x.astype(np.int32) & 1),
        ("complex64", lambda x: x * 1j),
        ("out has int32", lambda x: np.add(x, x, out=x.astype(np.int32))),
    ],
)
def test_anything_else_is_a_type_error_that_names_it(name, call, accelerator):
    with pytest.raises(TypeError, match=name):
        call(to_device(np.ones(3, np.float32), accelerator))


@pytest.mark.parametrize(
    "call", [lambda x: x + x[:2], lambda x: x @ x[:2], lambda x: np.add(x, 1, out=x[:1])]
)
def test_shapes_that_do_not_fit_are_a_value_error(call, accelerator):
    with pytest.raises(ValueError, match=r"broadcast|shape"):
        call(to_device(np.ones(3, np.float32), accelerator))
