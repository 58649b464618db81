"""Optimisers keep their precision, and refuse a bad step whole."""

import copy
import pickle
from functools import partial

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import pyinterp
from pyinterp import nn

HALVES = [np.float16, ml_dtypes.bfloat16]

with_each_optimizer = pytest.mark.parametrize(
    "make", [partial(nn.SGD, momentum=0.5), nn.Adam], ids=["SGD", "Adam"]
)


def values(optimizer):
    return [parameter.numpy() for parameter in optimizer.parameters]


def test_sgd_follows_a_changed_learning_rate():
    optimizer = nn.SGD([nn.Parameter(10.0)], lr=1, momentum=0.5)
    optimizer.step([2.0])
    optimizer.lr = 0.5
    optimizer.step([4.0])
    assert values(optimizer) == [10 - 2 - 0.5 * (0.5 * 2 + 4)]


def test_adam_moves_by_the_learning_rate_under_a_steady_gradient():
    optimizer = nn.Adam([nn.Parameter(np.zeros(3))], lr=0.25)
    for _ in range(4):
        optimizer.step([[1e3, -0.1, 0.0]])
    np.testing.assert_allclose(values(optimizer), [[-1, 1, 0]], rtol=1e-6)


@with_each_optimizer
@pytest.mark.parametrize("dtype", HALVES)
def test_halves_follow_the_float32_path_rounded_once(make, dtype):
    """Each update is below the spacing of halves, and the gradient's square underflows float16."""
    half, single = (make([nn.Parameter(np.ones(2, each))], lr=1e-4) for each in (dtype, "f4"))
    gradient = np.array([1, 1e-5], dtype)
    for _ in range(200):
        half.step([gradient])
        single.step([gradient])
    assert values(half)[0][0] < 1
    assert_array_equal(values(half)[0], values(single)[0].astype(dtype), strict=True)


@pytest.mark.parametrize("dtype", [*HALVES, np.float32])
def test_a_step_starts_from_values_assigned_since_the_last(dtype):
    parameter = nn.Parameter(np.ones(1, dtype))
    optimizer = nn.SGD([parameter], lr=2**-13)
    optimizer.step([[1.0]])
    parameter.assign([0])
    optimizer.step([[1.0]])
    assert parameter.item() == -(2**-13)


@with_each_optimizer
def test_a_step_neither_writes_nor_keeps_the_gradients(make):
    reusing, fresh = (make([nn.Parameter([1.0])], lr=0.1) for _ in range(2))
    buffer = np.empty(1)
    for gradient in (1.0, -3.0, 2.0):
        buffer[:] = gradient
        reusing.step([buffer])
        fresh.step([[gradient]])
        assert buffer == gradient
    assert_equal(values(reusing), values(fresh))


@with_each_optimizer
def test_a_step_works_inside_the_tape(make):
    inside, after = (make([nn.Parameter([3.0])], lr=0.1) for _ in range(2))
    with pyinterp.Tape() as tape:
        inside.step(tape.gradient((inside.parameters[0] ** 2).sum(), inside.parameters))
    after.step([[6.0]])
    assert_equal(values(inside), values(after))


def test_a_gradient_that_is_being_recorded_is_refused_until_its_tape_closes():
    x = nn.Parameter(3.0)
    optimizer = nn.SGD([x], lr=0.5)
    with pyinterp.Tape():
        gradient = pyinterp.grad(np.square)(x)
        with pytest.raises(TypeError, match=r"gradients\[0\] is a Tensor that a tape is recording"):
            optimizer.step([gradient])
    optimizer.step([gradient])
    assert x.item() == 0


@with_each_optimizer
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_pickled_optimizer_resumes_exactly(make, dtype, rng):
    optimizer = make([nn.Parameter(np.ones(50, dtype))])
    first, second = rng.standard_normal((2, 1, 50))
    optimizer.step(list(first))
    resumed = pickle.loads(pickle.dumps(optimizer))
    for each in (optimizer, resumed):
        each.step(list(second))
    assert_equal(values(resumed), values(optimizer))


@with_each_optimizer
@pytest.mark.parametrize(
    ("gradients", "error", "message"),
    [
        ([np.ones(2)], ValueError, "2 parameters, but 1 gradients"),
        ([np.ones(2), np.ones(1)], ValueError, r"gradients\[1\] has shape \(1,\).* has \(2,\)"),
        ([np.ones(2), None], TypeError, r"gradients\[1\] must hold real floats"),
        ([np.ones(2), np.ones(2, complex)], TypeError, r"gradients\[1\].*complex128"),
        ([np.ones(2), np.ma.ones(2)], TypeError, r"gradients\[1\] is a masked array"),
        (np.ones((2, 2)), TypeError, "gradients must be a list"),
        ([np.ones(2), np.full(2, 1e300)], FloatingPointError, "overflow"),
    ],
)
def test_a_bad_step_changes_nothing(make, gradients, error, message):
    optimizer = make([nn.Parameter([1.0, 2.0]), nn.Parameter([3.0, 4.0])], lr=1e10)
    good = [np.array([1.0, -2.0]), np.array([0.5, 4.0])]
    optimizer.step(good)
    untouched = copy.deepcopy(optimizer)
    with np.errstate(over="raise"), pytest.raises(error, match=message):
        optimizer.step(gradients)
    for each in (optimizer, untouched):
        each.step(good[::-1])
    assert_equal(values(optimizer), values(untouched))


ONE = nn.Parameter([1.0])


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: nn.SGD([]), ValueError, "parameters is empty"),
        (lambda: nn.SGD(ONE), TypeError, "must be a list.* not Parameter"),
        (lambda: nn.SGD(nn.Module()), TypeError, r"module\.parameters\(\).* not Module"),
        (lambda: nn.SGD([ONE, np.ones(1)]), TypeError, r"parameters\[1\] .* not ndarray"),
        (lambda: nn.SGD([ONE, ONE]), ValueError, r"parameters\[1\] is the same .*\[0\]"),
        (lambda: nn.SGD([ONE], lr=-1), ValueError, "lr must not be negative, but is -1"),
        (lambda: setattr(nn.SGD([ONE]), "lr", np.nan), ValueError, "lr must be finite"),
        (lambda: nn.SGD([ONE], momentum=-1), ValueError, "momentum must not be negative"),
        (lambda: nn.SGD([ONE], nesterov=True), ValueError, "not momentum=0.0"),
        (lambda: nn.Adam([ONE], weight_decay="1"), TypeError, "weight_decay must be a number"),
        (lambda: nn.Adam([ONE], betas=0.9), TypeError, "betas must be a pair"),
        (lambda: nn.Adam([ONE], betas=(0.9, 1)), ValueError, r"below 1, not \(0.9, 1\)"),
        (lambda: nn.Adam([ONE], eps=-1), ValueError, "eps must not be negative"),
    ],
)
def test_bad_settings_are_named(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()
