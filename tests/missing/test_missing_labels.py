"""With mode="label", missing samples do not vote."""

import numpy as np
import pytest
from support.label_reference import assert_resized, assert_sampled
from support.missing_problems import RESIZE, SAMPLE, for_each

import pyinterp

for_each_problem = for_each([RESIZE, SAMPLE])


def vote(problem, x, **options):
    wide = {"antialias": True} if problem is RESIZE else {}
    return problem(x, mode="label", **wide, **options)


def check(problem, y, x, **options):
    if problem is RESIZE:
        assert_resized(y, x, problem.argument, **problem.options, **options)
    else:
        assert_sampled(y, x, problem.argument, **problem.options, **options)


def draw_labels(rng, shape):
    return np.where(rng.random(shape) < 0.25, np.nan, rng.choice([3.0, 10.0, 200.0], shape))


@for_each_problem
@pytest.mark.parametrize("fill", [10, np.nan])
def test_nan_has_no_vote(problem, fill, on_every_device, rng):
    x = draw_labels(rng, problem.shape)
    check(problem, vote(problem, x, nan="omit", fill=fill), x, nan="omit", fill=fill)


@for_each_problem
@pytest.mark.parametrize("nan", ["propagate", "omit"])
@pytest.mark.parametrize("fill", [10, np.nan])
def test_a_masked_label_is_missing_as_a_nan_is(problem, nan, fill, rng):
    x = draw_labels(rng, problem.shape)
    for dtype in ("uint8", "int32", "uint64", "float32"):
        masked = np.ma.array(np.nan_to_num(x, nan=99).astype(dtype), mask=np.isnan(x))
        y = vote(problem, masked, nan=nan, fill=fill)
        assert y.dtype == dtype
        check(problem, y.astype(float).filled(np.nan), x, nan=nan, fill=fill)


def test_masked_labels_are_exact_up_to_2_to_the_53_and_refused_beyond():
    x = np.ma.masked_equal([2**53 - 1, 0, 2**53, 2**53, 2**53 + 1], 0)
    y = pyinterp.resize(x[:4], 2, mode="label", antialias=True, nan="omit")
    assert y.tolist() == [2**53 - 1, 2**53]
    with pytest.raises(ValueError, match=r"beyond 2\*\*53"):
        pyinterp.resize(x, 2, mode="label", nan="omit")


@for_each_problem
def test_a_tensor_is_still_refused(problem):
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match="'label' has no gradient"):
        problem(tape.watch(np.ones(problem.shape)), mode="label", nan="omit")


@pytest.mark.parametrize("min_weight", [0, 0.13, 0.83, 1])
@pytest.mark.parametrize("size", [(31, 47), (13, 11), (3, 4)])
@pytest.mark.parametrize("channels", [1, 33])
def test_min_weight_says_where_nan_wins(min_weight, size, channels, isa, on_every_device, rng):
    x = np.where(rng.random((20, 30, channels)) < 0.8, np.nan, 5).astype("f4")
    x[:12, :15], x[12:, 20:] = np.nan, 5
    options = {"axes": (0, 1), "nan": "omit", "min_weight": min_weight}
    for function, argument, more in (
        (pyinterp.resize, size, {"antialias": True}),
        (pyinterp.sample, rng.uniform(-2, 22, (300, 2)), {"fill": np.nan}),
    ):
        means = function(x.astype(float), argument, **options, **more)
        np.testing.assert_array_equal(
            function(x, argument, mode="label", **options, **more), means.round()
        )


@pytest.mark.parametrize("mode", ["linear", "area"])
def test_masked_bools_break_ties_as_plain_ones_do(mode):
    x = np.ma.array([0, 1, 1, 0, 0, 0], bool, mask=[0, 0, 0, 0, 0, 1])
    assert pyinterp.resize(x, 3, mode=mode).tolist() == [True, False, None]
    assert pyinterp.resize(~x, 3, mode=mode, nan="omit").tolist() == [False, True, True]
