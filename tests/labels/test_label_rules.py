"""Ties, fill values, dtypes and NaN, in every way that a vote is held."""

import numpy as np
import pytest
from support import devices, dtypes, layouts
from support.checks import assert_same_bits
from support.label_reference import assert_resized, assert_sampled, random_mask

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device", "isa")

# The shape, the axes and their new sizes. Each takes a kernel of its own.
GEOMETRIES = [
    ((9, 21), (0, 1), (18, 42)),
    ((16, 40), (0, 1), (8, 20)),
    ((5, 40), (0,), (10,)),
    ((8, 8, 33), (0, 1), (4, 4)),
]


def check_every_kernel(rng, labels, **options):
    options = {"boundary": "constant", **options}
    for shape, axes, size in GEOMETRIES:
        x = random_mask(rng, shape, labels, 3)
        boxed = {"box": [(-2, shape[axis] + 2) for axis in axes], "axes": axes, **options}
        boxed["antialias"] = True
        assert_resized(pyinterp.resize(x, size, mode="label", **boxed), x, size, **boxed)
    for shape, rank in [((9, 21), 2), ((4, 5, 33), 2), ((3, 3, 4, 4), 4)]:
        x = random_mask(rng, shape, labels, 2)
        coords = rng.integers(-3, 2 * np.array(shape[:rank]) + 1, (50, rank)) / 2
        coords[7, 0] = np.nan
        at = {"axes": tuple(range(rank)), **options}
        assert_sampled(pyinterp.sample(x, coords, mode="label", **at), x, coords, **at)


def test_a_diagonal_border_stays_smooth():
    rows, columns = np.indices((8, 8))
    y = pyinterp.resize(np.where(columns > rows, 9, 1), scale=5, mode="label")
    widths = (y[8:-8] == 1).sum(1)
    assert set(y.flat) == {1, 9}
    assert set(np.diff(widths)) == {1}


@pytest.mark.parametrize(("first", "second"), [(3, 7), (7, 3), (-1, 0), (0, -1)])
def test_a_half_ties_with_a_sixth_and_a_third(first, second):
    x = np.array([[first, first], [second, second]])
    assert pyinterp.sample(x, [[0.5, 1 / 3]], mode="label") == second
    x = np.array([[first, second], [second, first]])
    assert pyinterp.sample(x, [[0.5, 1 / 3]], mode="label") == second
    # The middle output has the weights 1, 2, 3, 2, 1 along the rows, and halves across them.
    x = np.array([[first] * 9, [second] * 9])
    assert (pyinterp.resize(x, (1, 3), mode="label", antialias=True) == second).all()
    x = np.where(np.indices((2, 9)).sum(0) % 2, first, second)
    assert pyinterp.resize(x, (1, 3), mode="label", antialias=True).tolist() == [
        x[1, 1::3].tolist()
    ]


def test_a_small_lead_is_no_tie():
    assert pyinterp.sample([3, 7], [[0.50001], [0.49999]], mode="label").tolist() == [7, 3]


def test_the_largest_sum_beats_the_nearest_sample():
    assert pyinterp.sample([[1, 2], [2, 2]], [[0.4, 0.4]], mode="label") == 2


def test_items_are_copied_bit_for_bit(rng):
    for dtype in [*dtypes.INTEGERS, *dtypes.FLOATS]:
        x = dtypes.random_bits(rng, (6, 40), dtype)
        x[-1, -2:] = 0.0, -0.0
        y = pyinterp.resize(x, (11, 79), mode="label", align="corners")
        assert_same_bits(y[::2, ::2], x)
        coords = np.moveaxis(np.indices(x.shape), 0, -1)
        assert_same_bits(pyinterp.sample(x, coords, mode="label"), x)


def test_every_bit_of_a_long_label_counts(rng):
    base = 0x7123456789ABCDEF
    check_every_kernel(rng, np.array([base, base ^ 1, base ^ 1 << 31, base ^ 1 << 32]), fill=base)


def test_both_zeros_are_one_label(rng):
    check_every_kernel(rng, np.array([0.0, -0.0, -1.0, 1.0]))


def test_every_true_byte_is_one_label(rng):
    x = random_mask(rng, (12, 40), np.array([0, 1, 2, 255], np.uint8), 1)
    for size in [(20, 70), (5, 17), (7, 40)]:
        y = pyinterp.resize(x.view(bool), size, mode="label", antialias=True)
        assert_resized(y.view(np.uint8) > 0, x > 0, size)


@pytest.mark.parametrize(
    ("source", "target", "fill"),
    [
        ("uint8", "int16", -1),
        ("uint8", "int16", 300),
        ("uint8", "int32", 255),
        ("int32", "uint8", 2),
        ("int16", "float32", 1.5),
        ("int16", "float64", np.nan),
        ("float32", "float64", 1 + 2**-40),
        ("float64", "int8", 0),
        ("bool", "uint8", 255),
        (np.int64, "uint8", 1),
        (np.int64, np.uint64, 2**64 - 1),
        ("float32", np.int64, 2**62 + 1),
    ],
)
def test_the_winner_is_converted_and_the_fill_is_a_label_of_the_result(rng, source, target, fill):
    labels = np.array([0, 1, 2, 255 if source == "uint8" else 100]).astype(source)
    check_every_kernel(rng, labels, dtype=target, fill=fill)


def test_winners_are_rounded_and_saturated_as_by_nearest():
    for x in [[-np.inf, -3e9, -1.5, 0.5, 2.5, 300.0, 2e19], [-(2**63), -129, -1, 0, 70000, 2**62]]:
        for dtype in ["bool", "int8", "uint16", "int32", "float16", "float32"]:
            y = pyinterp.resize(x, 2 * len(x), mode="label", dtype=dtype)
            assert_same_bits(y, pyinterp.resize(np.float64(x), len(y), mode="nearest", dtype=dtype))


def test_labels_that_convert_alike_still_vote_apart():
    x = np.array([[1, 1], [300, 400]], np.int32)
    assert pyinterp.sample(x, [[0.6, 0.5]], mode="label", dtype="uint8") == 1
    assert pyinterp.sample(x, [[0.9, 0.5]], mode="label", dtype="uint8") == 255


@pytest.mark.parametrize("nan", ["propagate", "omit"])
@pytest.mark.parametrize(("dtype", "fill"), [("float16", 1), ("float32", np.nan), ("float64", 0)])
def test_nan_wins_or_has_no_vote(rng, dtype, fill, nan):
    check_every_kernel(rng, np.array([np.nan, 0, 1, 2, 2, -3], dtype), fill=fill, nan=nan)


def test_half_of_the_weight_is_enough_under_omit():
    y = pyinterp.sample([np.nan, 4], [[0.49], [0.5], [1]], mode="label", nan="omit")
    np.testing.assert_array_equal(y, [np.nan, 4, 4])


def test_out_may_have_any_layout(rng):
    x = random_mask(rng, (10, 50), np.arange(4, dtype=np.int16), 4)
    coords = rng.uniform(-1, 10, (20, 70, 2))
    for layout in layouts.WRITABLE:
        if devices.Visit.device != "cpu" and devices.is_for_the_host(layout):
            continue
        for dtype in ("int16", "float32"):
            out = layout(np.zeros((20, 70), dtype))
            pyinterp.resize(x, out.shape, mode="label", out=out)
            np.testing.assert_array_equal(out, pyinterp.resize(x, out.shape, mode="label"))
            pyinterp.sample(x, coords, mode="label", out=out)
            np.testing.assert_array_equal(out, pyinterp.sample(x, coords, mode="label"))


@pytest.mark.cpu_only
@pytest.mark.parametrize("nan", ["propagate", "omit"])
def test_masked_labels_count_as_nan(rng, nan):
    x = np.ma.masked_equal(random_mask(rng, (12, 20), np.array([0, 1, 2, 2**31 - 1]), 3), 1)
    y = pyinterp.resize(x, (17, 9), mode="label", antialias=True, nan=nan)
    assert y.dtype == x.dtype
    assert_resized(y.astype(float).filled(np.nan), x.astype(float).filled(np.nan), (17, 9), nan=nan)


@pytest.mark.parametrize(("dtype", "mode"), [("uint8", "label"), ("bool", "linear")])
def test_by_default_a_vote_is_not_widened(dtype, mode, rng):
    x = (rng.random((40, 40)) < 0.3).astype(dtype)
    y = pyinterp.resize(x, (13, 20), mode=mode)
    np.testing.assert_array_equal(y, pyinterp.resize(x, (13, 20), mode=mode, antialias=False))
    shares = pyinterp.resize(x, (13, 20), dtype=float)
    np.testing.assert_allclose(shares, pyinterp.resize(x * 1.0, (13, 20)), atol=1e-14)
