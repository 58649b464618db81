"""Layers, stored weights and optimisers agree with PyTorch's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import pyinterp
from pyinterp import nn

torch = pytest.importorskip("torch", reason="no PyTorch")


@pytest.fixture(autouse=True)
def _seed_torch():
    torch.manual_seed(0)


def relu(x):
    return np.maximum(x, 0)


def decoder(library, activation, rank, **options):
    convolution = getattr(library, f"ConvTranspose{rank}d")
    return library.Sequential(
        convolution(4, 6, (4, 3, 2)[:rank], 2, 1, (1, 0, 1)[:rank], 2, **options),
        activation,
        library.Upsample(scale_factor=1.5, mode=("linear", "bilinear", "trilinear")[rank - 1]),
        library.Sequential(convolution(6, 2, 3, bias=False, dilation=2, **options)),
    )


def assert_same_state(ours, theirs, **tolerances):
    for (name, array), (their_name, tensor) in zip(
        ours.state_dict().items(), theirs.state_dict().items(), strict=True
    ):
        assert name == their_name
        assert_allclose(array, tensor.numpy(), **tolerances)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("direction", ["from PyTorch", "to PyTorch"])
def test_a_loaded_state_gives_equal_outputs(rank, direction, rng):
    ours, theirs = decoder(nn, relu, rank, rng=rng), decoder(torch.nn, torch.nn.ReLU(), rank)
    if direction == "from PyTorch":
        ours.load_state_dict(theirs.state_dict())
    else:
        theirs.load_state_dict({k: torch.from_numpy(v) for k, v in ours.state_dict().items()})
    x = rng.standard_normal((2, 4, *(5, 4, 3)[:rank]), np.float32)
    expected = theirs(torch.from_numpy(x)).detach().numpy()
    assert_allclose(ours(x), expected, atol=1e-5 * np.abs(expected).max())


def test_a_subclass_has_pytorchs_names_in_pytorchs_order():
    def build(library, as_list, as_dict, zeros):
        model = library.Module()
        model.blocks = as_list([library.ConvTranspose1d(1, 2, 3), library.Upsample(4)])
        model.gain = library.Parameter(zeros(2))
        model.heads = as_dict({"b": library.ConvTranspose1d(2, 1, 1), "a": model.blocks[0]})
        return model

    ours = build(nn, list, dict, np.zeros)
    theirs = build(torch.nn, torch.nn.ModuleList, torch.nn.ModuleDict, torch.zeros)
    ours.load_state_dict(theirs.state_dict())
    assert_same_state(ours, theirs, rtol=0)
    assert list(dict(ours.named_parameters())) == list(dict(theirs.named_parameters()))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_tensors_load_in_any_dtype_and_layout_and_with_gradients(dtype):
    theirs = torch.nn.ConvTranspose2d(2, 3, 2)
    theirs.to(getattr(torch, dtype), memory_format=torch.channels_last)
    ours = nn.ConvTranspose2d(2, 3, 2)
    ours.load_state_dict(dict(theirs.named_parameters()))
    assert_same_state(ours, theirs.float(), rtol=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"device": "meta"}, "'bias'.* device meta"), ({"dtype": torch.int16}, "'bias'.*int16")],
)
def test_a_tensor_that_cannot_load_is_named_and_changes_nothing(options, message):
    layer = nn.ConvTranspose1d(1, 1, 1)
    before = layer.state_dict()
    with pytest.raises(TypeError, match=message):
        layer.load_state_dict({"weight": torch.ones(1, 1, 1), "bias": torch.ones(1, **options)})
    assert_equal(layer.state_dict(), before)


@pytest.mark.parametrize("batch", [(), (2,)])
@pytest.mark.parametrize("output_size", [(9, 11), (10, 13), (9, 12)])
def test_output_size_picks_pytorchs_output_padding(batch, output_size, rng):
    ours, theirs = (lib.ConvTranspose2d(2, 3, (3, 4), (2, 3), 1) for lib in (nn, torch.nn))
    ours.load_state_dict(theirs.state_dict())
    x = rng.standard_normal((*batch, 2, 5, 4), np.float32)
    expected = theirs(torch.from_numpy(x), output_size=output_size).detach()
    assert_allclose(ours(x, output_size=output_size), expected.numpy(), atol=1e-6)
    assert_array_equal(ours(x, output_size=expected.shape), ours(x, output_size=output_size))


@pytest.mark.parametrize(
    "settings",
    [(8,), ((7, 9), None, "bicubic", True), (None, (1.7, 2.3), "bilinear", False, True)],
)
def test_upsample_takes_pytorchs_arguments(settings, rng):
    x = rng.random((1, 2, 4, 4))
    expected = torch.nn.Upsample(*settings)(torch.from_numpy(x)).numpy()
    assert_allclose(nn.Upsample(*settings)(x), expected, atol=1e-12)


OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"lr": 0.1, "weight_decay": 0.01}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.3}),
    ("SGD", {"lr": 0.1, "momentum": 0.8, "nesterov": True, "weight_decay": 0.1}),
    ("Adam", {}),
    ("Adam", {"lr": 0.05, "betas": (0.5, 0.9), "eps": 0.01, "weight_decay": 0.1}),
    ("Adam", {"betas": (0.0, 0.0)}),
]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-13)])
@pytest.mark.parametrize(("name", "settings"), OPTIMIZERS)
def test_an_optimizer_takes_pytorchs_steps(name, settings, dtype, tolerance, rng):
    def draw():
        return [rng.standard_normal(shape, dtype) for shape in [(3, 4), (), (5,)]]

    start = draw()
    tensors = [torch.tensor(array, requires_grad=True) for array in start]
    ours = getattr(nn, name)(map(nn.Parameter, start), **settings)
    theirs = getattr(torch.optim, name)(tensors, **settings)
    for _ in range(20):
        gradients = draw()
        for tensor, gradient in zip(tensors, gradients, strict=True):
            tensor.grad = torch.tensor(gradient)
        ours.step(gradients)
        theirs.step()
    for parameter, tensor in zip(ours.parameters, tensors, strict=True):
        assert_allclose(parameter.numpy(), tensor.detach().numpy(), rtol=0, atol=tolerance)


def test_training_follows_pytorchs_training(rng):
    ours = decoder(nn, relu, 2, dtype=np.float64)
    theirs = decoder(torch.nn, torch.nn.ReLU(), 2, dtype=torch.float64)
    ours.load_state_dict(theirs.state_dict())
    optimizer = nn.Adam(ours.parameters(), lr=0.01)
    their_optimizer = torch.optim.Adam(theirs.parameters(), lr=0.01)
    for x in rng.standard_normal((10, 2, 4, 5, 4)):
        with pyinterp.Tape() as tape:
            loss = np.mean((ours(x) - 1) ** 2)
        optimizer.step(tape.gradient(loss, optimizer.parameters))
        their_optimizer.zero_grad()
        torch.mean((theirs(torch.from_numpy(x)) - 1) ** 2).backward()
        their_optimizer.step()
    assert_same_state(ours, theirs, atol=1e-11)


def test_a_gradient_penalty_has_pytorchs_gradients(rng):
    ours = decoder(nn, np.tanh, 1, dtype=np.float64)
    theirs = decoder(torch.nn, torch.nn.Tanh(), 1, dtype=torch.float64)
    ours.load_state_dict(theirs.state_dict())
    x = rng.standard_normal((2, 4, 5))
    with pyinterp.Tape() as tape:
        penalty = np.sum(pyinterp.grad(lambda x: ours(x).sum())(x) ** 2)
    tensor = torch.tensor(x, requires_grad=True)
    (slope,) = torch.autograd.grad(theirs(tensor).sum(), tensor, create_graph=True)
    expected = torch.autograd.grad((slope**2).sum(), list(theirs.parameters()))
    for gradient, exact in zip(tape.gradient(penalty, ours.parameters()), expected, strict=True):
        assert_allclose(gradient, exact.numpy(), atol=1e-12)
