"""`grid_sample` and `affine_grid`, and the reference that judges them, against PyTorch."""

import numpy as np
import pytest
from support import geometry, point_reference
from support.checks import assert_matches
from support.dtypes import random_array
from support.torch_gradients import from_torch

import pyinterp

torch = pytest.importorskip("torch", reason="parity with PyTorch needs PyTorch")
functional = torch.nn.functional

PROBLEMS = [
    *((lengths, m) for lengths in [(7, 10), (1, 2)] for m in ("nearest", "bilinear", "bicubic")),
    *((lengths, m) for lengths in [(4, 7, 5), (2, 1, 3)] for m in ("nearest", "bilinear")),
]

pytestmark = pytest.mark.parametrize("corners", [False, True])
for_each_padding = pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])


def assert_parity(ours, theirs, arrays, rng, slack=1):
    y, dy, gradients = from_torch(theirs, arrays, rng)
    actual, pullback = pyinterp.vjp(ours, *arrays)
    for result, expected in zip([actual, *pullback(dy)], [y, *gradients], strict=True):
        assert result.dtype == expected.dtype
        assert_matches(result, expected, slack=slack)


def assert_grid_sample_parity(x, grid, options, rng, slack=1):
    assert_parity(
        lambda *arrays: pyinterp.grid_sample(*arrays, *options),
        lambda *tensors: functional.grid_sample(*tensors, *options),
        [x, grid],
        rng,
        slack,
    )


def scattered(rng, lengths, corners):
    points = (2, *(3, 9, 14)[-len(lengths) :])
    grids = [geometry.grid(points, lengths, corners, margin)(rng) for margin in (1, 12)]
    return random_array(rng, (2, 3, *lengths)), np.concatenate(grids, 1)


def lattice(lengths, corners, step, margin):
    """An image's grid of all multiples of `step`. It is exact if the image spans 2**k pixels."""
    lines = [np.arange(-margin, n - 1 + margin + step / 2, step) for n in lengths]
    positions = np.stack(np.meshgrid(*lines, indexing="ij"), -1)
    return geometry.to_grid(positions[None], lengths, corners)


@for_each_padding
@pytest.mark.parametrize(("lengths", "mode"), PROBLEMS, ids=str)
def test_the_reference_has_pytorchs_values_and_gradients(lengths, mode, padding, corners, rng):
    x, grid = scattered(rng, lengths, corners)
    options = {"mode": mode, "padding_mode": padding, "align_corners": corners}
    y, dy, gradients = from_torch(lambda *t: functional.grid_sample(*t, **options), [x, grid], rng)
    assert_matches(point_reference.grid_sample(x, grid, **options), y)
    exact = point_reference.grid_sample_gradients(x, grid, dy, **options)
    for actual, expected in zip(exact, gradients, strict=True):
        assert_matches(actual, expected)


@for_each_padding
@pytest.mark.parametrize(("lengths", "mode"), PROBLEMS, ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.usefixtures("on_every_device")
def test_grid_sample_has_pytorchs_values_and_gradients(dtype, lengths, mode, padding, corners, rng):
    x, grid = (array.astype(dtype) for array in scattered(rng, lengths, corners))
    # PyTorch computes positions in the grid's dtype.
    slack = 8 if dtype == "float32" else 1
    assert_grid_sample_parity(x, grid, (mode, padding, corners), rng, slack)


@for_each_padding
@pytest.mark.parametrize("spans", [(4, 8), (2, 4, 2)], ids=str)
@pytest.mark.usefixtures("on_every_device")
def test_nearest_breaks_ties_as_pytorch_does(spans, padding, corners, rng):
    lengths = [span + corners for span in spans]
    x, grid = random_array(rng, (1, 1, *lengths)), lattice(lengths, corners, 0.5, 6)
    options = ("nearest", padding, corners)
    expected = functional.grid_sample(torch.tensor(x), torch.tensor(grid), *options)
    for function in (point_reference.grid_sample, pyinterp.grid_sample):
        np.testing.assert_array_equal(function(x, grid, *options), expected.numpy())


@for_each_padding
@pytest.mark.parametrize(
    ("spans", "mode"), [((4, 8), "bilinear"), ((4, 8), "bicubic"), ((2, 4, 2), "bilinear")], ids=str
)
@pytest.mark.usefixtures("on_every_device")
def test_an_identity_grid_has_pytorchs_gradients(spans, mode, padding, corners, rng):
    lengths = [span + corners for span in spans]
    x, grid = random_array(rng, (1, 2, *lengths)), lattice(lengths, corners, 1, 0)
    assert_grid_sample_parity(x, grid, (mode, padding, corners), rng)


# PyTorch warns about its own history when an axis has length 1.
@pytest.mark.filterwarnings("ignore:Since version 1.3.0")
@pytest.mark.parametrize("size", [(2, 3, 5, 8), (1, 1, 1, 7), (3, 2, 4, 5, 6), (2, 1, 3, 1, 1)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.usefixtures("on_every_device")
def test_affine_grid_has_pytorchs_values_and_gradients(dtype, size, corners, rng):
    theta = random_array(rng, (size[0], len(size) - 2, len(size) - 1), dtype)
    expected = functional.affine_grid(torch.tensor(theta), size, corners).numpy()
    assert_matches(expected, point_reference.affine_grid(theta, size, corners))
    assert_parity(
        lambda theta: pyinterp.affine_grid(theta, size, corners),
        lambda theta: functional.affine_grid(theta, size, corners),
        [theta],
        rng,
    )


@pytest.mark.parametrize("shape", [(2, 3, 9, 12), (2, 2, 5, 6, 7)])
@pytest.mark.usefixtures("on_every_device")
def test_a_spatial_transformer_has_pytorchs_gradients(shape, corners, rng):
    d = len(shape) - 2
    theta = np.eye(d, d + 1) + rng.normal(0, 0.2, (2, d, d + 1))

    def transformer(library):
        return lambda x, theta: library.grid_sample(
            x, library.affine_grid(theta, shape, corners), align_corners=corners
        )

    arrays = [random_array(rng, shape), theta]
    assert_parity(transformer(pyinterp), transformer(functional), arrays, rng)
