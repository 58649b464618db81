import tracemalloc
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest
from gradient_checker import check_forward, check_reverse, check_second_order

from pyinterp.autograd import Tape, apply_linear, grad, vjp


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

    def transposed(self):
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
