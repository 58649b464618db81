"""Training resumes exactly from a stored state, and never with a model that cannot learn."""

import copy
import pickle
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from pyinterp import Tape, nn

OPTIMIZERS = {
    "SGD": partial(nn.SGD, lr=0.01),
    "momentum": partial(nn.SGD, lr=0.01, momentum=0.9, dampening=0.5, weight_decay=0.1),
    "nesterov": partial(nn.SGD, lr=0.01, momentum=0.9, nesterov=True),
    "Adam": partial(nn.Adam, lr=1e-4, betas=(0.8, 0.9), eps=1e-6, weight_decay=0.1),
}
DUPLICATES = {"deepcopy": copy.deepcopy, "pickle": lambda x: pickle.loads(pickle.dumps(x))}
APART = r"pickled or copied apart from its model: parameters\[\d\].*load_state_dict"

with_each_duplicate = pytest.mark.parametrize("duplicate", DUPLICATES.values(), ids=DUPLICATES)


class Model(nn.Module):
    def __init__(self, seed=0, dtype=np.float32):
        self.body, self.spare = (nn.ConvTranspose1d(1, 2, 3, rng=seed, dtype=dtype) for _ in "ab")
        self.gain = nn.Parameter(np.array(0.7, dtype))

    def forward(self, x):
        return self.gain * self.body(x.astype(self.gain.dtype))


def loss_of(model):
    return np.square(model(np.arange(4.0)[None]) - 1).mean()


def train(model, optimizer, steps=1):
    for _ in range(steps):
        with Tape() as tape:
            loss = loss_of(model)
        optimizer.step(tape.gradient(loss, optimizer.parameters))


def trained(make=nn.Adam, dtype=np.float32, steps=2):
    model = Model(0, dtype)
    optimizer = make(model.parameters())
    train(model, optimizer, steps)
    return model, optimizer


def bits(*owners):
    return [{name: x.tobytes() for name, x in each.state_dict().items()} for each in owners]


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("steps", [0, 3])
def test_training_resumes_bit_for_bit_from_npz_files(name, dtype, steps, tmp_path):
    model, optimizer = trained(OPTIMIZERS[name], dtype, steps)
    optimizer.lr /= 3
    twin = Model(1, dtype)
    resumed = type(optimizer)(twin.parameters())
    train(twin, resumed)
    for source, target in [(optimizer, resumed), (model, twin)]:
        np.savez(tmp_path / "state.npz", **source.state_dict())
        with np.load(tmp_path / "state.npz") as file:
            target.load_state_dict(file)
    train(model, optimizer, 5)
    train(twin, resumed, 5)
    assert bits(twin, resumed) == bits(model, optimizer)


def test_the_names_and_dtypes_are_fixed():
    parameters = [nn.Parameter(np.ones(2, np.float16)), nn.Parameter(1.0)]
    state = nn.SGD(parameters, momentum=0.5).state_dict()
    assert [(name, x.dtype.str[1:]) for name, x in state.items()] == [
        ("step", "i8"),
        *((name, "f8") for name in ("lr", "momentum", "dampening", "weight_decay")),
        ("nesterov", "b1"),
        ("0.momentum_buffer", "f4"),
        ("0.float32", "f4"),
        ("1.momentum_buffer", "f8"),
    ]


def test_an_optimizer_shares_no_array_with_a_state():
    _, optimizer = trained(dtype=np.float16)
    before, state = bits(optimizer), optimizer.state_dict()
    optimizer.load_state_dict(state)
    for array in [*state.values(), *optimizer.state_dict().values()]:
        array[...] = 9
    assert bits(optimizer) == before


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"4.exp_avg": ...}, ValueError, r"lacks the keys \['4.exp_avg'\]$"),
        ({"lr": ..., "step": ...}, ValueError, r"lacks the keys \['step', 'lr'\]$"),
        ({"momentum": 0.5}, ValueError, r"unexpected keys \['momentum'\]"),
        ({"4.exp_avg": np.ones(3)}, ValueError, r"4.exp_avg.*\(3,\), but the optimiser has \(2,\)"),
        ({"4.exp_avg": np.ones(2, int)}, TypeError, "4.exp_avg.*real floats"),
        ({"4.exp_avg": [0, 1e39]}, ValueError, "4.exp_avg.*too large for float32"),
        ({"step": 1.5}, TypeError, "'step'.*must be an integer"),
        ({"step": -1}, ValueError, "'step'.*must not be negative"),
        ({"lr": np.nan}, ValueError, "lr must be finite"),
        ({"betas": [0.5, 1]}, ValueError, "betas must be two numbers"),
    ],
)
def test_a_bad_state_is_named_and_changes_nothing(changes, error, message):
    _, optimizer = trained()
    before = bits(optimizer)
    state = trained(OPTIMIZERS["Adam"], steps=3)[1].state_dict() | changes
    with pytest.raises(error, match=message):
        optimizer.load_state_dict({name: x for name, x in state.items() if x is not ...})
    assert bits(optimizer) == before


def test_a_path_is_not_a_state():
    with pytest.raises(TypeError, match="mapping from names to arrays, not str"):
        trained()[1].load_state_dict("adam.npz")


@with_each_duplicate
@pytest.mark.parametrize("origin", ["duplicate", "original", "fresh"])
@pytest.mark.parametrize("sources", ["optimizer", "model"])
def test_an_optimizer_duplicated_apart_is_refused_at_its_first_step(duplicate, origin, sources):
    model, optimizer = trained()
    optimizer = duplicate(duplicate(optimizer))
    model = {"duplicate": duplicate(model), "original": model, "fresh": Model(1)}[origin]
    before = bits(optimizer)
    with Tape() as tape:
        loss = loss_of(model)
    parameters = model.parameters() if sources == "model" else optimizer.parameters
    with pytest.raises(RuntimeError, match=APART):
        optimizer.step(tape.gradient(loss, parameters))
    assert bits(optimizer) == before


@with_each_duplicate
def test_a_penalty_on_the_copies_does_not_hide_them(duplicate):
    model, optimizer = map(duplicate, trained())
    with Tape() as tape, pytest.raises(RuntimeError, match=APART):
        loss = loss_of(model) + sum((p * p).sum() for p in optimizer.parameters)
        optimizer.step(tape.gradient(loss, optimizer.parameters))


@with_each_duplicate
def test_one_of_two_models_or_a_bare_parameter_left_behind_is_refused(duplicate):
    model, gain = Model(), nn.Parameter([2.0])
    model, optimizer = duplicate((model, nn.SGD([*model.parameters(), gain])))
    with Tape() as tape:
        loss = (gain * loss_of(model)).sum()
    with pytest.raises(RuntimeError, match=r"apart from its model: parameters\[5\]"):
        optimizer.step(tape.gradient(loss, optimizer.parameters))


@with_each_duplicate
def test_the_fix_that_the_error_names_resumes_exactly(duplicate):
    model, optimizer = trained()
    twin, stray = duplicate(model), duplicate(optimizer)
    resumed = nn.Adam(twin.parameters())
    resumed.load_state_dict(stray.state_dict())
    train(model, optimizer)
    train(twin, resumed)
    assert bits(twin, resumed) == bits(model, optimizer)


@with_each_duplicate
def test_gradients_that_are_truly_zero_raise_no_alarm(duplicate):
    model, bare = Model(), nn.Parameter(np.float32(5))
    groups = model.spare.parameters(), [bare], model.parameters()
    model, *optimizers = duplicate((model, *map(nn.SGD, groups)))
    teacher, before = duplicate(model), bits(model)
    for loss in (lambda: loss_of(teacher), lambda: 0 * loss_of(model)):
        with Tape() as tape:
            target = loss()
        for optimizer in optimizers:
            optimizer.step(tape.gradient(target, optimizer.parameters))
    assert bits(model) == before


@with_each_duplicate
def test_an_optimizer_duplicated_alone_may_serve_a_model_made_of_its_parameters(duplicate):
    model, optimizer = trained()
    alone, twin = duplicate(optimizer), Model(1)
    twin.gain, twin.body.weight, twin.body.bias = alone.parameters[:3]
    train(twin, alone, 2)
    train(model, optimizer, 2)
    assert bits(alone) == bits(optimizer)


def load(name):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("NumPy 2 wrote the arrays")
    return pickle.loads((Path(__file__).parents[1] / "data" / name).read_bytes())


@pytest.fixture
def released():
    """Pickles that version 0.1.0 wrote after two steps, and its weights after two more.

    The steps were those of `take_two_fixed_steps`, and `apart` is two pickles.
    """
    return load("training_0.1.0.pickle")


def take_two_fixed_steps(optimizer):
    for _ in range(2):
        optimizer.step(
            [np.cos(np.arange(p.size)).round(2).reshape(p.shape) for p in optimizer.parameters]
        )


@pytest.mark.parametrize("name", ["SGD", "Adam"])
@pytest.mark.parametrize("through_a_state", [False, True])
def test_a_released_pickle_resumes_exactly(released, name, through_a_state):
    model, optimizer = pickle.loads(released[name]["together"])
    if through_a_state:
        state, optimizer = optimizer.state_dict(), getattr(nn, name)(model.parameters())
        optimizer.load_state_dict(state)
    take_two_fixed_steps(optimizer)
    assert_equal(model.state_dict(), released[name]["later"])
    train(lambda x: model[0](x.astype(np.float32)), optimizer)


def test_released_pickles_that_were_made_apart_are_refused(released):
    model, optimizer = map(pickle.loads, released["Adam"]["apart"])
    with pytest.raises(RuntimeError, match=APART):
        train(lambda x: model[0](x.astype(np.float32)), optimizer)


@pytest.mark.parametrize("name", ["1d SGD", "1d momentum", "2d nesterov", "2d Adam", "3d Adam"])
def test_each_released_layer_and_optimizer_resumes(name):
    """As `released`, with each kind of layer, three dtypes, and what the later model computed."""
    stored = load("layers_0.1.0.pickle")[name]
    model, optimizer = pickle.loads(stored["together"])
    take_two_fixed_steps(optimizer)
    assert_equal(model.state_dict(), stored["later"])
    with Tape() as tape:
        output = model(stored["input"])
        loss = np.square(output).sum()
    results = [output.numpy(), *tape.gradient(loss, optimizer.parameters)]
    for result, expected in zip(results, [stored["output"], *stored["gradients"]], strict=True):
        assert result.dtype == expected.dtype
        # Instruction sets round differently.
        assert_allclose(result, expected, 0, 16 * np.finfo(result.dtype).eps * abs(expected).max())
