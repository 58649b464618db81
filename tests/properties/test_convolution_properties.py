"""Transposed convolutions of drawn layers, and their gradients, against the reference."""

import numpy as np
from support.convolution_checks import assert_results_are_exact
from support.convolution_reference import Geometry
from support.strategies import FLOATS, batches, for_many_cases


@for_many_cases
def test_conv_transpose(draws):
    rank, groups = draws.pick([1, 2, 2, 2, 3]), draws.pick([1, 1, 1, 2, 17])
    widths = [1, 1, 2, 3] if groups > 2 else [1, 2, 3, 8, 17, 40]
    inputs, outputs = groups * draws.pick(widths), draws.pick(widths)

    def per_axis(choices):
        return [draws.pick(choices) for _ in range(rank)]

    kernel = per_axis([1, 2, 3, 4, 4] if rank < 3 else [1, 2, 3])
    options = {"stride": per_axis([1, 2, 2, 3]), "dilation": per_axis([1, 1, 1, 2])}
    options |= {
        "groups": groups,
        "padding": draws.pick([0, "same", [(k - 1) // 2 for k in kernel]]),
    }
    lengths = [min(n, 17) if rank == 2 else n for n in draws.shape(rank)]
    shapes = [(draws.draw(batches), inputs, *lengths), (inputs, outputs, *kernel)]
    shapes += draws.pick([[], [(groups * outputs,)]])
    dtype = draws.pick(FLOATS)
    arrays = [draws.array(shape, dtype) for shape in shapes]
    dy = draws.array(Geometry(*shapes[:2], **options).output_shape, dtype)
    if (oddity := draws.pick([None, None, None, np.nan, np.inf])) and arrays[0].size:
        arrays[0] = arrays[0].copy(order="K")
        arrays[0].flat[draws.rng.integers(arrays[0].size)] = oddity
    assert_results_are_exact(arrays, dy, options)
