"""Drawn calls through PyTorch, JAX and Dask."""

from functools import partial

import numpy as np
import pytest
from support import dtypes, point_reference, reference
from support.checks import assert_matches
from support.strategies import for_fewer_cases, summed_magnitude


def assert_is_exact(draws, module, convert, vjp):
    shape, axes = draws.shape_and_axes()
    mode = draws.pick(["linear", "nearest", "cubic"])
    if draws.flag():
        options = draws.resizing_options(axes) | {"mode": mode}
        function, exact = partial(module.resize, **options), reference.resize_map(shape, **options)
    else:
        options = draws.sampling_options(axes) | {"mode": mode}
        coords = draws.coords([shape[axis] for axis in axes]).astype(np.float32)
        function = partial(module.sample, coords=convert(coords), **options)
        exact = point_reference.Points(shape, coords, **options)
    x = np.array(dtypes.random_array(draws.rng, shape, "float32"), order=draws.pick("CF"))
    y, pullback = vjp(function, convert(x))
    assert_matches(np.asarray(y), exact.forward(x))
    dy = dtypes.random_array(draws.rng, y.shape, "float32")
    (dx,) = map(np.asarray, pullback(convert(dy)))
    assert_matches(dx, exact.transpose(dy), magnitude=summed_magnitude(exact.transpose, dy))


@for_fewer_cases
def test_torch(draws):
    torch = pytest.importorskip("torch", reason="no PyTorch")

    def vjp(function, x):
        y = function(x.requires_grad_())
        return y.detach(), partial(torch.autograd.grad, y, x)

    assert_is_exact(draws, pytest.importorskip("pyinterp.torch"), torch.from_numpy, vjp)


@for_fewer_cases
def test_jax(draws):
    jax = pytest.importorskip("jax", reason="no JAX")
    assert_is_exact(draws, pytest.importorskip("pyinterp.jax"), jax.numpy.asarray, jax.vjp)


@for_fewer_cases
def test_dask(draws):
    problems = pytest.importorskip("support.chunked_problems")
    problems.check(draws.pick(list(problems.MAKERS.values()))(draws.rng))
