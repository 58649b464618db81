"""The forms that `input` and `output` may take."""

import warnings

import numpy as np
import pytest
import scipy
from scipy import ndimage as scipy_ndimage
from support import layouts
from support.checks import assert_close, assert_matches, assert_same_bits

from pyinterp import ndimage

pytestmark = pytest.mark.usefixtures("on_every_device")

SHAPE = (6, 7)
# Each keeps the shape.
CALLS = {
    "zoom": ("zoom", [1.05]),
    "copy": ("zoom", [1]),
    "shift": ("shift", [(0.3, -1.6)]),
    "rotate": ("rotate", [20, (0, 1), False]),
    "reversal": ("affine_transform", [[-0.75, 1.25], [4.5, 0.25]]),
    "affine": ("affine_transform", [[[0.9, 0.2], [-0.1, 1.1]], 0.35]),
    "coordinates": ("map_coordinates", [np.random.default_rng(1).uniform(-1, 7, (2, *SHAPE))]),
    "filter": ("spline_filter", []),
    "filter1d": ("spline_filter1d", []),
}


@pytest.fixture(params=CALLS)
def call(request):
    name, arguments = CALLS[request.param]
    return lambda x, module=ndimage, **options: getattr(module, name)(x, *arguments, **options)


@pytest.fixture
def x(rng):
    return rng.standard_normal(SHAPE)


@pytest.mark.parametrize("output", [None, np.float32, np.dtype("float32"), "f", float])
def test_output_may_be_a_dtype(call, x, output):
    y, expected = call(x, output=output), call(x, scipy_ndimage, output=output)
    assert y.dtype == expected.dtype
    assert_matches(y, call(x, scipy_ndimage), slack=4)


@pytest.mark.parametrize("layout", [layouts.strided, layouts.reversed_all, layouts.byte_swapped])
def test_input_and_output_may_have_any_layout(call, x, layout):
    out = layout(np.full(SHAPE, np.nan))
    assert call(layout(x), output=out) is out
    np.testing.assert_allclose(out, call(x, scipy_ndimage), atol=1e-12)


@pytest.mark.parametrize(
    "view", [lambda a: a[:-1], lambda a: a[1:], lambda a: a[:0:-1]], ids=["same", "next", "flipped"]
)
def test_output_may_overlap_the_input(call, rng, view):
    memory = rng.standard_normal((SHAPE[0] + 1, SHAPE[1]))
    expected = call(memory[:-1], scipy_ndimage)
    np.testing.assert_allclose(call(memory[:-1], output=view(memory)), expected, atol=1e-12)


def test_output_may_overlap_the_coordinates(rng, x):
    points = rng.uniform(0, 5, (2, 3000))
    expected = scipy_ndimage.map_coordinates(x, points)
    y = ndimage.map_coordinates(x, points, points[0, ::-1])
    np.testing.assert_allclose(y, expected, atol=1e-12)


def test_output_may_hold_the_matrix(x):
    matrix = np.array([[0.9, 0.2], [0.1, 1.1]])
    expected = scipy_ndimage.affine_transform(x, matrix, 1, (2, 2))
    np.testing.assert_allclose(ndimage.affine_transform(x, matrix, 1, output=matrix), expected)


@pytest.mark.parametrize(("shape", "output_shape"), [((4, 5, 6), (7, 3)), ((9,), (2, 3, 4))])
def test_an_output_array_may_have_another_rank(rng, shape, output_shape):
    x, out = rng.random(shape), np.empty(output_shape)
    matrix = rng.random((x.ndim, out.ndim))
    assert ndimage.affine_transform(x, matrix, output=out) is out
    np.testing.assert_allclose(out, scipy_ndimage.affine_transform(x, matrix, 0, out.shape))


@pytest.mark.parametrize("name", ["zoom", "shift", "rotate", "reversal", "affine", "filter"])
@pytest.mark.parametrize("order", "CF")
def test_the_result_is_in_c_order(x, name, order):
    function, arguments = CALLS[name]
    assert getattr(ndimage, function)(x.copy(order), *arguments).flags.c_contiguous


@pytest.mark.cpu_only
def test_the_default_dtype_is_in_native_byte_order(call, x):
    assert call(layouts.byte_swapped(x), output=None).dtype == np.float64


@pytest.mark.cpu_only
def test_a_real_dtype_is_promoted_for_complex_input_with_a_warning(call, x):
    z = x + 1j * x[::-1]
    with pytest.warns(UserWarning, match="promoting specified output dtype") as caught:
        y = call(z, output=np.float32)
    assert [warning.filename for warning in caught] == [__file__]
    assert y.dtype == np.complex64
    np.testing.assert_allclose(y, call(z, scipy_ndimage, output=complex), atol=1e-5)


@pytest.mark.cpu_only
def test_real_input_may_have_a_complex_output(call, x):
    assert_close(call(x, output=complex), call(x) + 0j, atol=1e-12)


def test_halves_work(call, x):
    half = x.astype(np.float16)
    y = call(half, output=None)
    assert y.dtype == np.float16
    assert_matches(y, call(half.astype(float), scipy_ndimage), slack=4)


def test_bool_input_counts_as_zeros_and_ones(call, x):
    expected = call(x > 0, scipy_ndimage, output=float)
    np.testing.assert_allclose(call(x > 0, output=float), expected, atol=1e-12)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
def test_halves_round_away_from_zero(dtype):
    x = np.array([0, 1, 2, 3, 4] if dtype == "uint8" else [-3, -2, -1, 0, 1, 2, 3], dtype)
    expected = [1, 2, 3, 4] if dtype == "uint8" else [-3, -2, -1, 1, 2, 3]
    assert ndimage.shift(x, -0.5, order=1)[:-1].tolist() == expected
    assert ndimage.map_coordinates(x, [np.arange(len(x) - 1) + 0.5], order=1).tolist() == expected


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int64"])
@pytest.mark.parametrize("quarters", [-1, 0, 1, 2, 7, 4 * 10**12 + 1])
def test_quarter_turns_copy_samples(rng, dtype, quarters):
    x = rng.integers(2**62, size=(4, 3, 5)).astype(dtype)
    assert_same_bits(ndimage.rotate(x, 90 * quarters, (2, 0)), np.rot90(x, quarters, (0, 2)))


@pytest.mark.parametrize("far", [1e18, -1e300])
def test_a_huge_shift_is_outside(x, far):
    np.testing.assert_array_equal(ndimage.shift(x, (far, 0), cval=3), np.full(SHAPE, 3))


def test_a_huge_step_wraps(x):
    y = ndimage.affine_transform(x, [6e9 + 1, 1], mode="grid-wrap")
    np.testing.assert_allclose(y, x, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "shape", "arguments"),
    [
        ("zoom", (0, 3), [2]),
        ("zoom", (2, 3), [(0.1, 1)]),
        ("shift", (3, 0), [1.5]),
        ("rotate", (3, 4, 0), [30]),
        ("rotate", (0, 3), [30]),
        ("affine_transform", (3, 4), [np.ones((2, 2)), 0, (0, 5)]),
        ("affine_transform", (0, 4), [[1, 2], 0, (2, 2)]),
        ("map_coordinates", (3, 4), [np.zeros((2, 0))]),
        ("map_coordinates", (0,), [[[0.0, 1.0]]]),
        ("spline_filter", (0, 3), []),
        ("spline_filter", (), []),
        ("spline_filter1d", (3, 0), []),
        ("spline_filter1d", (), [1]),
    ],
)
def test_empty_and_0d_arrays_give_scipys_results(name, shape, arguments):
    x, options = np.full(shape, 2, np.int16), {} if "filter" in name else {"cval": 4.5}
    expected = getattr(scipy_ndimage, name)(x, *arguments, **options)
    assert_same_bits(getattr(ndimage, name)(x, *arguments, **options), expected)
    out = np.zeros_like(expected)
    assert getattr(ndimage, name)(x, *arguments, **options, output=out) is out
    assert_same_bits(out, expected)


@pytest.mark.parametrize("factor", [0.3, np.float32(0.3), np.array(0.5), [0.1], np.int8(2)])
def test_zoom_rounds_lengths_as_scipy_does(factor):
    for n in (5, 15, 25, 35):
        x = np.ones(n)
        assert ndimage.zoom(x, factor).shape == scipy_ndimage.zoom(x, factor).shape


@pytest.mark.parametrize("mode", ["constant", "wrap", "grid-wrap"])
@pytest.mark.parametrize("factor", [1, 2])
def test_grid_mode_warns_where_scipy_does(x, mode, factor):
    if factor == 1 and np.lib.NumpyVersion(scipy.__version__) < "1.17.0":
        pytest.skip("the silence of a zoom by 1 is SciPy 1.17's")

    def warned(module):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            module.zoom(x, factor, mode=mode, grid_mode=True)
        return [(each.category, str(each.message)[:40]) for each in caught]

    assert warned(ndimage) == warned(scipy_ndimage)
