"""A linear operation is differentiated by its transpose, with no copy and no lost precision."""

import tracemalloc
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest
from gradient_checker import check_forward, check_reverse, check_second_order

from pyinterp import resize
from pyinterp.autograd import Tape, apply_linear, grad, jvp, vjp


@dataclass
class MatrixMap:
    matrix: np.ndarray
    offset: float = 0
    calls: list = field(default_factory=list)

    def __call__(self, x):
        assert type(x) is np.ndarray
        result = (x @ self.matrix + self.offset).T.copy().T  # Fresh, though a view.
        self.calls.append((weakref.ref(x), weakref.ref(result)))
        return result

    def transposed(self, dtype):
        return MatrixMap(self.matrix.conj().T, calls=self.calls)


@pytest.mark.parametrize("check", [check_reverse, check_forward, check_second_order])
@pytest.mark.parametrize("unit", [1.0, 0.6 + 0.8j])
def test_an_affine_map_is_differentiated_to_second_order(check, unit):
    rng = np.random.default_rng(0)
    affine = MatrixMap(rng.random((3, 4)) * unit, offset=0.5)
    check(lambda x: np.sin(apply_linear(affine, x)), [rng.random((2, 3)) * unit])


def test_an_array_in_gives_an_array_out_even_under_a_tape():
    with Tape():
        assert type(apply_linear(MatrixMap(np.eye(2)), np.ones(2))) is np.ndarray


def test_a_map_to_integers_refuses_a_tensor():
    with pytest.raises(TypeError, match="uint8"):
        grad(lambda x: apply_linear(lambda value: value.astype(np.uint8), x))(1.0)


@pytest.mark.parametrize("dy_dtype", [np.float16, np.float32, np.float64])
def test_vjp_and_its_pullback_pass_arrays_through_uncopied(dy_dtype):
    linear = MatrixMap(np.ones((3, 4)))
    x, dy = np.ones((2, 3)), np.ones((4, 2), dy_dtype).T
    y, pullback = vjp(lambda t: apply_linear(linear, t), x)
    (dx,) = pullback(dy)
    (_, forward_result), (backward_input, backward_result) = linear.calls
    assert forward_result() is y
    assert backward_input() is dy
    assert backward_result() is dx


def test_vjp_of_a_linear_map_needs_no_memory_in_proportion_to_its_input():
    x, linear = np.ones((1000, 1000)), MatrixMap(np.ones((1000, 1)))
    tracemalloc.start()
    try:
        vjp(lambda t: apply_linear(linear, t.T[None]), x)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_a_linear_map_keeps_neither_its_input_nor_its_result_alive():
    x, linear = np.ones((2, 3)), MatrixMap(np.ones((3, 4)))
    y, pullback = vjp(lambda t: apply_linear(linear, t), x)
    references = weakref.ref(x), weakref.ref(y)
    del x, y
    assert [reference() for reference in references] == [None, None]
    np.testing.assert_array_equal(pullback(np.ones((2, 4)))[0], np.full((2, 3), 4))


def test_a_small_cotangent_between_two_resizes_of_halves_keeps_its_precision():
    def f(x):
        return resize(resize(x, (3000, 3000)), (1500, 1500)).mean()

    expected = np.full((2, 2), 0.25, "f2")
    np.testing.assert_array_equal(grad(f)(np.ones((2, 2), "f2")), expected, strict=True)


def test_a_large_cotangent_or_tangent_between_operations_on_halves_does_not_overflow():
    x = np.ones((1, 1), "f2")
    # With integers this large, NumPy 1 would promote the halves.
    gradient = grad(lambda x: resize(x / 1000.0, (512, 512)).astype("f4").sum())(x)
    assert gradient == np.float16(512 * 512 / 1000)
    _, dy = jvp(lambda x: resize(x * 1024.0, (2, 2)) / 1024.0, [x], [x * 1024.0])
    np.testing.assert_array_equal(dy, np.full((2, 2), 1024, "f2"), strict=True)


def test_the_pullback_of_a_lone_resize_of_halves_makes_no_float32_copy():
    x = np.ones((1000, 1000), "f2")
    y, pullback = vjp(lambda t: resize(t, (10, 10)), x)
    tracemalloc.start()
    try:
        (dx,) = pullback(y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert dx.dtype == x.dtype
    assert peak < 1.5 * x.nbytes
