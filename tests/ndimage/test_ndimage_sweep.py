"""Seeded random problems give SciPy's numbers."""

import itertools

import numpy as np
import pytest
from support import scipy_problems
from support.checks import assert_close
from support.draws import pick
from support.scipy_problems import KINDS, MODES, TOLERANCE, assert_agrees, random_problem

from pyinterp import ndimage

pytestmark = pytest.mark.usefixtures("on_every_device")

kinds = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
INTEGERS = ("uint8", "int8", "uint16", "int16", "int32", "uint32", "int64")


def check_all(problems, tolerance=TOLERANCE):
    compared = total = 0
    for problem in problems:
        actual = problem.solved_by(ndimage)
        compared += assert_agrees(problem, actual, tolerance)
        total += actual.size
    assert compared > 0.7 * total


def every_setting(rng, kind, dtype):
    for order, mode in itertools.product(range(6), MODES):
        yield random_problem(rng, kind, rng.integers(1, 4), order, mode, rng.random() < 0.8, dtype)


@kinds
@pytest.mark.parametrize("order", range(6))
def test_float64_agrees_with_scipy(kind, order):
    rng = np.random.default_rng([KINDS.index(kind), order])
    settings = itertools.product(MODES, (True, False))
    ranks = itertools.cycle((1, 2, 3, 4, 2))
    check_all(
        random_problem(rng, kind, next(ranks), order, mode, prefilter)
        for mode, prefilter in settings
    )


@kinds
@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [("float32", 1e-5), ("complex128", TOLERANCE)],
    ids=["single", "complex"],
)
def test_other_floats_agree_with_scipy(rng, kind, dtype, tolerance):
    check_all(every_setting(rng, kind, dtype), tolerance)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_give_scipys_numbers(dtype):
    rng = np.random.default_rng(INTEGERS.index(dtype))
    check_all(
        random_problem(rng, kind, rng.integers(1, 4), order, rng.choice(MODES), True, dtype)
        for kind, order in itertools.product(KINDS, range(6))
    )


def permuted_transform(rng, order, mode):
    """Its result is large enough to run as a resize."""
    shape = pick(rng, [(66, 71), (66, 71), (15, 17, 19)])
    x = rng.standard_normal(rng.integers(20, 25, len(shape)))
    steps = rng.choice([0.25, 0.3, 0.5, 1, 1.75], x.ndim) * rng.choice([1, -1], x.ndim)
    matrix = np.diag(steps)[:, np.roll(range(x.ndim), 1)]
    offset = np.round(2 * (x.shape - matrix @ shape)) / 4
    options = {"matrix": matrix, "offset": offset, "output_shape": shape}
    options |= {"order": order, "mode": mode, "cval": 0.5, "prefilter": rng.random() < 0.8}
    positions = scipy_problems.affine_positions(matrix, offset, shape)
    rules = (tuple(range(x.ndim)), True, scipy_problems.rounded_axes(matrix))
    return scipy_problems.Problem("affine_transform", x, options, positions, *rules)


@pytest.mark.parametrize("order", range(6))
def test_permuted_matrices_agree_with_scipy(order):
    rng = np.random.default_rng(order)
    check_all(permuted_transform(rng, order, mode) for mode in MODES * 2)


@pytest.mark.parametrize("mode", MODES)
def test_coefficients_agree_with_scipy(rng, mode):
    for order, rank in itertools.product(range(2, 6), range(1, 5)):
        x = rng.standard_normal(scipy_problems.random_shape(rng, rank))
        axis = int(rng.integers(-rank, rank))
        for name, axes, options in [
            ("spline_filter", range(rank), {}),
            ("spline_filter1d", [axis % rank], {"axis": axis}),
        ]:
            expected = scipy_problems.coefficients(x, order, mode, axes)
            actual = getattr(ndimage, name)(x, order, mode=mode, **options)
            assert_close(actual, expected, rtol=0, atol=TOLERANCE)
