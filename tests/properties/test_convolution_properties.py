"""Transposed convolutions of drawn layers, and their gradients, against the reference."""

import numpy as np
from support import reference
from support.checks import assert_matches
from support.convolution_checks import assert_results_are_exact, exact_results
from support.convolution_reference import Geometry
from support.strategies import BATCHES, FLOATS, for_many_cases

import pyinterp
from pyinterp import nn


def draw_layer(draws):
    """The shapes of the input and the weight, and the options."""
    rank, groups = draws.pick([1, 2, 2, 2, 3]), draws.pick([1, 1, 1, 2, 17])
    widths = [1, 1, 2, 3] if groups > 2 else [1, 2, 3, 8, 17, 40]
    inputs, outputs = groups * draws.pick(widths), draws.pick(widths)
    kernel = draws.per_axis([1, 2, 3, 4, 4] if rank < 3 else [1, 2, 3], rank)
    stride = draws.per_axis([1, 2, 2, 3, 4] if rank < 3 else [1, 2], rank)
    options = {"stride": stride, "dilation": draws.per_axis([1, 1, 1, 2], rank), "groups": groups}
    halves = [(k - 1) // 2 for k in kernel]
    options["padding"] = draws.pick([0, "same", halves, [(0, k - 1) for k in kernel]])
    if options["padding"] != "same" and draws.flag():
        options["output_padding"] = [s - 1 for s in stride]
    lengths = [min(n, [300, 17, 6][rank - 1]) for n in draws.shape(rank)]
    return (draws.pick(BATCHES), inputs, *lengths), (inputs, outputs, *kernel), options


@for_many_cases
def test_conv_transpose(draws):
    *shapes, options = draw_layer(draws)
    shapes += draws.pick([[], [(options["groups"] * shapes[1][1],)]])
    dtype = draws.pick(FLOATS)
    arrays = [draws.array(shape, dtype) for shape in shapes]
    arrays.append(draws.array(Geometry(*shapes[:2], **options).output_shape, dtype))
    oddity, tainted = draws.pick([None, None, None, np.nan, np.inf]), draws.pick([0, 0, 1, -1])
    if oddity and arrays[tainted].size:
        arrays[tainted] = arrays[tainted].copy(order="K")
        arrays[tainted].flat[draws.rng.integers(arrays[tainted].size)] = oddity
    assert_results_are_exact(arrays[:-1], arrays[-1], options)


@for_many_cases
def test_a_step_of_training(draws):
    shape, (inputs, outputs, *kernel), options = draw_layer(draws)
    layer = getattr(nn, f"ConvTranspose{len(kernel)}d")(
        inputs, outputs * options["groups"], kernel, **options, rng=draws.rng, dtype=np.float64
    )
    model, x = nn.Sequential(nn.Upsample(shape[2:]), layer), draws.rng.random((*shape[:2], *kernel))
    before = [np.array(value) for value in model.state_dict().values()]
    with pyinterp.Tape() as tape:
        y = model(x)
    dy = draws.array(y.shape, "float64")
    exact, _, *gradients = exact_results(
        [reference.interpolate(x, shape[2:]), *before], dy, options
    )
    assert_matches(y.numpy(), exact)

    is_adam = draws.flag()
    optimizer = nn.Adam(model.parameters(), 1, eps=1) if is_adam else nn.SGD(model.parameters(), 1)
    optimizer.step(tape.gradient(y, model.parameters(), dy))
    for new, old, g in zip(model.state_dict().values(), before, gradients, strict=True):
        assert_matches(
            new, old - (g / (abs(g) + 1) if is_adam else g), magnitude=max(1, dy.size**0.5)
        )
