"""Saving and loading. People keep these names and shapes in files, so they must never change."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from pyinterp import nn


class Decoder(nn.Module):
    def __init__(self, seed=0, dtype=np.float32):
        shared = {"rng": np.random.default_rng(seed), "dtype": dtype, "bias_init": nn.init.normal()}
        self.body = nn.Sequential(
            nn.ConvTranspose2d(4, 6, (3, 2), groups=2, **shared),
            np.tanh,
            nn.Upsample(scale_factor=2),
            nn.ConvTranspose2d(6, 1, 1, bias=False, rng=seed, dtype=dtype),
        )
        self.gain = nn.Parameter(np.array(seed, dtype))
        self.heads = [nn.ConvTranspose1d(1, 2, 5, **shared), nn.ConvTranspose3d(2, 3, 4, **shared)]


def test_the_names_their_order_and_the_shapes_are_fixed():
    assert [(name, array.shape) for name, array in Decoder().state_dict().items()] == [
        ("gain", ()),
        ("body.0.weight", (4, 3, 3, 2)),
        ("body.0.bias", (6,)),
        ("body.3.weight", (6, 1, 1, 1)),
        ("heads.0.weight", (1, 2, 5)),
        ("heads.0.bias", (2,)),
        ("heads.1.weight", (2, 3, 4, 4, 4)),
        ("heads.1.bias", (3,)),
    ]


def test_the_state_is_plain_contiguous_arrays_that_the_module_does_not_share():
    model = Decoder()
    model.table = nn.Parameter(np.ones((2, 3), np.float32, order="F"))
    expected, state = model.state_dict(), model.state_dict()
    model.load_state_dict(state)
    for array in state.values():
        assert (type(array), array.dtype, array.flags.c_contiguous) == (np.ndarray, "f4", True)
        array[...] = np.nan
    assert_equal(model.state_dict(), expected)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_a_state_survives_an_npz_file(tmp_path, dtype):
    source, model = Decoder(1, dtype), Decoder(2, dtype)
    parameters = model.parameters()
    np.savez(tmp_path / "weights.npz", **source.state_dict())
    with np.load(tmp_path / "weights.npz") as file:
        model.load_state_dict(file)
    assert_equal(model.state_dict(), source.state_dict())
    # An optimiser that holds the Parameters goes on training this model.
    assert all(old is new for old, new in zip(parameters, model.parameters(), strict=True))


def test_another_models_parameters_can_be_loaded():
    source, model = Decoder(1), Decoder(2)
    model.load_state_dict(dict(source.named_parameters()))
    assert_equal(model.state_dict(), source.state_dict())


@pytest.mark.parametrize("stored", [np.float16, ml_dtypes.bfloat16, ">f4", np.float64])
@pytest.mark.parametrize("own", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_floats_are_rounded_to_the_modules_dtype(stored, own):
    state = {name: array.astype(stored) for name, array in Decoder(1).state_dict().items()}
    model = Decoder(2, own)
    model.load_state_dict(state)
    for name, array in model.state_dict().items():
        assert_array_equal(array, state[name].astype(own), strict=True)


@pytest.mark.parametrize("name", ["first", "second"])
def test_either_name_of_a_shared_parameter_loads_it_but_they_may_not_disagree(name):
    model = nn.Module()
    model.first = model.second = nn.Parameter(1.0)
    model.load_state_dict(model.state_dict() | {name: 2.0})
    with pytest.raises(ValueError, match=r"'first'.* and .*'second'.* differ"):
        model.load_state_dict({"first": 3.0, "second": 4.0})
    assert model.first.item() == 2


LAST = "heads.1.bias"


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({LAST: ...}, ValueError, r"lacks the keys \['heads.1.bias'\]$"),
        ({"extra": np.ones(1)}, ValueError, r"has the unexpected keys \['extra'\]"),
        ({LAST: ..., "b": np.ones(3)}, ValueError, r"lacks .*heads.1.bias.* unexpected .*'b'"),
        ({LAST: np.ones(1)}, ValueError, r"'heads.1.bias'\] has shape \(1,\), .* has \(3,\)"),
        ({"gain": np.ones(1), LAST: np.ones(4)}, ValueError, r"gain.*\(1,\).*bias.*\(4,\)"),
        ({LAST: np.ones(3, np.int8)}, TypeError, r"'heads.1.bias'\] must hold real floats.*int8"),
        ({LAST: np.ones(3, complex)}, TypeError, "heads.1.bias.*complex128"),
        ({LAST: None}, TypeError, "heads.1.bias.*object"),
        ({LAST: [[1.0], 2.0, 3.0]}, ValueError, "heads.1.bias.*not a regular array"),
        ({LAST: np.ma.ones(3)}, TypeError, "heads.1.bias.*masked"),
        ({LAST: [0, 1e39, 0]}, ValueError, r"heads.1.bias.*1e\+39.*too large for float32"),
    ],
)
def test_a_bad_state_is_named_and_changes_nothing(changes, error, message):
    model = Decoder(2)
    before = model.state_dict()
    state = Decoder(1).state_dict() | changes
    with pytest.raises(error, match=message):
        model.load_state_dict({name: value for name, value in state.items() if value is not ...})
    assert_equal(model.state_dict(), before)


def test_a_path_is_not_a_state():
    with pytest.raises(TypeError, match="mapping from names to arrays, not str"):
        Decoder().load_state_dict("weights.npz")
