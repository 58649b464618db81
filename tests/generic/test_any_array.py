"""How an array is stored never changes the values."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from support import dtypes, layouts
from support.checks import assert_matches, assert_same_bits
from support.operations import CASES, FIRST_CASES, for_each

pytestmark = pytest.mark.usefixtures("on_every_device")
for_each_layout = pytest.mark.parametrize("layout", layouts.ALL)


@for_each(CASES)
@for_each_layout
def test_any_layout_gives_the_same_values_and_is_not_written(case, layout, isa, rng):
    for dtype in case.supported(["uint8", "int64", "float16", "float32", "complex128"]):
        arrays = case.arrays(rng, dtype)
        stored = [layout(array) for array in arrays]
        before = [layouts.owner(array).tobytes() for array in stored]
        y = case.call(*stored)
        assert y.dtype == stored[0].dtype
        assert_matches(y, case.reference(*arrays))
        assert [layouts.owner(array).tobytes() for array in stored] == before


@for_each(CASES, ["float32"])
@for_each_layout
def test_any_layout_gives_the_same_gradients(case, dtype, layout, rng):
    arrays = case.arrays(rng, dtype)
    y, wide_pullback = case.vjp([array.astype(np.float64) for array in arrays])
    dy = dtypes.random_array(rng, y.shape, dtype)
    stored_dy = layout(dy)
    _, pullback = case.vjp([layout(array) for array in arrays])
    exact = wide_pullback(dy.astype(np.float64))
    for actual, expected in zip(pullback(stored_dy), exact, strict=True):
        assert_matches(actual, expected, computed_in=dtype)
    np.testing.assert_array_equal(stored_dy, dy)


@for_each(CASES, ["uint8", "float32"])
def test_data_broadcast_along_any_axis_gives_the_values_of_a_copy(case, dtype, isa, rng):
    x, *rest = case.arrays(rng, dtype)
    for axis in [*range(x.ndim), None]:
        view = np.broadcast_to(x.flat[0] if axis is None else x.take([0], axis), x.shape)
        assert_matches(case.call(view, *rest), case.reference(view.copy(), *rest))


@for_each(CASES, ["uint8", "float32"])
def test_data_whose_rows_overlap_gives_the_values_of_a_copy(case, dtype, isa, rng):
    x, *rest = case.arrays(rng, dtype)
    windows = as_strided(x, strides=[x.itemsize] * x.ndim, writeable=False)
    assert_matches(case.call(windows, *rest), case.reference(windows.copy(), *rest))


@for_each([case for case in CASES if case.operation.keeps_axes], ["uint8", "float32"])
def test_the_output_is_dense_and_keeps_the_memory_order_of_the_data(case, dtype, rng):
    x, *rest = case.arrays(rng, dtype)
    exact = case.reference(x, *rest)
    # An axis of length 1 has no place in the order.
    axes = [axis for axis in range(x.ndim) if min(x.shape[axis], exact.shape[axis]) > 1]
    orders = list(itertools.permutations(range(x.ndim)))
    for order in rng.permutation(orders)[:24]:
        dense = layouts.stored_in_order(x, order)
        y = case.call(dense, *rest)
        assert layouts.memory_order(y, axes) == layouts.memory_order(dense, axes)
        assert y.transpose(layouts.memory_order(y, range(y.ndim))).flags.c_contiguous
        assert_matches(y, exact)


@for_each(FIRST_CASES)
@pytest.mark.parametrize("convert", [np.ndarray.tolist, memoryview])
@pytest.mark.cpu_only
def test_lists_and_buffers_count_as_arrays(case, convert, rng):
    arrays = case.arrays(rng)
    assert_same_bits(case.call(*map(convert, arrays)), case.call(*arrays))


@for_each(FIRST_CASES)
@pytest.mark.cpu_only
def test_a_masked_array_is_refused_unless_its_mask_is_followed(case, rng):
    arrays = case.arrays(rng)
    for index, array in enumerate(arrays):
        function, masked = case.function_of([index], arrays), np.ma.masked_less(array, array.mean())
        if index == 0 and case.operation.follows_masks:
            # Its outside is missing too, unless the call has a fill.
            is_missing = function(np.ma.MaskedArray(array, False)).mask
            np.testing.assert_array_equal(
                function(masked).mask, np.isnan(function(masked.filled(np.nan))) | is_missing
            )
        else:
            with pytest.raises(TypeError, match=r"(?i)mask"):
                function(masked)


@for_each(FIRST_CASES)
@pytest.mark.parametrize("dtype", [object, "U3", "S3", "M8[s]", "m8[s]", "f4,f4", "g", "G"])
@pytest.mark.cpu_only
def test_an_unsupported_dtype_is_refused(case, dtype, rng):
    if dtype in ("g", "G") and np.dtype("g").itemsize == 8:
        pytest.skip("long double is double here")
    x, *rest = case.arrays(rng)
    with pytest.raises(TypeError, match="dtype"):
        case.call(np.zeros(x.shape, dtype), *rest)
