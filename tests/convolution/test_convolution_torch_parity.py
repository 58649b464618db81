"""Transposed convolution, and the reference that judges it, against PyTorch."""

import numpy as np
import pytest
from support.checks import assert_matches
from support.convolution_checks import conv_transpose, exact_results, our_results
from support.convolution_layers import random_layer
from support.dtypes import random_array

import pyinterp

torch = pytest.importorskip("torch", reason="parity with PyTorch needs PyTorch")

# Few enough terms in a sum for the usual tolerance to hold for both sides.
MOST_PRODUCTS = 200_000


def torch_conv_transpose(x, weight, *bias, **options):
    function = getattr(torch.nn.functional, f"conv_transpose{weight.ndim - 2}d")
    return function(x, weight, *bias, **options)


def torch_results(inputs, dy, options):
    tensors = [torch.tensor(array, requires_grad=True) for array in inputs]
    y = torch_conv_transpose(*tensors, **options)
    gradients = torch.autograd.grad(y, tensors, torch.tensor(dy))
    return [result.detach().numpy() for result in [y, *gradients]]


def random_problem(seed):
    rng = np.random.default_rng(seed)
    layer = random_layer(rng, MOST_PRODUCTS, plain_padding=True)
    return *layer.arrays(rng), layer.options


@pytest.mark.parametrize("seed", range(100))
@pytest.mark.usefixtures("on_every_device")
def test_the_output_and_the_gradients_are_pytorchs(seed):
    problem = random_problem(seed)
    theirs = torch_results(*problem)
    for results in (our_results, exact_results):
        for actual, expected in zip(results(*problem), theirs, strict=True):
            assert_matches(actual, expected)


@pytest.mark.parametrize("seed", range(100, 160))
@pytest.mark.usefixtures("on_every_device")
def test_second_derivatives_are_pytorchs(seed, rng):
    inputs, scales, options = random_problem(seed)
    directions = [random_array(rng, array.shape) for array in inputs]

    def slope(gradients, along):
        return sum((g * d).sum() for g, d in zip(gradients, along, strict=True))

    with pyinterp.Tape() as outer:
        watched = [outer.watch(array) for array in inputs]
        with pyinterp.Tape() as inner:
            values = [inner.watch(value) for value in watched]
            y = conv_transpose(*values, **options)
            loss = (y * y * scales).sum()
        our_slope = slope(inner.gradient(loss, values), directions)

    tensors = [torch.tensor(array, requires_grad=True) for array in inputs]
    loss = (torch_conv_transpose(*tensors, **options) ** 2 * torch.tensor(scales)).sum()
    gradients = torch.autograd.grad(loss, tensors, create_graph=True)
    expected = torch.autograd.grad(slope(gradients, map(torch.tensor, directions)), tensors)
    for actual, wanted in zip(outer.gradient(our_slope, watched), expected, strict=True):
        assert_matches(actual, wanted.numpy())


@pytest.mark.parametrize("results", [our_results, exact_results])
def test_a_pair_of_paddings_crops_pytorchs_unpadded_output(results, rng):
    inputs = [random_array(rng, shape) for shape in [(2, 3, 5, 6), (3, 4, 3, 4)]]
    dy = random_array(rng, (2, 4, 8, 14))
    y, *gradients = torch_results(
        inputs, np.pad(dy, [(0, 0), (0, 0), (1, 2), (5, 0)]), {"stride": (2, 3)}
    )
    actual = results(inputs, dy, {"stride": (2, 3), "padding": [(1, 2), (5, 0)]})
    for result, expected in zip(actual, [y[..., 1:-2, 5:], *gradients], strict=True):
        assert_matches(result, expected)


@pytest.mark.usefixtures("on_every_device")
def test_positional_arguments_come_in_pytorchs_order(rng):
    inputs = [random_array(rng, shape) for shape in [(2, 8, 7), (8, 3, 3), (12,)]]
    settings = (3, 2, 1, 4, 5)
    expected = torch.nn.functional.conv_transpose1d(*map(torch.tensor, inputs), *settings)
    assert_matches(pyinterp.conv_transpose1d(*inputs, *settings), expected.numpy())
