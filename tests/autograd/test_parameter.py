"""Every tape watches a Parameter, and none is misled when its values are replaced."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_numpy_rules import TABLE, make_case

import pyinterp
from pyinterp.autograd import Parameter, Tape, Tensor, grad, jvp, value_and_grad, vjp


@pytest.fixture
def w():
    return Parameter([2.0, 3.0])


@pytest.mark.parametrize("name", TABLE)
def test_every_rule_gives_arrays_outside_a_tape_and_gradients_inside(name):
    f, arrays = make_case(name)
    parameters = [Parameter(array) for array in arrays]
    expected, pullback = vjp(f, *arrays)
    plain = f(*parameters)
    assert not isinstance(plain, Tensor)
    assert_array_equal(plain, expected)
    with Tape() as tape:
        y = f(*parameters)
    dy = np.ones_like(expected)
    np.testing.assert_equal(tape.gradient(y, parameters, dy), pullback(dy))


@pytest.mark.parametrize(
    "operation",
    [
        lambda p: pyinterp.resize(p, (4, 5)),
        lambda p: pyinterp.warp(np.arange(16.0).reshape(4, 4), p),
        lambda p: pyinterp.sample(p, p.T),
        lambda p: pyinterp.affine_grid(p[None], (1, 1, 3, 3)),
    ],
    ids=["resize", "warp", "sample", "affine_grid"],
)
def test_resampling_takes_a_parameter(operation, rng):
    values = rng.random((2, 3))
    parameter = Parameter(values)
    assert type(operation(parameter)) is np.ndarray
    with Tape() as tape:
        loss = (operation(parameter) ** 2).sum()
    expected = grad(lambda x: (operation(x) ** 2).sum())(values)
    assert_array_equal(tape.gradient(loss, parameter), expected)


def test_an_unused_parameter_gets_zeros(w):
    unused = Parameter(np.ones((1, 2), np.float32))
    with Tape() as tape:
        loss = w.sum()
    assert_array_equal(tape.gradient(loss, unused), np.zeros((1, 2), np.float32), strict=True)
    assert_array_equal(tape.gradient(loss, [unused, w])[1], [1, 1])


def test_a_parameter_can_be_the_target(w):
    with Tape() as tape:
        pass
    assert_array_equal(tape.gradient(w, w, cotangent=[4.0, 5.0]), [4, 5])


def test_watching_a_parameter_follows_all_its_uses(w):
    with Tape() as tape:
        watched = tape.watch(w)
        loss = (w * watched).sum()
    assert_array_equal(tape.gradient(loss, watched), [4, 6])


def test_an_argument_of_grad_is_apart_from_the_same_parameter_in_a_closure(w):
    assert_array_equal(grad(lambda x: (x * w).sum())(w), [2, 3])


def test_transforms_hand_out_writable_arrays_outside_a_tape(w):
    x = np.ones(2)
    results = [
        value_and_grad(lambda x: (x * w).sum())(x)[1],
        *jvp(lambda x: x * w, (x,), (w,)),
        vjp(lambda x: w.T, x)[0],
        vjp(lambda x: x, w)[0],
    ]
    for result, expected in zip(results, [[2, 3], [2, 3], [4, 9], [2, 3], [2, 3]], strict=True):
        assert type(result) is np.ndarray
        assert_array_equal(result, expected)
        result[...] = 0
    assert_array_equal(np.asarray(w), [2, 3])


@pytest.mark.parametrize(
    "slope",
    [
        lambda f, x: grad(lambda x: f(x).sum())(x),
        lambda f, x: vjp(f, x)[1](np.ones(2))[0],
        lambda f, x: jvp(f, (x,), (np.ones(2),))[1],
    ],
    ids=["grad", "vjp", "jvp"],
)
def test_an_outer_tape_sees_a_parameter_through_a_transform(slope, w):
    with Tape() as tape:
        penalty = slope(lambda x: x * w**2, np.ones(2)).sum()
    assert_array_equal(tape.gradient(penalty, w), [4, 6])


def test_nested_tapes_give_second_derivatives(w):
    with Tape() as outer:
        with Tape() as inner:
            loss = (w**3).sum()
        total_slope = inner.gradient(loss, w).sum()
    assert_array_equal(outer.gradient(total_slope, w), [12, 18])


def test_assigning_after_recording_leaves_the_gradient_as_it_was(w):
    with Tape() as tape:
        loss = (w * w).sum()
    w.assign([100, 100])
    assert_array_equal(tape.gradient(loss, w), [4, 6])


def test_each_use_on_a_tape_has_the_values_of_its_time(w):
    with Tape() as tape:
        first = (w * w).sum()
        w.assign([10, 20])
        second = (w * w).sum()
    assert_array_equal(tape.gradient(first, w), [4, 6])
    assert_array_equal(tape.gradient(second, w), [20, 40])


def test_the_loss_of_an_earlier_tape_is_refused(w):
    with Tape() as earlier:
        loss = w.sum()
    with Tape() as later:
        pass
    with pytest.raises(ValueError, match="only by another tape"):
        later.gradient(loss, w)
    assert_array_equal(earlier.gradient(loss, w), [1, 1])


def test_a_tape_in_one_thread_does_not_watch_for_another(w):
    def gradient(scale):
        with Tape() as tape:
            loss = (scale * w).sum()
        return tape.gradient(loss, w)

    with Tape(), ThreadPoolExecutor(2) as pool:
        assert type(pool.submit(lambda: w * 2).result()) is np.ndarray
        assert_array_equal(list(pool.map(gradient, [1, 2])), [[1, 1], [2, 2]])


def test_tapes_may_close_in_any_order_and_by_an_exception(w):
    first, second = Tape().__enter__(), Tape().__enter__()
    first.__exit__()
    loss = w.sum()
    second.__exit__()
    assert_array_equal(second.gradient(loss, w), [1, 1])
    with pytest.raises(KeyError), Tape():
        raise KeyError
    assert type(w * 2) is np.ndarray


def test_a_parameter_keeps_no_tape_alive(w):
    with Tape() as tape:
        (w * w).sum()
    trace = weakref.ref(tape._trace)
    gc.disable()
    try:
        del tape
        assert trace() is None
    finally:
        gc.enable()


def test_converting_is_refused_only_under_a_tape(w):
    with Tape():
        with pytest.raises(TypeError, match="would drop its gradient"):
            np.asarray(w)
        assert_array_equal(w.numpy(), [2, 3])
    assert_array_equal(np.asarray(w), [2, 3])


def test_no_array_of_the_user_reaches_the_values():
    first, second = np.ones(2), np.ones(2)
    parameter = Parameter(first)
    first[:] = np.asarray(parameter)[:] = 5
    assert_array_equal(parameter.numpy(), [1, 1])
    parameter.assign(second)
    second[:] = 5
    with pytest.raises(ValueError, match="read-only"):
        parameter[:1][0] = 5
    assert_array_equal(parameter.numpy(), [1, 1])


def test_changing_in_place_points_to_assign(w):
    with pytest.raises(TypeError, match="assign"):
        w -= 1
    with pytest.raises(TypeError, match="assign"):
        w[0] = 1


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ([1.0], ValueError, r"shape \(1,\), but must have shape \(2,\)"),
        ([1j, 2], TypeError, "complex128"),
        (["a", "b"], TypeError, "real numbers"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), TypeError, "masked"),
    ],
)
def test_a_bad_assignment_changes_nothing(w, values, error, message):
    with pytest.raises(error, match=message):
        w.assign(values)
    assert_array_equal(w.numpy(), [2, 3])


@pytest.mark.parametrize("values", [[1, 2], [1j], [True]])
def test_a_parameter_holds_only_real_floats(values):
    with pytest.raises(TypeError, match="holds real floats"):
        Parameter(values)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x, 5))]
)
def test_a_duplicate_is_a_separate_parameter(duplicate, dtype):
    original = Parameter(np.array([2, 3], dtype))
    with Tape() as tape:
        twin = duplicate(original)
        loss = twin.sum()
    assert type(twin) is Parameter
    assert_array_equal(tape.gradient(loss, [original, twin]), [[0, 0], [1, 1]])
    original.assign([0, 0])
    assert_array_equal(twin.numpy(), np.array([2, 3], dtype), strict=True)


def test_flatten_gives_an_array_of_ones_own():
    parameter = Parameter([[1.0, 2.0]])
    flat = parameter.flatten()
    flat[0] = 5
    assert (flat.tolist(), parameter.numpy().tolist()) == ([5, 2], [[1, 2]])
