"""Resize's positions are exact, where the oracles' floats are not."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from support import layouts
from support.checks import assert_same_bits, assert_within
from support.onnx_nodes import by_pyinterp

from pyinterp import onnx

HALF = Fraction(1, 2)
CROP = {"coordinate_transformation_mode": "tf_crop_and_resize"}
ROUNDINGS = {
    "round_prefer_floor": lambda p: math.ceil(p - HALF),
    "round_prefer_ceil": lambda p: math.floor(p + HALF),
    "floor": math.floor,
    "ceil": math.ceil,
}
# Output i of m, from n inputs, with the scale s.
POSITIONS = {
    "half_pixel": lambda i, n, m, s: (i + HALF) / s - HALF,
    "half_pixel_symmetric": lambda i, n, m, s: n * HALF * (1 - m / (n * s)) + (i + HALF) / s - HALF,
    "pytorch_half_pixel": lambda i, n, m, s: (i + HALF) / s - HALF if m > 1 else 0,
    "align_corners": lambda i, n, m, s: Fraction(i * (n - 1), max(m - 1, 1)),
    "asymmetric": lambda i, n, m, s: i / s,
    "tf_half_pixel_for_nn": lambda i, n, m, s: (i + HALF) / s,
}
for_each_rounding = pytest.mark.parametrize("rounding", ROUNDINGS)


def indices(coordinate_mode, rounding, n, m, scale):
    positions = (POSITIONS[coordinate_mode](i, n, m, scale) for i in range(m))
    return [min(max(ROUNDINGS[rounding](p), 0), n - 1) for p in positions]


def cropped_indices(rounding, n, m, start, end):
    shares = [Fraction(i, m - 1) for i in range(m)] if m > 1 else [HALF]
    positions = [(start + share * (end - start)) * (n - 1) for share in shares]
    return [ROUNDINGS[rounding](p) if 0 <= p <= n - 1 else -1 for p in positions]


@for_each_rounding
@pytest.mark.parametrize("coordinate_mode", POSITIONS)
def test_nearest_reads_the_exact_index(coordinate_mode, rounding):
    attributes = {"coordinate_transformation_mode": coordinate_mode, "nearest_mode": rounding}
    for n, m in [*itertools.product([1, 2, 3, 6, 7, 10], repeat=2), (26, 22), (128, 160)]:
        y = onnx.resize(np.arange(n), sizes=[m], **attributes)
        assert y.tolist() == indices(coordinate_mode, rounding, n, m, Fraction(m, n)), (n, m)
    for n, text in itertools.product([10, 27], ["1/3", "0.6", "0.7", "1.1", "7/3"]):
        scale = Fraction(text)
        y = onnx.resize(np.arange(n), scales=np.float32([float(scale)]), **attributes)
        assert y.tolist() == indices(coordinate_mode, rounding, n, int(n * scale), scale), (n, text)


@for_each_rounding
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_crop_reads_the_exact_index(rounding, dtype, device, rng):
    for _ in range(25):
        n, m = rng.choice([1, 2, 3, 5, 6, 11, 21], 2).tolist()
        start, end = (Fraction(k, 10) for k in rng.integers(-3, 14, 2).tolist())
        inputs = [np.arange(n, dtype=np.int32), dtype([float(start), float(end)]), None, [m]]
        attributes = CROP | {"nearest_mode": rounding, "extrapolation_value": -1.0}
        y = by_pyinterp("Resize", inputs, attributes, device)
        assert y.tolist() == cropped_indices(rounding, n, m, start, end), (n, m, start, end)


@for_each_rounding
@pytest.mark.parametrize("fixed", [0.0, 0.5, 1.0])
def test_an_exact_end_of_a_roi_stays_exact_beside_any_other(rounding, fixed, rng):
    for other, n in zip(rng.random(10), itertools.cycle([8, 49])):
        for roi in ([fixed, other], [other, fixed]):
            y = onnx.resize(np.arange(n), roi, sizes=[38], nearest_mode=rounding, **CROP)
            assert y.tolist() == cropped_indices(rounding, n, 38, *map(Fraction, roi)), (n, roi)


@for_each_rounding
def test_ties_are_exact_on_a_long_axis(rounding):
    n, m = 3 * 10**6 + 2, 2 * 10**3 + 1
    y = onnx.resize(np.arange(n, dtype=np.int32), sizes=[m], nearest_mode=rounding)
    assert y.tolist() == indices("half_pixel", rounding, n, m, Fraction(m, n))


@pytest.mark.parametrize(("n", "m"), [(10, 7), (49, 1), (1921, 641), (4097, 12000)])
def test_a_scale_that_was_a_ratio_of_sizes_gives_that_size(n, m, rng):
    x = rng.random(n)
    y = onnx.resize(x, scales=np.float32([m / n]), mode="linear")
    assert_same_bits(y, onnx.resize(x, sizes=[m], mode="linear"))


def test_positions_follow_the_scale_even_where_the_size_stays():
    y = onnx.resize([0.0, 13, 26], scales=[1.3], mode="linear")
    assert_within(y, np.array([0, 8.5, 18.5]), 1e-14)


def test_a_symmetric_resize_keeps_the_middle_sample():
    mode = {"mode": "linear", "coordinate_transformation_mode": "half_pixel_symmetric"}
    y = onnx.resize(np.arange(7.0), scales=[0.75], **mode)
    assert_within(y, np.array([1, 5, 9, 13, 17]) / 3, 1e-14)


def test_the_scale_widens_the_filter_where_the_step_is_one():
    x = np.array([0.0, 0, 0, 4, 0, 0, 0, 0])
    y = onnx.resize(x, [1 / 7, 4 / 7], sizes=[4], mode="linear", antialias=1, **CROP)
    assert y.tolist() == [0, 1, 2, 1]


@pytest.mark.parametrize("ignored", ["antialias", "exclude_outside"])
def test_nearest_ignores_the_settings_of_filters(ignored):
    y = onnx.resize([[1, 2]] * 2, scales=[0.5, 2], nearest_mode="floor", **{ignored: 1})
    assert y.tolist() == [[1, 1, 1, 2]]


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_a_roi_on_the_samples_copies_them(mode, device, rng):
    x = rng.standard_normal((11, 4), np.float32)
    x[3] = np.nan
    inputs = [x, np.float32([0.7, 1, 0.2, 0]), None, [6, 4]]
    y = by_pyinterp("Resize", inputs, CROP | {"mode": mode}, device)
    assert_same_bits(y, x[7:1:-1, ::-1])


@pytest.mark.parametrize(
    ("dtype", "value", "stored"),
    [
        ("float32", np.nan, np.nan),
        ("float16", 1e9, np.inf),
        ("uint8", 2.75, 3),
        ("uint8", -5.0, 0),
        ("int16", np.inf, 32767),
        ("bool", 1.0, True),
    ],
)
def test_the_extrapolation_value_is_stored_like_any_result(dtype, value, stored, device):
    inputs = [np.zeros((2, 2), dtype), [0, -1, 1, 2], None, [2, 4]]
    attributes = CROP | {"mode": "linear", "extrapolation_value": value}
    y = by_pyinterp("Resize", inputs, attributes, device)
    np.testing.assert_array_equal(y, np.array([[stored, 0, 0, stored]] * 2, dtype), strict=True)


def test_an_extrapolation_value_of_zero_keeps_its_sign():
    for zero in (0.0, -0.0):
        y = onnx.resize([1.0, 2.0], [-1, 1], sizes=[3], extrapolation_value=zero, **CROP)
        assert_same_bits(y, np.array([zero, 1, 2]))


@pytest.mark.parametrize(
    ("roi", "expected"), [([2, 3], [9, 9, 9]), ([-1e300, 1e300], [9, 1, 9]), ([1, 3e38], [2, 9, 9])]
)
def test_a_distant_roi_is_simply_outside(roi, expected):
    y = onnx.resize([1.0, 2.0], roi, sizes=[3], extrapolation_value=9, **CROP)
    assert y.tolist() == expected


@pytest.mark.parametrize("layout", layouts.ALL)
def test_a_crop_keeps_the_values_and_the_memory_order_of_any_array(layout, rng):
    x = rng.standard_normal((2, 3, 5, 6))
    options = CROP | {
        "roi": [1.2, -0.3, 0.1, 0.9],
        "sizes": [7, 9],
        "axes": [2, 3],
        "mode": "cubic",
    }
    view = layout(x)
    y = onnx.resize(view, **options)
    assert_within(y, onnx.resize(x, **options), 1e-14)
    assert layouts.memory_order(y, range(4)) == layouts.memory_order(view, range(4))


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((0, 3), {"scales": [1, 2]}, (0, 6)),
        ((0, 3), {"sizes": [0, 5]}, (0, 5)),
        ((0, 3), {"sizes": [5], "axes": [1]}, (0, 5)),
        ((0, 3), {"sizes": [0, 6], "keep_aspect_ratio_policy": "not_larger"}, (0, 6)),
        ((4, 3), {"scales": [0.2, 2]}, (0, 6)),
        ((9, 1), {"sizes": [1, 1], "keep_aspect_ratio_policy": "not_larger"}, (1, 0)),
    ],
)
def test_a_result_may_be_empty(shape, options, expected):
    assert onnx.resize(np.ones(shape), mode="linear", **options).shape == expected
