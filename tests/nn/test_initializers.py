"""The values that layers start with."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyinterp
from pyinterp import nn
from pyinterp.nn import init

FAN_IN = 48 // 4 * 3 * 5


def weight_from(weight_init):
    layer = nn.ConvTranspose2d(400, 48, (3, 5), groups=4, weight_init=weight_init, rng=0)
    return np.asarray(layer.weight, np.float64)


@pytest.mark.parametrize(
    ("weight_init", "low", "high"),
    [
        (None, -np.sqrt(6 / FAN_IN), np.sqrt(6 / FAN_IN)),
        (init.kaiming_uniform(np.sqrt(5)), -np.sqrt(1 / FAN_IN), np.sqrt(1 / FAN_IN)),
        (init.uniform(), 0, 1),
        (init.uniform(-3, 5), -3, 5),
    ],
    ids=["default", "as PyTorch's layers", "unit", "shifted"],
)
def test_uniform_weights_fill_their_range_evenly(weight_init, low, high):
    quantiles = np.quantile((weight_from(weight_init) - low) / (high - low), np.linspace(0, 1, 5))
    assert_allclose(quantiles, np.linspace(0, 1, 5), atol=0.01)
    assert_allclose(quantiles[[0, -1]], [0, 1], atol=2e-4)


@pytest.mark.parametrize(
    ("weight_init", "mean", "std"),
    [
        (init.normal(), 0, 1),
        (init.normal(2, 0.1), 2, 0.1),
        (init.kaiming_normal(), 0, np.sqrt(2 / FAN_IN)),
        (init.kaiming_normal(1), 0, np.sqrt(1 / FAN_IN)),
    ],
    ids=["standard", "shifted", "kaiming", "kaiming with no activation"],
)
def test_normal_weights_have_a_normal_distributions_moments(weight_init, mean, std):
    z = (weight_from(weight_init) - mean) / std
    assert_allclose([z.mean(), z.var(), np.mean(z**4) / 3], [0, 1, 1], atol=0.04)


def test_the_bias_starts_at_zero_unless_told_otherwise():
    assert_array_equal(nn.ConvTranspose1d(1, 2, 1).bias.numpy(), [0, 0])
    assert_array_equal(nn.ConvTranspose1d(1, 2, 1, bias_init=init.constant(3)).bias.numpy(), [3, 3])


def test_a_seed_repeats_and_a_generator_moves_on(rng):
    def weight(rng):
        return nn.ConvTranspose1d(2, 2, 3, rng=rng).weight.numpy()

    assert_array_equal(weight(7), weight(7))
    assert not np.array_equal(weight(rng), weight(rng))
    assert not np.array_equal(weight(None), weight(None))


def test_a_function_of_the_user_gets_the_shape_and_the_generator():
    def signs(shape, rng):
        return rng.choice([-1, 1], shape)

    layer = nn.ConvTranspose1d(2, 3, 4, weight_init=signs, rng=5)
    expected = signs((2, 3, 4), np.random.default_rng(5)).astype(np.float32)
    assert_array_equal(layer.weight.numpy(), expected, strict=True)


@pytest.mark.parametrize("groups", [1, 2, 4])
@pytest.mark.parametrize("stride", [(1,), (2,), (3,), (4, 2), (2, 3, 2)])
def test_bilinear_weights_interpolate_away_from_the_border(stride, groups, rng):
    rank, kernel = len(stride), [2 * each - each % 2 for each in stride]
    layer = getattr(nn, f"ConvTranspose{rank}d")(
        4, 4, kernel, stride, "same", groups=groups, weight_init=init.bilinear(), dtype=float
    )
    x = rng.random((2, 4, *(5,) * rank))
    expected = pyinterp.interpolate(x, scale_factor=stride, mode="linear")
    inside = (..., *(slice(each // 2, 5 * each - each // 2) for each in stride))
    assert_allclose(layer(x)[inside], expected[inside], atol=1e-14)


def test_bilinear_weights_for_no_inputs_are_empty(rng):
    assert init.bilinear()((0, 1, 4), rng).shape == (0, 1, 4)


def test_bilinear_pads_a_longer_kernel_with_zeros_when_given_the_stride(rng):
    assert_array_equal(init.bilinear(2)((1, 1, 6), rng), [[[0, 0.25, 0.75, 0.75, 0.25, 0]]])


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: init.constant(np.nan), ValueError, "value must be finite"),
        (lambda: init.constant("1"), TypeError, "value must be a number"),
        (lambda: init.uniform(2, 1), ValueError, "low=2.0 must not be above high=1.0"),
        (lambda: init.uniform(-1e308, 1e308), ValueError, "high - low must be finite"),
        (lambda: init.bilinear()((1, 0, 2), None), ValueError, r"weight's shape.*\(1, 0, 2\)"),
        (lambda: init.normal(std=-1), ValueError, "std must not be negative"),
        (lambda: init.bilinear(1.5), TypeError, "stride must be an integer"),
        (lambda: weight_from(init.bilinear((2, 2, 2))), ValueError, "stride=.* has 3 entries"),
        (lambda: init.bilinear()((3,), None), ValueError, r"weight's shape.*\(3,\)"),
        (lambda: init.kaiming_uniform()((3,), None), ValueError, r"weight's shape.*\(3,\)"),
    ],
)
def test_bad_arguments_are_named(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()
