"""Layers train on a device as they do on the CPU."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from support.checks import assert_matches
from support.devices import fetched

from pyinterp import Tape, nn, to_device

OPTIMIZERS = {
    "SGD": lambda parameters: nn.SGD(parameters, 0.05, 0.9, weight_decay=0.1, nesterov=True),
    "Adam": lambda parameters: nn.Adam(parameters, 0.01, weight_decay=0.1),
}


def decoder(dtype=np.float64):
    return nn.Sequential(
        nn.ConvTranspose2d(3, 4, 4, stride=2, padding=1, rng=0, dtype=dtype),
        np.tanh,
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.ConvTranspose2d(4, 2, 3, padding=1, groups=2, rng=1, dtype=dtype),
    )


def train(optimizer_name, device_of_each_step):
    model = decoder()
    optimizer = OPTIMIZERS[optimizer_name](model.parameters())
    for device in device_of_each_step:
        x = to_device(np.sin(np.arange(120.0)).reshape(2, 3, 4, 5), device)
        model.to(device)
        with Tape() as tape:
            loss = np.mean((model(x) - 1) ** 2)
        optimizer.step(tape.gradient(loss, optimizer.parameters))
        assert {parameter.device for parameter in model.parameters()} == {device}
    return model.state_dict()


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_gives_the_cpus_weights_even_if_the_model_moves_midway(name, accelerator):
    expected = train(name, ["cpu"] * 4)
    for places in ([accelerator] * 4, ["cpu", accelerator, accelerator, "cpu"]):
        for key, values in train(name, places).items():
            assert_matches(values, expected[key])


def test_outside_a_tape_a_layer_gives_a_device_array(accelerator, rng):
    x = rng.random((2, 3, 4, 5))
    y = decoder().to(accelerator)(to_device(x, accelerator))
    assert_matches(fetched(y, accelerator), decoder()(x))


def test_small_steps_add_up_in_float16(accelerator):
    gain = nn.Parameter(to_device(np.ones(2, np.float16), accelerator))
    optimizer = nn.SGD([gain], lr=2.0**-14)
    for _ in range(64):
        optimizer.step([np.ones_like(gain)])
    assert_array_equal(gain.numpy(), np.full(2, 1 - 2.0**-8, np.float16), strict=True)


def test_a_state_is_stored_on_the_host_and_loads_from_either_side(accelerator):
    model, state = decoder(np.float32).to(accelerator), decoder(np.float32).state_dict()
    assert_equal(model.state_dict(), state)
    for factor, side in [(2, "cpu"), (4, accelerator)]:
        model.load_state_dict({key: to_device(factor * x, side) for key, x in state.items()})
        assert_equal(model.state_dict(), {key: factor * x for key, x in state.items()})
        assert {parameter.device for parameter in model.parameters()} == {accelerator}


def test_a_copy_stays_on_the_device_and_a_pickle_loads_on_the_host(accelerator):
    layer = nn.ConvTranspose1d(2, 3, 2).to(accelerator)
    copied, unpickled = copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))
    assert (copied.weight.device, unpickled.weight.device) == (accelerator, "cpu")
    assert_equal([copied.state_dict(), unpickled.state_dict()], [layer.state_dict()] * 2)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_resumes_from_a_pickle(name, accelerator):
    layer = nn.ConvTranspose1d(2, 3, 2).to(accelerator)
    optimizer = OPTIMIZERS[name](layer.parameters())
    gradients = [np.ones_like(parameter) for parameter in layer.parameters()]
    optimizer.step(gradients)
    restored, its_optimizer = pickle.loads(pickle.dumps((layer, optimizer)))
    restored.to(accelerator)
    for each in (optimizer, its_optimizer):
        each.step(gradients)
    assert_equal(restored.state_dict(), layer.state_dict())


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_an_optimizers_state_is_stored_on_the_host_and_resumes_there(name, dtype, accelerator):
    layer, twin = (nn.ConvTranspose1d(2, 3, 2, dtype=dtype).to(accelerator) for _ in range(2))
    optimizer, resumed = (OPTIMIZERS[name](each.parameters()) for each in (layer, twin))
    gradients = [np.ones_like(parameter) for parameter in layer.parameters()]
    optimizer.step(gradients)
    assert {type(x) for x in optimizer.state_dict().values()} == {np.ndarray}
    resumed.load_state_dict(optimizer.state_dict())
    twin.load_state_dict(layer.state_dict())
    for each in (optimizer, resumed):
        each.step(gradients)
    assert_equal(twin.state_dict(), layer.state_dict())
    assert_equal(resumed.state_dict(), optimizer.state_dict())


def test_an_optimizer_copied_apart_from_its_model_is_refused(accelerator):
    gain = nn.Parameter(to_device(np.ones(2, np.float32), accelerator))
    optimizer = copy.deepcopy(nn.SGD([gain]))
    with Tape() as tape:
        loss = gain.sum()
    with pytest.raises(RuntimeError, match="apart from its model"):
        optimizer.step(tape.gradient(loss, optimizer.parameters))


def test_a_parameter_cannot_be_written_through_a_view(accelerator):
    gain = nn.Parameter(to_device(np.ones(2, np.float32), accelerator))
    with pytest.raises(ValueError, match="read-only"):
        gain[:][...] = 0


def test_an_input_or_a_gradient_on_the_host_is_refused(accelerator):
    layer = nn.ConvTranspose1d(1, 1, 2, bias=False).to(accelerator)
    with pytest.raises(ValueError, match="different devices"):
        layer(np.ones((1, 1, 3), np.float32))
    with pytest.raises(ValueError, match=f"is on cpu, but its parameter is on {accelerator}"):
        nn.SGD(layer.parameters()).step([np.ones((1, 1, 2))])


def test_a_module_that_cannot_move_stays_where_it_was():
    layer = nn.ConvTranspose1d(1, 1, 2)
    with pytest.raises(RuntimeError, match=r"(?i)cuda"):
        layer.to("cuda:99")
    assert layer.weight.device == "cpu"
