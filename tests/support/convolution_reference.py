"""The oracle for transposed convolution: its defining sum in float64, one tap at a time.

Only terms that exist are ever multiplied, so NaN and infinity land exactly where they should.
"""

import itertools

import numpy as np

from .reference import widen


def per_axis(value, rank):
    return [value] * rank if isinstance(value, int) else list(value)


class Geometry:
    """Which input and which tap meet in each output."""

    def __init__(
        self, x_shape, weight_shape, stride=1, padding=0, output_padding=0, groups=1, dilation=1
    ):
        self.kernel = weight_shape[2:]
        rank = len(self.kernel)
        self.groups, self.lengths = groups, x_shape[-rank:]
        self.strides, self.dilations = per_axis(stride, rank), per_axis(dilation, rank)
        self.starts, sizes = [], []
        for axis, extra in enumerate(per_axis(output_padding, rank)):
            n, k = self.lengths[axis], self.kernel[axis]
            uncropped = (n - 1) * self.strides[axis] + (k - 1) * self.dilations[axis] + 1 + extra
            if padding == "same":
                size = n * self.strides[axis]
                before = max(0, uncropped - size) // 2
            else:
                before, after = per_axis(per_axis(padding, rank)[axis], 2)
                size = uncropped - before - after
            self.starts.append(-before)
            sizes.append(size)
        self.output_shape = (*x_shape[: -rank - 1], groups * weight_shape[1], *sizes)
        self.sizes = tuple(sizes)

    def taps(self):
        """For each tap, indices of its weights, of the inputs it meets, and of their outputs."""
        for tap in itertools.product(*map(range, self.kernel)):
            pairs = [self._meetings(axis, k) for axis, k in enumerate(tap)]
            inputs, outputs = zip(*pairs, strict=True)
            yield (..., *tap), (..., *inputs), (..., *outputs)

    def _meetings(self, axis, k):
        i = np.arange(self.lengths[axis])
        j = self.starts[axis] + i * self.strides[axis] + k * self.dilations[axis]
        inside = (j >= 0) & (j < self.sizes[axis])
        if not inside.any():
            return slice(0), slice(0)
        i, j = i[inside], j[inside]
        return slice(i[0], i[-1] + 1), slice(j[0], j[-1] + 1, self.strides[axis])

    def grouped_data(self, array):
        """As (batch, group, channel, *spatial), whether or not it had a batch axis."""
        channels, *spatial = array.shape[-len(self.kernel) - 1 :]
        return widen(array).reshape(-1, self.groups, channels // self.groups, *spatial)

    def grouped_weight(self, weight):
        """As (group, input channel, output channel, *kernel)."""
        return widen(weight).reshape(self.groups, -1, *weight.shape[1:])


def conv_transpose(x, weight, bias=None, **options):
    geometry = Geometry(x.shape, weight.shape, **options)
    x, weight = geometry.grouped_data(x), geometry.grouped_weight(weight)
    y = geometry.grouped_data(np.zeros(geometry.output_shape))
    with np.errstate(invalid="ignore"):
        for tap, inputs, outputs in geometry.taps():
            y[outputs] += np.einsum("ngc...,gcf->ngf...", x[inputs], weight[tap])
        if bias is not None:
            y += widen(bias).reshape(geometry.groups, -1, *[1] * len(geometry.kernel))
    return y.reshape(geometry.output_shape)


def gradients(dy, x, weight, bias=None, **options):
    """For the input, the weight, and the bias if there is one."""
    geometry = Geometry(x.shape, weight.shape, **options)
    shapes = x.shape, weight.shape
    dy, x = geometry.grouped_data(dy), geometry.grouped_data(x)
    weight = geometry.grouped_weight(weight)
    dx, dweight = np.zeros(x.shape), np.zeros(weight.shape)
    space = "dhw"[: len(geometry.kernel)]
    with np.errstate(invalid="ignore"):
        for tap, inputs, outputs in geometry.taps():
            dx[inputs] += np.einsum("ngf...,gcf->ngc...", dy[outputs], weight[tap])
            dweight[tap] = np.einsum(f"ngc{space},ngf{space}->gcf", x[inputs], dy[outputs])
        dbias = np.einsum(f"ngf{space}->gf", dy).ravel()
    return [dx.reshape(shapes[0]), dweight.reshape(shapes[1]), *([] if bias is None else [dbias])]
