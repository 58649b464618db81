"""What a tape records, how tapes nest, and the misuses that are errors and never zeros."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pyinterp.autograd import Tape, Tensor, apply_operation, grad, vjp


def test_gradient_works_inside_the_block_and_gives_arrays_after_it_repeatedly():
    with Tape() as tape:
        x = tape.watch([1.0, 2.0])
        loss = (x * x).sum()
        inside = tape.gradient(loss, [x])
        tripled = 3 * loss
    assert_array_equal(inside, [[2, 4]])
    for (gradient,) in (tape.gradient(loss, [x]), tape.gradient(loss, [x])):
        assert type(gradient) is np.ndarray
        assert_array_equal(gradient, [2, 4])
    assert_array_equal(tape.gradient(tripled, x), [6, 12])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", ">f4"])
def test_gradients_have_their_sources_shape_and_dtype_even_if_unused(dtype):
    with Tape() as tape:
        used, unused = tape.watch(np.ones((2, 1), dtype)), tape.watch(np.ones(3, dtype))
        loss = (used * np.ones((2, 5))).sum().real
    d_used, d_unused = tape.gradient(loss, [used, unused])
    assert_array_equal(d_used, np.full((2, 1), 5, dtype), strict=True)
    assert_array_equal(d_unused, np.zeros(3, dtype), strict=True)


def test_an_intermediate_or_the_target_can_be_a_source():
    with Tape() as tape:
        x = tape.watch(2.0)
        h = 3 * x
        y = h * h
    assert tape.gradient(y, [h, x, y]) == (12, 36, 1)


def test_a_cotangent_weights_a_target_that_is_not_a_scalar():
    with Tape() as tape:
        x = tape.watch([1.0, 2.0])
        y = x * x
    assert_array_equal(tape.gradient(y, x, cotangent=[1, 10]), [2, 40])
    with pytest.raises(ValueError, match="must be a scalar"):
        tape.gradient(y, x)


def test_three_nested_tapes_give_a_third_derivative():
    with Tape() as first:
        a = first.watch(2.0)
        with Tape() as second:
            b = second.watch(a)
            with Tape() as third:
                c = third.watch(b)
                y = c**4
                slope = third.gradient(y, c)
        curvature = second.gradient(slope, b)
    assert (slope.item(), curvature.item(), first.gradient(curvature, a)) == (32, 48, 48)


def test_a_constant_gradient_is_still_a_tensor_under_an_outer_tape():
    with Tape() as outer:
        x = outer.watch(2.0)
        with Tape() as inner:
            t = inner.watch(x)
            y = 3 * t
        slope = inner.gradient(y, t)
    assert isinstance(slope, Tensor)
    assert outer.gradient(slope, x) == 0


def test_a_tape_opened_later_can_differentiate_an_open_tapes_gradient():
    with Tape() as tape:
        x = tape.watch(2.0)
        assert grad(lambda w: tape.gradient(w * x * x, x))(5.0).item() == 4


@pytest.mark.parametrize(
    ("array", "message"),
    [([1, 2], "dtype int"), (np.ones(2, bool), "dtype bool"), (np.ma.ones(2), "masked")],
)
def test_watching_integers_or_a_masked_array_is_a_type_error(array, message):
    with Tape() as tape, pytest.raises(TypeError, match=message):
        tape.watch(array)


def test_a_tape_watches_only_inside_its_one_block():
    tape = Tape()
    with pytest.raises(RuntimeError, match="not started"):
        tape.watch(1.0)
    with tape:
        pass
    with pytest.raises(RuntimeError, match="has closed"):
        tape.watch(1.0)
    with pytest.raises(RuntimeError, match="only once"), tape:
        pass


def test_a_source_or_target_that_the_tape_never_saw_is_an_error():
    array = np.ones(2)
    with Tape() as other, Tape() as tape:
        foreign, x = other.watch(array), tape.watch(array)
        loss = (x * foreign).sum()
    with pytest.raises(TypeError, match=r"sources\[0\] must be a Tensor"):
        tape.gradient(loss, [array])
    with pytest.raises(ValueError, match=r"sources\[1\] is not watched"):
        tape.gradient(loss, [x, foreign])
    with pytest.raises(TypeError, match="target must be a Tensor"):
        tape.gradient(array.sum(), [x])


@pytest.mark.parametrize("origin", ["array", "tensor"])
def test_another_tapes_target_is_an_error_if_it_comes_from_what_was_watched(origin):
    array = np.ones(2)
    with Tape() as other, Tape() as tape:
        foreign = other.watch(array)
        unrelated, x = tape.watch(1.0), tape.watch(array if origin == "array" else foreign)
        loss = (foreign * foreign).sum()
    with pytest.raises(ValueError, match=r"only by another tape.*sources\[1\]"):
        tape.gradient(loss, [unrelated, x])


def test_the_target_of_a_freed_tape_is_an_error():
    array, losses = np.ones(2), []
    for _ in range(2):
        with Tape() as tape:
            x = tape.watch(array)
            losses.append(x.sum())
    with pytest.raises(ValueError, match="not recorded by this tape"):
        tape.gradient(losses[0], x)


def test_another_tapes_target_that_is_truly_constant_gives_zeros():
    array = np.ones(2)
    with Tape() as other, Tape() as tape:
        sources = [tape.watch(array), tape.watch(other.watch(array))]
        loss = other.watch(np.ones(2)).sum()
    assert_array_equal(tape.gradient(loss, sources), np.zeros((2, 2)))


def test_what_is_computed_after_the_tape_closed_is_an_error_not_a_zero():
    with Tape() as tape:
        x = tape.watch(2.0)
        loss = x * x
    with Tape() as later:
        mixed = later.watch(3.0) * x
    for target in (x * x, loss + x, np.exp(loss) * 2, mixed):
        with pytest.raises(RuntimeError, match="after the tape had closed"):
            tape.gradient(target, [x])


def test_a_closed_tape_refuses_to_differentiate_its_own_gradient():
    with Tape() as outer:
        with Tape() as inner:
            x = inner.watch(outer.watch(2.0))
            y = x**3
        with pytest.raises(RuntimeError, match="after the tape had closed"):
            inner.gradient(inner.gradient(y, x), x)


def test_a_recording_tape_and_its_tensors_are_refused_in_another_thread():
    with ThreadPoolExecutor(1) as pool, Tape() as tape:
        x = tape.watch(2.0)
        for use in (lambda: x * x, lambda: tape.watch(1.0), lambda: tape.gradient(x, [x])):
            with pytest.raises(RuntimeError, match="thread"):
                pool.submit(use).result()


def test_threads_run_their_own_tapes_and_share_a_finished_pullback():
    _, pullback = vjp(np.square, 3.0)

    def work(x):
        return grad(lambda t: sum(t * t for _ in range(100)))(x) + pullback(x)[0]

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(work, np.arange(16.0))), 206 * np.arange(16))


def test_a_gradient_that_nobody_asked_for_is_not_computed():
    calls = []

    def add(name, a, b):
        def backward(g, needed, saved):
            calls.append((name, *needed))
            return g, g

        return apply_operation(np.add, backward, (a, b))

    with Tape() as tape:
        x, w = tape.watch(1.0), tape.watch(2.0)
        add("dead end", x, x)
        loss = add("loss", x, add("only w", w, w))
    tape.gradient(loss, [x])
    assert calls == [("loss", True, False)]


def test_a_chain_of_100_000_operations_is_differentiated_and_freed_without_recursion():
    with Tape() as tape:
        x = y = tape.watch(1.0)
        one = tape.watch(1.0)
        first = weakref.ref(y := y * one)
        for _ in range(100_000):
            y = y * one
    assert tape.gradient(y, x) == 1
    assert first() is not None
    del tape
    assert first() is None


def test_a_tensor_carried_through_many_tapes_remembers_only_the_living_ones():
    x = np.ones(2)
    for _ in range(20):
        with Tape() as tape:
            x = tape.watch(x)
            loss = (x * x).sum()
        x = x - 0.1 * tape.gradient(loss, x)
    assert len(x._links) == 1
