"""`interpolate`, and the reference that judges it elsewhere, against PyTorch."""

import numpy as np
import pytest
from support import reference
from support.checks import assert_matches, assert_within
from support.dtypes import random_array
from support.torch_gradients import from_torch

import pyinterp

torch = pytest.importorskip("torch", reason="parity with PyTorch needs PyTorch")

# PyTorch rounds nearest positions in float32 and copies any axis that keeps its length, so no
# target here puts a position on an inexact tie or scales an axis to its own length.
TARGETS = [
    {"size": (19, 29, 17)},
    {"size": (5, 3, 4)},
    {"size": (23, 5, 1)},
    {"size": (1, 13, 14)},
    {"scale_factor": 2},
    {"scale_factor": 0.5},
    {"scale_factor": (1.73, 0.61, 2.37)},
    {"scale_factor": (1.73, 0.61, 2.37), "recompute_scale_factor": True},
]
SHAPE = (2, 3, 11, 13, 7)
MODES = [
    *((rank, {"mode": m}) for rank in (1, 2, 3) for m in ("nearest", "nearest-exact", "area")),
    *(
        (rank, {"mode": mode, "align_corners": corners})
        for rank, mode in [(1, "linear"), (2, "bilinear"), (3, "trilinear"), (2, "bicubic")]
        for corners in (False, True)
    ),
    *((2, {"mode": mode, "antialias": True}) for mode in ("bilinear", "bicubic", "lanczos")),
]


def label(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else None


def interpolated_by_torch(x, options, rng):
    try:
        y, dy, (dx,) = from_torch(lambda x: torch.nn.functional.interpolate(x, **options), [x], rng)
    except NotImplementedError:
        if options["mode"] != "lanczos":
            raise
        pytest.skip("this PyTorch has no Lanczos")
    return y, dy, dx


@pytest.fixture(params=TARGETS, ids=label)
def target(request, rank):
    return {k: v[:rank] if isinstance(v, tuple) else v for k, v in request.param.items()}


@pytest.mark.parametrize(("rank", "mode"), MODES, ids=label)
def test_the_reference_has_pytorchs_values_and_gradients(rank, mode, target, rng):
    x, options = random_array(rng, SHAPE[: rank + 2]), mode | target
    y, dy, dx = interpolated_by_torch(x, options, rng)
    exact = reference.interpolate_map(x.shape, **options)
    assert_matches(exact.forward(x), y)
    assert_matches(exact.transpose(dy), dx)


@pytest.mark.parametrize(("rank", "mode"), MODES, ids=label)
@pytest.mark.usefixtures("on_every_device")
def test_interpolate_has_pytorchs_values_and_gradients(rank, mode, target, rng):
    x, options = random_array(rng, SHAPE[: rank + 2]), mode | target
    y, dy, dx = interpolated_by_torch(x, options, rng)
    actual, pullback = pyinterp.vjp(lambda x: pyinterp.interpolate(x, **options), x)
    assert_matches(actual, y)
    assert_matches(pullback(dy)[0], dx)


@pytest.mark.parametrize("factor", [0.29, 0.57, 1.1, 1.15, 1 / 3])
def test_a_scale_factor_gives_pytorchs_shape_even_where_the_product_rounds_down(factor):
    expected = torch.nn.functional.interpolate(torch.ones(1, 1, 100, 3), scale_factor=(factor, 1))
    y = pyinterp.interpolate(np.ones((1, 1, 100, 3)), scale_factor=(factor, 1))
    assert y.shape == expected.shape


@pytest.mark.parametrize(("method", "corners"), [("nearest", None), ("bilinear", True)])
@pytest.mark.usefixtures("on_every_device")
def test_upscale2d_is_pytorchs_floor_nearest_or_corner_aligned_bilinear(method, corners, rng):
    x = random_array(rng, (2, 3, 5, 7))
    y, dy, dx = interpolated_by_torch(
        x, {"size": (13, 16), "mode": method, "align_corners": corners}, rng
    )
    actual, pullback = pyinterp.vjp(lambda x: pyinterp.upscale2d(x, (13, 16), method), x)
    assert_matches(actual, y)
    assert_matches(pullback(dy)[0], dx)


@pytest.mark.usefixtures("on_every_device")
def test_channels_last_bytes_are_within_a_level_of_pytorch_and_laid_out_alike(rng):
    x = random_array(rng, (2, 40, 50, 3), "uint8").transpose(0, 3, 1, 2)
    options = {"size": (17, 23), "mode": "bilinear", "antialias": True}
    expected = torch.nn.functional.interpolate(torch.from_numpy(x), **options).numpy()
    y = pyinterp.interpolate(x, **options)
    assert y.strides == expected.strides
    assert_within(y, expected, 1)
