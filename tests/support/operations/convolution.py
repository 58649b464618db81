"""The operations of the convolution engine."""

import pyinterp

from .. import convolution_reference, dtypes
from .records import Input, Operation, Sample


def layer(name, shape, out_channels, kernel, groups=1, **options):
    """A sample with a bias. `shape` may lack the batch axis."""
    weight = (shape[-len(kernel) - 1], out_channels // groups, *kernel)
    batch = (0, None, None) if len(shape) == len(weight) else None
    return Sample(name, shape, weight, (out_channels,), batch=batch, groups=groups, **options)


def conv_transpose(function, samples, large_samples):
    inputs = [Input("input"), Input("weight"), Input("bias")]
    reference = convolution_reference.conv_transpose
    return Operation(function, reference, inputs, samples, large_samples, dtypes.FLOATS)


CONV_TRANSPOSE1D = conv_transpose(
    pyinterp.conv_transpose1d,
    samples=[
        layer("audio", (2, 9, 21), 7, (8,), stride=4, padding=2),
        layer("no_batch", (4, 19), 6, (3,), groups=2, dilation=3, output_padding=2),
        layer("overlap_add", (1, 18, 5), 1, (40,), stride=10, padding="same"),
    ],
    large_samples=[layer("one_signal", (1, 32, 1500), 24, (8,), stride=4, padding=2)],
)

CONV_TRANSPOSE2D = conv_transpose(
    pyinterp.conv_transpose2d,
    samples=[
        layer("dense", (2, 9, 4, 6), 18, (4, 4), stride=2, padding=1),
        layer("to_rgb", (1, 10, 4, 19), 3, (4, 4), stride=2, padding=1),
        layer("depthwise", (2, 9, 4, 11), 9, (4, 4), groups=9, stride=2, padding=1),
        layer("stride_1", (1, 5, 6, 10), 8, (3, 3), padding=1),
        layer("one_pixel", (3, 7, 1, 1), 10, (4, 3)),
        layer("gaps", (2, 4, 3, 5), 6, (2, 2), groups=2, stride=(3, 5), padding=[(0, 2), (3, 0)]),
    ],
    large_samples=[
        layer("one_image", (1, 40, 30, 34), 36, (4, 4), stride=2, padding=1),
        layer("to_rgb", (3, 24, 50, 60), 3, (4, 4), stride=2, padding=1),
        layer("depthwise", (2, 24, 60, 70), 24, (4, 4), groups=24, stride=2, padding=1),
    ],
)

CONV_TRANSPOSE3D = conv_transpose(
    pyinterp.conv_transpose3d,
    samples=[
        layer("blocks", (2, 6, 2, 3, 5), 5, (2, 2, 2), stride=2),
        layer("per_axis", (1, 3, 3, 4, 5), 4, (3, 1, 2), stride=(2, 1, 3), dilation=(2, 1, 4)),
    ],
    large_samples=[layer("one_volume", (1, 16, 12, 13, 14), 12, (3, 3, 3), stride=2)],
)

OPERATIONS = [CONV_TRANSPOSE1D, CONV_TRANSPOSE2D, CONV_TRANSPOSE3D]
