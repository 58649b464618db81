"""Gradients stay on the device, and are safe from changes in place."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.checks import assert_matches
from support.devices import fetched

import pyinterp
from pyinterp import Tape, grad, jvp, to_device, value_and_grad, vjp
from pyinterp.autograd import memory


@pytest.fixture
def there(accelerator):
    return lambda values: to_device(np.array(values, np.float32), accelerator)


def test_the_gradient_of_a_move_moves_back(accelerator, there):
    weights = there([1, 2])
    dx = grad(lambda x: (to_device(x, accelerator) ** 2 * weights).sum())(np.ones(2, np.float32))
    assert_array_equal(fetched(dx, "cpu"), [2, 4])
    dw = grad(lambda w: (to_device(w, "cpu") ** 2).sum())(weights)
    assert_array_equal(fetched(dw, accelerator), [2, 4])


def test_a_tensor_tells_its_device_and_hands_out_values_on_the_host(accelerator, there):
    with Tape() as tape:
        x = tape.watch(there([1, 2]))
        loss = (x * x).sum()
        assert (x.device, loss.item(), f"{loss:.1f}") == (accelerator, 5, "5.0")
    assert_array_equal(x.numpy(), np.array([1, 2], np.float32), strict=True)
    assert repr(x) == f"Tensor([1., 2.], dtype=float32, device='{accelerator}')"
    with pytest.raises(TypeError, match="host"):
        np.asarray(x)


def test_a_source_that_is_not_used_gets_zeros_on_its_own_device(accelerator, there):
    value, gradients = value_and_grad(lambda a, b, c: a.sum(), (1, 2))(
        there([3]), there([1]), [1.0]
    )
    assert fetched(value, accelerator) == 3
    assert [fetched(gradients[0], accelerator), fetched(gradients[1], "cpu")] == [0, 0]


@pytest.mark.parametrize("copy_limit", [memory.COPY_LIMIT, 0], ids=["small", "large"])
def test_overwriting_what_was_used_leaves_the_gradient(copy_limit, there, monkeypatch):
    monkeypatch.setattr(memory, "COPY_LIMIT", copy_limit)
    x, constant = there([1, 2]), there([3, 5])
    y, pullback = vjp(lambda x: np.square(x[::-1]) * constant + np.exp(0 * x), x)
    z, pull_exp = vjp(np.exp, 0 * x)
    for array in (x, constant, y, z):
        array[...] = np.nan
    assert_array_equal(pullback(there([1, 1]))[0].numpy(), [10, 12])
    assert_array_equal(pull_exp(there([1, 1]))[0].numpy(), [1, 1])


def test_gradients_are_writable_and_share_no_memory(there):
    dy = there([1, 1])
    first, second = vjp(lambda a, b: a + b, there([1, 2]), there([3, 4]))[1](dy)
    spread = grad(np.sum)(dy)
    for gradient in (first, spread):
        gradient += 1
    assert [x.numpy().tolist() for x in (first, spread, second, dy)] == [[2, 2]] * 2 + [[1, 1]] * 2


def test_a_scalar_cotangent_may_be_on_the_host_but_no_other(accelerator, there):
    (dx,) = vjp(np.sum, there([1, 2]))[1](3.0)
    assert_array_equal(fetched(dx, accelerator), np.float32([3, 3]), strict=True)
    with pytest.raises(ValueError, match="different devices"):
        vjp(np.exp, there([1, 2]))[1](np.ones(2))
    with pytest.raises(ValueError, match="different devices"):
        jvp(np.exp, [there([1, 2])], [np.ones(2)])


def test_a_watched_scalar_on_the_host_is_refused(there):
    with pytest.raises(ValueError, match="different devices"):
        grad(lambda gain: (gain * there([1, 2])).sum())(2.0)


@pytest.mark.parametrize("rows", [2, 3], ids=["affine", "projective"])
@pytest.mark.parametrize("matrix_goes", [False, True], ids=["host", "device"])
def test_a_warps_matrix_and_its_gradients_may_be_on_either_side(
    rows, matrix_goes, accelerator, rng
):
    image, matrix = rng.random((9, 11)), (np.eye(3) + rng.uniform(-0.02, 0.02, (3, 3)))[:rows]

    def derivatives(image, matrix):
        def loss(m):
            return (pyinterp.warp(image, m, mode="cubic", centered=True) ** 2).sum()

        return grad(loss)(matrix), jvp(grad(loss), [matrix], [matrix])[1]

    side = accelerator if matrix_goes else "cpu"
    results = derivatives(to_device(image, accelerator), to_device(matrix, side))
    for actual, expected in zip(results, derivatives(image, matrix), strict=True):
        assert_matches(fetched(actual, side), expected, slack=8)


def test_a_pass_forward_and_back_copies_nothing_to_or_from_the_host(
    accelerator, there, monkeypatch
):
    def loss(x, theta):
        large = pyinterp.interpolate(x, scale_factor=2, mode="bicubic")
        grid = pyinterp.affine_grid(theta, large.shape)
        return np.abs(pyinterp.grid_sample(large, grid) - 0.5).mean()

    gradients = grad(loss, (0, 1))
    inputs = there(np.ones((1, 2, 5, 6))), there([[[1, 0.1, 0], [0, 1, 0.2]]])
    gradients(*inputs)  # This call uploads the tables.
    monkeypatch.delattr(pyinterp.DeviceArray, "numpy")
    monkeypatch.delattr(pyinterp._device.placement, "_uploaded")
    assert [gradient.device for gradient in gradients(*inputs)] == [accelerator] * 2


def test_a_half_gets_its_gradient_from_one_rounding(accelerator, rng):
    x, dy = rng.random((3, 9)).astype(np.float16), rng.random((3, 40)).astype(np.float16)
    _, pullback = vjp(lambda x: pyinterp.resize(x, (3, 40)), to_device(x, accelerator))
    _, exact = vjp(lambda x: pyinterp.resize(x, (3, 40)), x.astype(np.float64))
    dx = fetched(pullback(to_device(dy, accelerator))[0], accelerator)
    assert dx.dtype == np.float16
    assert_matches(dx, exact(dy.astype(np.float64))[0])


def test_a_detached_tensor_is_a_copy_on_its_device_that_carries_no_gradient(accelerator):
    x = to_device(np.float32([1, 2]), accelerator)
    with pyinterp.Tape() as tape:
        watched = tape.watch(x)
        constant = watched.detach()
        loss = np.sum(watched * constant)
    assert (type(constant), constant.device) == (pyinterp.DeviceArray, accelerator)
    constant[...] = 0
    assert tape.gradient(loss, watched).numpy().tolist() == x.numpy().tolist() == [1, 2]


def test_a_gradient_inside_its_block_is_differentiated_clipped_and_applied(accelerator, there):
    x = pyinterp.nn.Parameter(there([1, 2]))
    with Tape() as tape:
        y = (x * x * x).sum()
        g = tape.gradient(y, x)
        total = tape.gradient(y + (g * g).sum(), x)
        assert float(total.mean()) == 169.5
        total /= 3
        total[1] = 4
        pyinterp.nn.SGD([x], lr=1).step([total])
    assert (x.device, x.numpy().tolist()) == (accelerator, [-12, -2])


def test_a_long_sum_loses_nothing(accelerator):
    ones = np.broadcast_to(to_device(np.ones(2, np.float32), accelerator), (20_000_000, 2))
    _, pullback = vjp(lambda x: np.broadcast_to(x, ones.shape), ones[0])
    np.testing.assert_allclose(pullback(ones)[0].numpy(), 2e7, rtol=1e-5)
