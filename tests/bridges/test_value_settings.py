"""Alpha, a fill for each channel, `min_weight` and a spline's holes, in PyTorch and JAX."""

import numpy as np
import pytest

import pyinterp

TURN = [[0.83, 0.31, -0.64], [-0.27, 0.94, 0.58]]
CALLS = {
    "alpha": lambda f, x: f.resize(x, (4, 9), axes=(0, 1), alpha=2),
    "fills": lambda f, x: f.warp(x, TURN, axes=(0, 1), fill=[1.0, 2, 3], alpha=-1),
    "spline": lambda f, x: f.resize(x, (9, 14), axes=(0, 1), mode="spline3"),
    "spline-fill": lambda f, x: f.warp(x, TURN, axes=(0, 1), mode="spline3", fill=np.nan),
    "min_weight": lambda f, x: f.warp(x, TURN, axes=(0, 1), nan="omit", min_weight=0.1),
    "splat": lambda f, x: f.splat(x[:, 4], np.linspace(0, 3, 7), (4, 3), axes=0, nan="omit"),
}


def torch_results(call, x):
    torch, ours = pytest.importorskip("torch"), pytest.importorskip("pyinterp.torch")
    leaf = torch.tensor(x, requires_grad=True)
    y = torch.compile(lambda x: call(ours, x), backend="aot_eager")(leaf)
    y.nansum().backward()
    return y.detach(), leaf.grad, torch.func.vmap(lambda x: call(ours, x))(leaf.detach()[None])[0]


def jax_results(call, x):
    jax, ours = pytest.importorskip("jax"), pytest.importorskip("pyinterp.jax")
    with jax.enable_x64():
        gradient = jax.jit(jax.grad(lambda x: jax.numpy.nansum(call(ours, x))))(x)
        return call(ours, x), gradient, jax.vmap(lambda x: call(ours, x))(x[None])[0]


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("results", [torch_results, jax_results])
def test_values_and_gradients_are_those_of_the_tape(name, results, rng):
    x = rng.uniform(0.2, 1, (7, 9, 3))
    if name not in ("alpha", "fills"):
        x[2, 4, 1] = np.nan
    expected, pullback = pyinterp.vjp(lambda x: CALLS[name](pyinterp, x), x)
    (gradient,) = pullback(np.isfinite(expected) * 1.0)
    assert np.isfinite(gradient).all()
    for result, wanted in zip(results(CALLS[name], x), (expected, gradient, expected), strict=True):
        np.testing.assert_allclose(result, wanted, atol=1e-12)


def test_a_wrong_fill_or_alpha_is_refused_while_tracing():
    jax, ours = pytest.importorskip("jax"), pytest.importorskip("pyinterp.jax")
    x = jax.ShapeDtypeStruct((4096, 4096, 3), np.float32)
    assert jax.eval_shape(lambda x: ours.warp(x, axes=(0, 1), alpha=2), x).shape == x.shape
    for settings in ({"alpha": 0}, {"fill": [1, 2]}):
        with pytest.raises(ValueError, match=next(iter(settings))):
            jax.eval_shape(lambda x, settings=settings: ours.warp(x, axes=(0, 1), **settings), x)
