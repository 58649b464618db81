"""Modules find their Parameters, chain, copy and train."""

import collections
import copy
import dataclasses
import functools
import pickle
import types

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.processes import in_fresh_process

import pyinterp
from pyinterp import nn


class Residual(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.body = nn.ConvTranspose1d(channels, channels, 3, padding=1, rng=0)
        self.gain = nn.Parameter(np.float32(0.5))

    def forward(self, x, shift=0):
        return x + self.gain * self.body(x) + shift


def small_model():
    return nn.Sequential(nn.ConvTranspose1d(1, 2, 4, 2, "same", rng=0), np.tanh, Residual(2))


def names(module):
    return [name for name, _ in module.named_parameters()]


@pytest.fixture
def x(rng):
    return rng.standard_normal((3, 1, 5), np.float32)


def modules_loaded_by_the_import():
    import sys

    import numpy  # noqa: F401

    before = set(sys.modules)
    import pyinterp

    return pyinterp.nn.Adam.__name__, sorted(set(sys.modules) - before)


def test_importing_the_package_gives_nn_without_loading_random_generators():
    name, loaded = in_fresh_process(modules_loaded_by_the_import)
    assert name == "Adam"
    assert "numpy.random" not in loaded


def test_a_model_gives_an_array_outside_a_tape_and_a_tensor_inside(x):
    model = small_model()
    plain = model(x)
    with pyinterp.Tape():
        recorded = model(x)
    assert type(plain) is np.ndarray
    assert type(recorded) is pyinterp.Tensor
    assert_array_equal(recorded.numpy(), plain, strict=True)


def test_grad_of_a_models_input_is_an_array(x):
    model = small_model()
    with pyinterp.Tape() as tape:
        watched = tape.watch(x)
        loss = model(watched).sum()
    gradient = pyinterp.grad(lambda x: model(x).sum())(x)
    assert type(gradient) is np.ndarray
    assert_array_equal(gradient, tape.gradient(loss, watched))


def test_a_call_passes_its_arguments_to_forward(x):
    block = Residual(1)
    assert_array_equal(block(x, shift=1), block(x) + 1)


def test_a_module_without_forward_says_so():
    with pytest.raises(NotImplementedError, match="Module must define forward"):
        nn.Module()(1)


def test_parameters_are_found_in_containers_and_despite_cycles():
    model = nn.Module()
    model.blocks = [np.tanh, (nn.Parameter([1.0]),)]
    model.heads = {"left": nn.ConvTranspose1d(1, 1, 1, bias=False)}
    model.heads["left"].owner = model
    model.constant = np.ones(3)
    assert names(model) == ["blocks.1.0", "heads.left.weight"]


@dataclasses.dataclass
class Record:
    member: object


CONTAINERS = {
    "set": lambda x: {x},
    "deque": lambda x: collections.deque([[x]]),
    "UserDict": lambda x: collections.UserDict(a=x),
    "mappingproxy": lambda x: types.MappingProxyType({"a": x}),
    "SimpleNamespace": lambda x: types.SimpleNamespace(a=x),
    "Record": Record,
    "partial": functools.partial,
    "ndarray": lambda x: np.array([x], object),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_parameters_that_only_another_container_holds_are_refused(kind):
    model, layer = nn.Module(), nn.ConvTranspose1d(1, 1, 1, bias=False)
    model.blocks = [CONTAINERS[kind](np.tanh), CONTAINERS[kind](layer)]
    for call in (model.parameters, model.state_dict, lambda: model.load_state_dict({})):
        with pytest.raises(TypeError, match=rf"blocks\.1 is a {kind} .* neither trained nor saved"):
            call()
    model.layer = layer
    assert names(model) == ["layer.weight"]


def test_a_module_may_refer_to_a_record_that_holds_it_and_others():
    model = small_model()
    model.trainer = Record([model, small_model()])
    assert names(model) == names(small_model())


def test_two_parameters_cannot_share_a_name():
    model = nn.Module()
    model.gains = {1: nn.Parameter(1.0), "1": nn.Parameter(2.0)}
    with pytest.raises(ValueError, match=r"two Parameters have the name 'gains\.1'"):
        model.state_dict()


class Slotted(Residual):
    __slots__ = ("note",)


def test_a_subclass_with_slots_is_pickled_whole():
    model = Slotted(1)
    model.note = "kept"
    twin = pickle.loads(pickle.dumps(model))
    assert (twin.note, names(twin)) == ("kept", names(model))


def test_a_shared_layer_is_trained_once_and_stored_under_both_names():
    layer = nn.ConvTranspose1d(1, 1, 1, bias=False, weight_init=nn.init.constant(3))
    model = nn.Sequential(layer, layer)
    assert names(model) == ["0.weight"]
    assert list(model.state_dict()) == ["0.weight", "1.weight"]
    with pyinterp.Tape() as tape:
        loss = model(np.ones((1, 1), np.float32)).sum()
    assert_array_equal(tape.gradient(loss, model.parameters()), [[[[6]]]])


def test_an_array_cannot_take_a_parameters_place():
    layer = nn.ConvTranspose1d(1, 1, 1)
    with pytest.raises(TypeError, match=r"call weight\.assign"):
        layer.weight = layer.weight - 0.1
    layer.weight, layer.bias = nn.Parameter(np.full((1, 1, 1), 2, np.float32)), None
    assert names(layer) == ["weight"]
    assert_array_equal(layer(np.ones((1, 1), np.float32)), [[2]])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_duplicate_computes_the_same_and_shares_nothing(duplicate, x):
    model = nn.Sequential(small_model(), nn.Upsample(scale_factor=2))
    model.tied = model[0][0].weight
    twin, expected = duplicate(model), model(x)
    for parameter in model.parameters():
        parameter.assign(np.zeros(parameter.shape))
    assert_array_equal(twin(x), expected)
    assert twin.tied is twin[0][0].weight


@pytest.mark.parametrize("change", ["step", "load"])
def test_a_change_after_recording_leaves_the_gradients_as_they_were(change, x):
    model = small_model()
    with pyinterp.Tape() as tape:
        watched = tape.watch(x)
        loss = (model(watched) ** 2).sum()
    sources, before = [watched, *model.parameters()], model(x)
    expected = tape.gradient(loss, sources)
    if change == "step":
        nn.SGD(model.parameters(), lr=1).step(expected[1:])
    else:
        model.load_state_dict({name: value + 1 for name, value in model.state_dict().items()})
    assert not np.array_equal(model(x), before)
    np.testing.assert_equal(tape.gradient(loss, sources), expected)


def test_training_recovers_a_known_layer(rng):
    teacher, student = (nn.ConvTranspose2d(2, 1, 4, 2, 1, rng=seed) for seed in (1, 2))
    teacher.bias.assign([0.5])
    x = rng.standard_normal((4, 2, 8, 8), np.float32)
    target = teacher(x)
    optimizer = nn.SGD(student.parameters(), lr=0.5, momentum=0.5)
    for _ in range(100):
        with pyinterp.Tape() as tape:
            loss = np.mean((student(x) - target) ** 2)
        optimizer.step(tape.gradient(loss, optimizer.parameters))
    for name, expected in teacher.state_dict().items():
        assert_allclose(student.state_dict()[name], expected, atol=1e-5)


def test_a_sequential_is_indexed_like_a_list_and_a_slice_keeps_the_names(x):
    model = small_model()
    assert len(model) == 3
    assert list(model) == [model[0], np.tanh, model[-1]]
    assert names(model[1:]) == ["2.gain", "2.body.weight", "2.body.bias"]
    assert_array_equal(model[1:](model[:1](x)), model(x))
    with pytest.raises(IndexError, match="index 3 is out of range for 3 layers"):
        model[3]


def test_a_mapping_names_the_layers():
    model = nn.Sequential({"up": nn.ConvTranspose1d(1, 1, 2), "act": np.tanh})
    assert names(model) == ["up.weight", "up.bias"]
    assert model["act"] is np.tanh
    with pytest.raises(ValueError, match="'up', 'act', not 'down'"):
        model["down"]
    assert model.up is model[0]


@pytest.mark.parametrize(
    ("layers", "error", "message"),
    [
        ((np.tanh, "relu"), TypeError, "layer 1 must be a Module or a function, not 'relu'"),
        (([np.tanh],), TypeError, "layer 0 must be"),
        ((nn.Upsample,), TypeError, "layer 0 must be"),
        (({"forward": np.tanh},), ValueError, "not 'forward'"),
        (({"a.b": np.tanh},), ValueError, "not 'a.b'"),
    ],
)
def test_a_sequential_refuses_bad_layers(layers, error, message):
    with pytest.raises(error, match=message):
        nn.Sequential(*layers)


def test_printing_a_model_shows_its_layers():
    assert repr(small_model()[:2]).splitlines() == [
        "Sequential(",
        "  (0): ConvTranspose1d(1, 2, kernel_size=(4,), stride=(2,), padding='same',"
        " output_padding=(0,), groups=1, dilation=(1,), bias=True)",
        "  (1): <ufunc 'tanh'>",
        ")",
    ]


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("autograd.parameter", "Parameter"),
        ("nn._conv_transpose", "ConvTranspose1d ConvTranspose2d ConvTranspose3d"),
        ("nn._module", "Module"),
        ("nn._optimizers", "Adam SGD"),
        ("nn._sequential", "Sequential"),
        ("nn._upsample", "Upsample"),
    ],
)
def test_classes_are_where_stored_pickles_look_for_them(module, names):
    for name in names.split():
        assert pickle.loads(f"cpyinterp.{module}\n{name}\n.".encode()) is getattr(nn, name)
