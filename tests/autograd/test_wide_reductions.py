"""The tape's own sums lose no counts, in whichever order NumPy would add them."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyinterp.autograd import Tape, grad, vjp

MANY = 20_000_000


def many(value, dtype=np.float32):
    return np.broadcast_to(np.array(value, dtype), (MANY, 2))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.float16, ml_dtypes.bfloat16])
def test_the_mean_along_an_outer_axis_is_right(dtype):
    mean, _ = vjp(lambda x: x.mean(0), many(1, dtype))
    assert_array_equal(mean, np.ones(2, dtype), strict=True)


@pytest.mark.parametrize("value", [1, 0.1])
@pytest.mark.parametrize(
    "spread",
    [
        lambda x: x + many(0),
        lambda x: np.broadcast_to(x, (MANY, 2)),
        lambda x: many(1)[:, :1] @ x[None],
    ],
    ids=["add", "broadcast_to", "matmul"],
)
def test_the_gradient_of_a_value_that_is_spread_far_is_right(spread, value):
    (gradient,) = vjp(spread, np.ones(2, np.float32))[1](many(value))
    assert gradient.dtype == np.float32
    assert_allclose(gradient, MANY * value, rtol=1e-5)


@pytest.mark.parametrize(("repeats", "length"), [(MANY, 2), (10**5, 10**6)])
def test_the_gradient_of_a_repeated_index_is_right(repeats, length):
    index = np.broadcast_to(np.intp(1), repeats)
    _, pullback = vjp(lambda x: x[index], np.ones(length, np.float32))
    (gradient,) = pullback(many(0.1)[:repeats, 0])
    assert (gradient.dtype, np.count_nonzero(gradient)) == (np.float32, 1)
    assert_allclose(gradient[1], repeats / 10, rtol=1e-6)


def test_the_gradient_of_a_value_that_is_used_often_is_right():
    gradient = grad(lambda x: sum(0.1 * x for _ in range(10_000)))(np.float32(1))
    assert gradient.dtype == np.float32
    assert_allclose(gradient, 1000, rtol=1e-6)


@pytest.mark.parametrize("axes", [(0,), (1,), (-1,), (0, 2), (1, 0), (0, 1, 2), ()])
@pytest.mark.parametrize(
    "shape", [(131, 70, 3), (5, 1001, 9), (67, 2, 200), (70, 3, 2), (0, 99, 2)]
)
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, np.flip])
@pytest.mark.parametrize("keepdims", [False, True])
def test_every_term_is_added_once(axes, shape, layout, keepdims, rng):
    counts = layout(rng.integers(0, 9, shape))
    with Tape() as tape:
        total = tape.watch(layout(layout(counts).astype(np.float32))).sum(axes, keepdims=keepdims)
    expected = np.asarray(counts.sum(axes, keepdims=keepdims), np.float32)
    assert_array_equal(total.numpy(), expected, strict=True)


@pytest.mark.parametrize("shapes", [[(3, 5003), (5003, 2)], [(2, 1, 3, 5003), (4, 5003, 2)]])
def test_every_term_of_a_long_product_is_added_once(shapes, rng):
    a, b = (rng.integers(0, 9, shape) for shape in shapes)
    product, _ = vjp(np.matmul, a.astype(np.float32), b.astype(np.float32))
    assert_array_equal(product, (a @ b).astype(np.float32), strict=True)
