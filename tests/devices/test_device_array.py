"""Moving arrays, and the views and conversions of a DeviceArray."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import dtypes, layouts
from support.checks import assert_same_bits

import pyinterp
from pyinterp import DeviceArray, to_device
from pyinterp._device import registry

REALS = [name for name in dtypes.ALL if name not in dtypes.COMPLEXES]
CUBE = np.arange(120, dtype=np.float32).reshape(4, 5, 6)


@pytest.mark.parametrize("dtype", REALS)
def test_a_round_trip_and_a_strided_copy_keep_every_bit(dtype, accelerator, rng):
    x = dtypes.random_bits(rng, (7, 9), dtype)
    there = to_device(x, accelerator)
    assert (type(there), there.device) == (DeviceArray, accelerator)
    assert (there.shape, there.dtype, there.nbytes) == (x.shape, x.dtype, x.nbytes)
    assert_same_bits(there.numpy(), x)
    assert_same_bits(to_device(there[::-2, 1:], "cpu"), x[::-2, 1:])


@pytest.mark.parametrize("layout", layouts.ALL)
def test_any_layout_moves_with_its_values_and_memory_order(layout, accelerator):
    x = layout(CUBE)
    there = to_device(x, accelerator)
    for moved in (there, there.numpy(), there + 1, there.astype(np.float16), copy.copy(there)):
        assert layouts.memory_order(moved, range(3)) == layouts.memory_order(x, range(3))
    assert_same_bits(there.numpy(), CUBE)


def test_moving_to_where_an_array_is_copies_nothing(accelerator):
    there = to_device(CUBE, accelerator)
    assert to_device(there, accelerator) is there
    assert to_device(CUBE, "cpu") is CUBE


def test_a_backends_name_means_its_first_device(accelerator):
    backend = accelerator.partition(":")[0]
    assert to_device(CUBE, backend).device == f"{backend}:0"


def test_an_array_moves_between_devices():
    if len(pyinterp.devices()) < 3:
        pytest.skip("there are not two SYCL or CUDA devices")
    _, first, second, *_ = pyinterp.devices()
    moved = to_device(to_device(CUBE, first), second)
    assert moved.device == second
    assert_same_bits(moved.numpy(), CUBE)


VIEWS = {
    "integer": lambda a: a[-1],
    "item": lambda a: a[1, 2, np.int64(3)],
    "slices": lambda a: a[1:, ::-2, 5:0:-3],
    "new axes": lambda a: a[None, ..., None, 2],
    "empty": lambda a: a[3:1],
    "transpose": lambda a: a.transpose(2, 0, -2).T,
    "moveaxis": lambda a: np.moveaxis(a, (0, 1), (-1, 0)).swapaxes(0, 1),
    "flip": lambda a: np.flip(a, (0, -1)),
    "reshape": lambda a: a.reshape(2, -1, 3),
    "reshape a slice": lambda a: a[:, :, ::2].reshape(2, 2, 1, 15),
    "reshape in Fortran order": lambda a: a.T.reshape(30, 4, order="F"),
    "squeeze": lambda a: np.expand_dims(a[:1], (0, 3)).squeeze(1),
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_has_numpys_values_and_shares_memory(name, accelerator):
    there, here = to_device(CUBE, accelerator), CUBE.copy()
    view = VIEWS[name](there)
    assert_array_equal(view.numpy(), VIEWS[name](CUBE), strict=True)
    view[...] = -1
    here[np.isin(CUBE, VIEWS[name](CUBE))] = -1
    assert_array_equal(there.numpy(), here)


def test_reshaping_copies_exactly_where_numpy_does(accelerator, rng):
    there = to_device(CUBE, accelerator)
    for _ in range(300):
        key = tuple(slice(rng.integers(2), None, rng.choice([1, 1, 2, -1])) for _ in range(3))
        order = rng.permutation(3) if rng.random() < 0.3 else range(3)
        here, shape = CUBE[key].transpose(order), []
        for _ in range(rng.integers(4)):
            left = here.size // int(np.prod(shape))
            shape.append(rng.choice([n for n in range(1, left + 1) if left % n == 0]))
        expected = here.reshape(*shape, -1)
        actual = there[key].transpose(order).reshape(*shape, -1)
        assert_array_equal(actual.numpy(), expected, strict=True)
        assert np.may_share_memory(actual, there) == np.shares_memory(expected, CUBE)


@pytest.mark.parametrize("key", [4, (0, 0, -7), (0, 0, 0, 0), (..., ...)], ids=str)
def test_a_bad_index_is_an_index_error(key, accelerator):
    with pytest.raises(IndexError):
        to_device(CUBE, accelerator)[key]


@pytest.mark.parametrize(
    "key", [[0, 1], np.array([0]), CUBE > 0, True], ids=lambda k: type(k).__name__
)
def test_advanced_indexing_is_refused(key, accelerator):
    with pytest.raises(TypeError, match="indexing with"):
        to_device(CUBE, accelerator)[key]


def test_assigning_from_an_overlapping_view_reads_the_old_values(accelerator):
    there, here = to_device(np.arange(5000.0), accelerator), np.arange(5000.0)
    for x in (there, here):
        x[1:] = x[:-1]
        x += x[::-1]
        x *= x
    assert_array_equal(there.numpy(), here)


def test_a_broadcast_view_is_read_only(accelerator):
    view = np.broadcast_to(to_device(CUBE, accelerator)[0], (2, 5, 6))
    assert not view[0].flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        view[0] += 1


@pytest.mark.parametrize("convert", [np.asarray, np.array, lambda x: np.array([x, x])])
def test_no_conversion_to_numpy_is_silent(convert, accelerator):
    with pytest.raises(TypeError, match=r"numpy\(\)"):
        convert(to_device(CUBE, accelerator))


def test_pickling_is_refused(accelerator):
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(to_device(CUBE, accelerator))


def test_one_item_converts_to_pythons_numbers(accelerator):
    there = to_device(CUBE, accelerator)
    one = there[0, 0, 2]
    assert (float(one), int(one), bool(one), f"{one:.1f}", there.item(7)) == (2, 2, True, "2.0", 7)
    assert repr(there[0, 0, :2]) == f"DeviceArray([0., 1.], dtype=float32, device='{accelerator}')"
    with pytest.raises(ValueError, match="not one number"):
        bool(there)


def test_memory_is_held_by_views_then_pooled_and_released(accelerator):
    device = registry.open_device(accelerator)
    pyinterp.release_memory(accelerator)
    before, _ = device.memory_use()
    view = to_device(np.ones(2**20, np.uint8), accelerator)[:1]
    assert device.memory_use() == (before + 2**20, 0)
    del view
    assert device.memory_use() == (before, 2**20)
    pyinterp.release_memory(accelerator)
    assert device.memory_use() == (before, 0)
