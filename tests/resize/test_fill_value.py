"""What the constant boundary reads outside the array."""

import numpy as np
import pytest
from support import dtypes, reference
from support.checks import assert_matches, assert_same_bits

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("uint8", 200), ("uint8", 1000), ("uint8", -90.5), ("int16", -300), ("complex64", 1 - 2j)],
)
@pytest.mark.parametrize("shape", [(9, 12), (9, 12, 3)])
def test_a_filter_blends_the_fill_before_anything_is_rounded(dtype, fill, shape, rng):
    x = dtypes.random_array(rng, shape, dtype)
    options = {"size": (20, 7), "axes": (0, 1), "mode": "cubic", "box": [(-3, 11), (-1.5, 14)]}
    options |= {"boundary": "constant", "fill": fill}
    assert_matches(pyinterp.resize(x, **options), reference.resize(x, **options))


@pytest.mark.parametrize(
    ("dtype", "fill", "stored"),
    [
        ("uint8", 7.6, 8),
        ("uint8", 300, 255),
        ("uint8", -4, 0),
        ("int16", -7.6, -8),
        ("int64", np.inf, 2**63 - 1),
        ("int64", 2**62 + 1, 2**62 + 1),
        ("uint64", 2**64 - 2, 2**64 - 2),
        ("bool", 1, True),
        ("float16", 0.1, 0.1),
        ("complex128", 1 - 2j, 1 - 2j),
    ],
)
def test_nearest_stores_the_fill_rounded_and_saturated(dtype, fill, stored):
    x = np.zeros(2, dtype)
    y = pyinterp.resize(x, 4, mode="nearest", boundary="constant", fill=fill, box=[(-1, 3)])
    assert_same_bits(y, np.array([stored, 0, 0, stored], dtype))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64"])
@pytest.mark.parametrize("fill", [1e25, -1e25, 1e300, np.inf, -np.inf])
def test_a_huge_fill_saturates_the_integers_that_weigh_it(dtype, fill):
    low, high = dtypes.limits(dtype)
    y = pyinterp.resize(np.full(3, 7, dtype), 6, boundary="constant", fill=fill)
    edge = high if fill > 0 else low
    assert y.tolist() == [edge, 7, 7, 7, 7, edge]


def test_a_nan_fill_is_refused_for_an_integer_result():
    with pytest.raises(ValueError, match="fill=nan"):
        pyinterp.resize(np.zeros(2, np.int32), 4, boundary="constant", fill=np.nan)


@pytest.mark.parametrize("fill", [np.nan, np.inf])
def test_a_non_finite_fill_reaches_only_outputs_that_weigh_it(fill, rng):
    x = dtypes.random_array(rng, (6, 11), "float32")
    y = pyinterp.resize(x, (18, 33), boundary="constant", fill=fill)
    inside = reference.resize(x, (18, 33))[1:-1, 1:-1]
    assert_matches(y[1:-1, 1:-1], inside)
    np.testing.assert_array_equal(y[[0, -1]], fill)
    np.testing.assert_array_equal(y[:, [0, -1]], fill)


@pytest.mark.parametrize("boundary", ["renormalize", "edge", "reflect", "symmetric", "wrap"])
def test_other_boundaries_ignore_the_fill(boundary, rng):
    x = rng.random((5, 6))
    y = pyinterp.resize(x, (9, 4), boundary=boundary, fill=np.nan)
    assert_same_bits(y, pyinterp.resize(x, (9, 4), boundary=boundary))


@pytest.mark.cpu_only
@pytest.mark.parametrize("dtype", ["float32", ">f4", "float64"])
def test_an_output_that_is_wholly_outside_is_exactly_the_fill(dtype, rng):
    x = rng.random((9, 12)).astype(dtype)
    box = [(-9, 9), (-12, 12)]
    y = pyinterp.resize(x, (31, 43), mode="cubic", box=box, boundary="constant", fill=-9999)
    assert (y[:11] == -9999).all()
    assert (y[:, :17] == -9999).all()
