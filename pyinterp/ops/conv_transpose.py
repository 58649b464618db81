"""`conv_transpose1d`, `2d` and `3d`: PyTorch's signatures, for the convolution engine."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._layout import Shape
from ..autograd import Tensor, has_tensor
from . import arguments, arrays, conv_arguments
from .arrays import ArrayOrTensor
from .conv_arguments import Padding, Setting
from .conv_rules import apply_convolution
from .convolution import FINE, Convolution, ConvolvedAxis

_AXIS_NAMES = {1: "L", 2: "H, W", 3: "D, H, W"}


def conv_transpose1d(
    input: ArrayLike | Tensor,
    weight: ArrayLike | Tensor,
    bias: ArrayLike | Tensor | None = None,
    stride: Setting = 1,
    padding: Padding = 0,
    output_padding: Setting = 0,
    groups: int = 1,
    dilation: Setting = 1,
) -> ArrayOrTensor:
    """Run a transposed convolution over ``(N, C, L)`` or ``(C, L)``.

    Parameters
    ----------
    input, weight, bias, stride, padding, output_padding, groups, dilation
        As for `conv_transpose2d`, with one spatial axis. `padding` may be one ``(before, after)``.

    Returns
    -------
    ndarray or Tensor
        ``(N, out_channels, *output)``, as from `conv_transpose2d`.

    Examples
    --------
    >>> conv_transpose1d([[1.0, 2.0]], [[[1.0, 0.5, 0.25]]], stride=2)
    array([[1.  , 0.5 , 2.25, 1.  , 0.5 ]])
    """
    return _run(1, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_transpose2d(
    input: ArrayLike | Tensor,
    weight: ArrayLike | Tensor,
    bias: ArrayLike | Tensor | None = None,
    stride: Setting = 1,
    padding: Padding = 0,
    output_padding: Setting = 0,
    groups: int = 1,
    dilation: Setting = 1,
) -> ArrayOrTensor:
    """Run a transposed convolution, as `torch.nn.functional.conv_transpose2d` does.

    Tap ``k`` of the weight adds input ``i`` to output ``i * stride + k * dilation - padding``.

    Parameters
    ----------
    input
        Floats of the shape ``(N, C, H, W)`` or ``(C, H, W)``, in any memory order.
    weight
        Floats of the shape ``(C, out_channels / groups, *kernel)``.
    bias
        A float for each output channel, or None.
    stride, dilation
        An integer, or one for each axis.
    padding
        How much to crop from each end of the output: an integer, or an integer or a
        ``(before, after)`` pair for each axis. "same" makes the output `stride` times the input.
    output_padding
        How much to extend the output at the end. It must be below the stride or the dilation.
    groups
        Into how many independent sets the channels are split.

    Returns
    -------
    ndarray or Tensor
        ``(N, out_channels, *output)``, with the dtype and memory order of `input`, and with no
        ``N`` if that has none. A Tensor if any input is.

    Examples
    --------
    >>> conv_transpose2d([[[1.0, 2.0]]], np.ones((1, 1, 2, 2)), stride=2)
    array([[[1., 1., 2., 2.],
            [1., 1., 2., 2.]]])
    """
    return _run(2, input, weight, bias, stride, padding, output_padding, groups, dilation)


def conv_transpose3d(
    input: ArrayLike | Tensor,
    weight: ArrayLike | Tensor,
    bias: ArrayLike | Tensor | None = None,
    stride: Setting = 1,
    padding: Padding = 0,
    output_padding: Setting = 0,
    groups: int = 1,
    dilation: Setting = 1,
) -> ArrayOrTensor:
    """Run a transposed convolution over ``(N, C, D, H, W)`` or ``(C, D, H, W)``.

    Parameters
    ----------
    input, weight, bias, stride, padding, output_padding, groups, dilation
        As for `conv_transpose2d`, with three spatial axes.

    Returns
    -------
    ndarray or Tensor
        ``(N, out_channels, *output)``, as from `conv_transpose2d`.

    Examples
    --------
    >>> volume, weight = np.ones((8, 4, 5, 6)), np.ones((8, 2, 3, 3, 3))
    >>> conv_transpose3d(volume, weight, stride=2, padding="same").shape
    (2, 8, 10, 12)
    """
    return _run(3, input, weight, bias, stride, padding, output_padding, groups, dilation)


def _run(
    rank: int,
    input: Any,
    weight: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    output_padding: Any,
    groups: Any,
    dilation: Any,
) -> ArrayOrTensor:
    x, weight = arrays.as_input("input", input), arrays.as_input("weight", weight)
    job = _describe(
        rank, x.shape, x.dtype, weight.shape, weight.dtype, stride, padding, output_padding, groups,
        dilation,
    )  # fmt: skip
    if bias is not None:
        bias = arrays.as_input("bias", bias)
        conv_arguments.check_bias("bias", bias.shape, bias.dtype, job.shapes[FINE][1])
    if x.ndim == rank + 2:
        return apply_convolution(job, x, weight, bias)
    if not has_tensor(x, weight, bias):
        return apply_convolution(job, x[None], weight, bias)[0]
    # The gradient of an index would be a copy, and these have views.
    return np.squeeze(apply_convolution(job, np.expand_dims(x, 0), weight, bias), 0)


def _check_shapes(rank: int, shape: Shape, weight_shape: Shape) -> None:
    names = _AXIS_NAMES[rank]
    if len(shape) not in (rank + 1, rank + 2) or 0 in shape[-rank - 1 :]:
        raise ValueError(
            f"input must have the shape (N, C, {names}) or (C, {names}), of which only N may be 0,"
            f" not {shape}"
        )
    if len(weight_shape) != rank + 2 or 0 in weight_shape:
        raise ValueError(
            f"weight must have the shape (in_channels, out_channels / groups, {names}), with no"
            f" length of 0, not {weight_shape}"
        )
    if shape[-rank - 1] != weight_shape[0]:
        raise ValueError(
            f"input of the shape {shape} has {shape[-rank - 1]} channels, but weight of the shape"
            f" {weight_shape} takes {weight_shape[0]}"
        )


@arguments.memoized
def _describe(
    rank: int,
    shape: Shape,
    dtype: np.dtype[Any],
    weight_shape: Shape,
    weight_dtype: np.dtype[Any],
    stride: Any,
    padding: Any,
    output_padding: Any,
    groups: Any,
    dilation: Any,
) -> Convolution:
    stride, padding = arguments.integers("stride", stride), conv_arguments.checked_padding(padding)
    output_padding = arguments.integers("output_padding", output_padding)
    dilation = arguments.integers("dilation", dilation)
    conv_arguments.check_floats("the dtype of input", dtype)
    conv_arguments.check_floats("the dtype of weight", weight_dtype)
    _check_shapes(rank, shape, weight_shape)
    groups = conv_arguments.at_least("groups", groups, 1)
    conv_arguments.check_divides(groups, "the number of input channels", weight_shape[0])
    axes = conv_arguments.checked_settings(
        weight_shape[2:], stride, padding, output_padding, dilation
    )

    coarse = (1, *shape)[-rank - 2 :]
    lengths = tuple(axis.output_length(n) for axis, n in zip(axes, coarse[2:], strict=True))
    described = (
        f"an input of {coarse[2:]} with the kernel {weight_shape[2:]}, stride={stride},"
        f" padding={padding!r}, output_padding={output_padding} and dilation={dilation}"
    )
    if min(lengths) < 1:
        raise ValueError(f"the output would be empty: {described} gives the lengths {lengths}")
    fine = arguments.possible_shape(described, (coarse[0], weight_shape[1] * groups, *lengths))
    convolved = tuple(ConvolvedAxis(axis.stride, axis.dilation, axis.before) for axis in axes)
    return Convolution((coarse, fine, weight_shape), convolved, FINE, dtype)
