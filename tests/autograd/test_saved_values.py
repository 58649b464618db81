"""What a tape copies, what it keeps alive, and what the user may overwrite."""

import itertools
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pyinterp.autograd import Tape, jvp, operation, vjp


@pytest.fixture
def snapshots(monkeypatch):
    """The shapes of the arrays that were copied for a backward rule."""
    shapes, snapshot = [], operation.snapshot

    def spy(array):
        shapes.append(array.shape)
        return snapshot(array)

    monkeypatch.setattr(operation, "snapshot", spy)
    return shapes


@pytest.mark.parametrize(
    "view",
    [lambda x: x, lambda x: x.T[::-1].real, lambda x: np.broadcast_to(x, (1, 2, 2))],
)
def test_overwriting_a_watched_array_does_not_reach_views_that_were_saved(view):
    array = np.array([[1.0, 2.0], [3.0, 4.0]])
    expected = 2 * array
    with Tape() as tape:
        x = tape.watch(array)
        loss = np.square(view(x)).sum()
        array[:] = 0
    assert_array_equal(tape.gradient(loss, x), expected)


def test_a_buffer_reused_while_recording_counts_with_the_values_it_had_at_each_use():
    buffer = np.empty(2)
    read_only = np.broadcast_to(buffer, (3, 2))
    with Tape() as tape:
        x, loss = tape.watch(np.ones(2)), 0
        for value in (1, 10):
            buffer[:] = value
            loss += (x * read_only).sum()
    buffer[:] = np.nan
    assert_array_equal(tape.gradient(loss, x), [33, 33])


@pytest.mark.parametrize(
    ("f", "argument"),
    [
        (lambda x, w: x * w, np.array([2.0, 3.0])),
        (lambda x, w: x * w, [2.0, 3.0]),
        (lambda x, w: w @ x, np.array([2.0, 3.0])),
        (lambda x, w: x / w[::-1], np.array([2.0, 3.0])),
        (lambda x, w: x[w], np.array([0, 0, 1])),
        (lambda x, w: x[:, w], [0, 0, 1]),
        (lambda x, w: x[w], np.array([True, False])),
        (lambda x, w: x[w[0, ...] :], np.array([1, 0])),
        (lambda x, w: np.where(w, x, 0), np.array([True, False])),
        (lambda x, w: x.transpose(w), [1, 0]),
    ],
)
def test_overwriting_a_constant_or_an_index_leaves_the_gradient_as_it_was(f, argument):
    y, pullback = vjp(lambda x: f(x, argument), np.ones((2, 2)))
    dy = np.arange(1.0, y.size + 1).reshape(y.shape)
    expected = pullback(dy)
    argument[:] = argument[::-1]
    assert_array_equal(pullback(dy), expected)


def test_overwriting_a_view_of_a_saved_result_leaves_the_gradient_as_it_was():
    y, pullback = vjp(lambda x: np.exp(x)[::-1], np.zeros(2))
    y[:] = 7
    assert_array_equal(pullback(np.ones(2)), [[1, 1]])


def test_a_result_that_was_handed_out_is_copied_if_it_is_saved_later():
    kept = []
    y, _ = vjp(lambda x: kept.append(x + 1) or kept[0], np.ones(2))
    _, pullback = vjp(lambda x: x * kept[0], np.ones(2))
    y[:] = 7
    assert_array_equal(pullback(np.ones(2)), [[2, 2]])


def test_values_taken_from_a_tensor_are_the_users_own():
    with Tape() as tape:
        x = tape.watch(np.zeros(2))
        y = np.exp(x)
        y.numpy()[:] = 7
        loss = y.sum()
    np.asarray(y)[:] = 7
    assert loss.item() == 2
    assert_array_equal(tape.gradient(loss, x), [1, 1])


def test_overwriting_a_cotangent_leaves_the_second_derivative_as_it_was():
    dy = np.ones(2)
    _, pullback = vjp(lambda x: vjp(np.square, x)[1](dy)[0], np.ones(2))
    dy[:] = 7
    assert_array_equal(pullback(np.ones(2)), [[2, 2]])


@pytest.mark.parametrize(
    "f", [lambda a, b: a + b, lambda a, b: (a + b).sum(), lambda a, b: 2 * (a.T + b.T)]
)
def test_gradients_are_writable_and_share_no_memory(f):
    a, b = np.ones((2, 2)), np.ones((2, 2))
    y, pullback = vjp(f, a, b)
    dy = np.ones_like(y)
    gradients = [*pullback(dy), *pullback(dy)]
    assert all(gradient.flags.writeable for gradient in gradients)
    for first, second in itertools.combinations([*gradients, a, b, y, dy], 2):
        assert not np.shares_memory(first, second)


def test_a_source_listed_twice_or_a_tangent_passed_through_is_copied():
    with Tape() as tape:
        x = tape.watch(np.ones(2))
        loss = (x * x).sum()
    assert not np.shares_memory(*tape.gradient(loss, [x, x]))
    tangent = np.ones(2)
    assert not np.shares_memory(jvp(lambda t: t, [np.ones(2)], [tangent])[1], tangent)


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: np.diff(x + np.ones(3)).mean(), []),
        (lambda x: np.sin(np.exp(x) * (2 * x)), []),
        (lambda x: x * x, [(2, 3)]),
        (lambda x: x * np.ones(3), [(3,)]),
    ],
)
def test_only_what_a_rule_reads_and_the_user_can_reach_is_copied(snapshots, f, expected):
    vjp(f, np.ones((2, 3)))
    assert snapshots == expected


@pytest.mark.parametrize(
    "f",
    [
        lambda x: 2 * x - x / np.ones(3),
        lambda x: np.ones((2, 2)) @ x,
        lambda x: x.reshape(3, 2).T.swapaxes(0, 1)[[0, 0]].astype(np.float32),
        lambda x: np.stack([np.concatenate([x, np.flip(x)])]),
        lambda x: np.where(x > 0, x, 0).mean(0),
    ],
)
def test_linear_functions_keep_no_input_alive(f):
    array = np.ones((2, 3))
    with Tape() as tape:
        x = tape.watch(array)
        intermediate = x + 1
        loss = f(x).sum() + f(intermediate).sum()
    references = weakref.ref(array), weakref.ref(intermediate._value)
    del array, x, intermediate
    assert [reference() for reference in references] == [None, None]
    assert tape.gradient(loss, loss) == 1
