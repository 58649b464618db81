"""Checks of derivatives against central differences, along seeded random directions."""

import numpy as np
from support.checks import central_difference

from pyinterp.autograd import jvp, vjp

STEP = 1e-6
TOLERANCE = 1e-6


def random_like(rng, array):
    values = rng.standard_normal(np.shape(array))
    if np.iscomplexobj(array):
        values = values + 1j * rng.standard_normal(np.shape(array))
    return np.asarray(values)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=False)


def check_reverse(f, arrays):
    """Check the value, and each gradient by itself, so that their errors can't cancel."""
    rng = np.random.default_rng(1)
    y, pullback = vjp(f, *arrays)
    assert np.shape(y) == np.shape(f(*arrays))
    assert_close(y, f(*arrays))
    dy = random_like(rng, y)
    for index, (x, gradient) in enumerate(zip(arrays, pullback(dy), strict=True)):
        assert type(gradient) is np.ndarray
        assert (gradient.shape, gradient.dtype) == (x.shape, x.dtype)
        directions = [np.zeros_like(array) for array in arrays]
        directions[index] = random_like(rng, x)
        expected = np.vdot(dy, central_difference(f, arrays, directions, STEP)).real
        assert_close(np.vdot(gradient, directions[index]).real, expected)


def check_forward(f, arrays):
    rng = np.random.default_rng(2)
    tangents = [random_like(rng, x) for x in arrays]
    y, dy = jvp(f, arrays, tangents)
    assert (dy.shape, dy.dtype) == (y.shape, y.dtype)
    assert_close(dy, central_difference(f, arrays, tangents, STEP))


def check_second_order(f, arrays):
    """Check both modes over both modes, with the cotangent and the tangents as variables too."""
    rng = np.random.default_rng(3)

    def reverse(dy, *xs):
        return np.concatenate([gradient.ravel() for gradient in vjp(f, *xs)[1](dy)])

    def forward(*both):
        return jvp(f, both[: len(arrays)], both[len(arrays) :])[1]

    for check in (check_reverse, check_forward):
        check(reverse, [random_like(rng, f(*arrays)), *arrays])
        check(forward, [*arrays, *(random_like(rng, x) for x in arrays)])
