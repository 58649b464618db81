"""ConvTranspose, translated for the convolution engine."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from .._layout import Shape
from ..autograd import Tensor
from ..ops import arguments, arrays, conv_arguments
from ..ops.arrays import ArrayOrTensor
from ..ops.conv_arguments import AxisSettings
from ..ops.conv_rules import apply_convolution
from ..ops.convolution import FINE, Convolution, ConvolvedAxis
from . import _node

_LISTS = ("dilations", "kernel_shape", "output_padding", "output_shape", "pads", "strides")
_AUTO_PADS = ("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID")


def conv_transpose(
    X: ArrayLike | Tensor,
    W: ArrayLike | Tensor,
    B: ArrayLike | Tensor | None = None,
    **attributes: Any,
) -> ArrayOrTensor:
    """Run a transposed convolution, as the ONNX operator ConvTranspose does.

    Parameters
    ----------
    X
        Floats of the shape ``(N, C, *spatial)``, with one to three spatial axes.
    W
        Floats of the shape ``(C, out_channels / group, *kernel)``.
    B
        A float for each output channel, or None.
    **attributes
        ``strides``, ``dilations``, ``output_padding``: a list with an entry for each spatial axis.
        ``pads``: how much to crop from the start of each axis, and then from the end of each.
        ``output_shape``: the output's spatial lengths, which then decide the pads.
        ``auto_pad``: "SAME_UPPER" and "SAME_LOWER" make the output `strides` times the input;
        "VALID" crops nothing.
        ``group``: into how many independent sets the channels are split.
        ``kernel_shape``: if given, the spatial lengths of `W`.

    Returns
    -------
    ndarray or Tensor
        ``(N, out_channels, *output)``, with the dtype and memory order of `X`. A Tensor if any
        input is.

    Examples
    --------
    >>> conv_transpose([[[1.0, 2.0]]], [[[1.0, 0.5, 0.25]]], strides=[2], auto_pad="SAME_UPPER")
    array([[[1.  , 0.5 , 2.25, 1.  ]]])
    """
    given = _node.Attributes("ConvTranspose", attributes, ("auto_pad", "group", *_LISTS))
    x, weight = arrays.as_input("X", X), arrays.as_input("W", W)
    job = _describe(
        x.shape,
        x.dtype,
        weight.shape,
        weight.dtype,
        given.choice("auto_pad", "NOTSET", _AUTO_PADS),
        given.get("group", 1),
        *map(given.integers, _LISTS),
    )
    bias = None if B is None else arrays.as_input("B", B)
    if bias is not None:
        conv_arguments.check_bias("B", bias.shape, bias.dtype, job.shapes[FINE][1])
    return apply_convolution(job, x, weight, bias)


@arguments.memoized
def _describe(
    shape: Shape,
    dtype: Any,
    weight_shape: Shape,
    weight_dtype: Any,
    auto_pad: str,
    group: Any,
    dilations: Shape | None,
    kernel_shape: Shape | None,
    output_padding: Shape | None,
    output_shape: Shape | None,
    pads: Shape | None,
    strides: Shape | None,
) -> Convolution:
    conv_arguments.check_floats("the dtype of X", dtype)
    conv_arguments.check_floats("the dtype of W", weight_dtype)
    _check_shapes(shape, weight_shape, kernel_shape)
    group = conv_arguments.at_least("group", group, 1)
    if shape[1] % group:
        raise ValueError(f"group={group} does not divide the number of channels of X, {shape[1]}")
    inputs, rank = shape[2:], len(shape) - 2
    axes = _uncropped_axes(weight_shape[2:], strides, dilations, output_padding)
    uncropped = [axis.output_length(n) for axis, n in zip(axes, inputs, strict=True)]
    if max(uncropped) > arguments.MAX_LENGTH:
        raise ValueError(
            f"strides={strides} and dilations={dilations} spread X of the shape {shape} over"
            f" {tuple(uncropped)} outputs, but each axis may have at most 2**50"
        )

    if output_shape is not None:
        lengths = _for_each_axis("output_shape", output_shape, rank, 1)
        before = _leading_pads(uncropped, lengths, auto_pad)
    elif auto_pad != "NOTSET" and pads and any(pads):
        raise ValueError(f"pads={list(pads)} needs auto_pad='NOTSET', not {auto_pad!r}")
    elif auto_pad.startswith("SAME"):
        lengths = [n * axis.stride for axis, n in zip(axes, inputs, strict=True)]
        before = _leading_pads(uncropped, lengths, auto_pad)
    else:
        pads = pads or (0,) * 2 * rank
        _node.check_count("pads", pads, 2 * rank, "each spatial axis's start, then each one's end")
        crops = [conv_arguments.at_least("pads", pad, 0) for pad in pads]
        lengths = [n - crops[k] - crops[rank + k] for k, n in enumerate(uncropped)]
        before = crops[:rank]
        if min(lengths) < 1:
            raise ValueError(f"pads={crops} leaves nothing of an output of {tuple(uncropped)}")

    described = f"X of the shape {shape}, with output_shape={output_shape} and strides={strides},"
    fine = arguments.possible_shape(described, (shape[0], weight_shape[1] * group, *lengths))
    convolved = tuple(
        ConvolvedAxis(axis.stride, axis.dilation, pad)
        for axis, pad in zip(axes, before, strict=True)
    )
    return Convolution((shape, fine, weight_shape), convolved, FINE, dtype)


def _check_shapes(shape: Shape, weight_shape: Shape, kernel_shape: Shape | None) -> None:
    if not 3 <= len(shape) <= 5 or 0 in shape[1:]:
        raise ValueError(
            "X must have the shape (N, C, *spatial), with 1 to 3 spatial axes and of which only N"
            f" may be 0, not {shape}"
        )
    if len(weight_shape) != len(shape) or weight_shape[0] != shape[1] or 0 in weight_shape:
        raise ValueError(
            f"W must have the shape ({shape[1]}, out_channels / group, *kernel), with {len(shape)}"
            f" axes and no length of 0, for X of the shape {shape}, not {weight_shape}"
        )
    if kernel_shape not in (None, weight_shape[2:]):
        raise ValueError(f"kernel_shape={kernel_shape} differs from that of W, {weight_shape[2:]}")


def _for_each_axis(name: str, values: Shape | None, rank: int, lowest: int) -> list[int]:
    """The lowest value is also the default."""
    values = values or (lowest,) * rank
    _node.check_count(name, values, rank, "one for each spatial axis")
    return [conv_arguments.at_least(name, value, lowest) for value in values]


def _uncropped_axes(
    kernel: Shape, strides: Shape | None, dilations: Shape | None, output_padding: Shape | None
) -> list[AxisSettings]:
    steps = _for_each_axis("strides", strides, len(kernel), 1)
    gaps = _for_each_axis("dilations", dilations, len(kernel), 1)
    extras = _for_each_axis("output_padding", output_padding, len(kernel), 0)
    axes = [
        AxisSettings(taps, step, gap, 0, 0, extra)
        for taps, step, gap, extra in zip(kernel, steps, gaps, extras, strict=True)
    ]
    if any(axis.output_padding >= max(axis.stride, axis.dilation) for axis in axes):
        raise ValueError(
            f"output_padding={extras} must be below strides={steps} or dilations={gaps} on each"
            " axis"
        )
    return axes


def _leading_pads(uncropped: list[int], lengths: list[int], auto_pad: str) -> list[int]:
    """Share the excess between the two ends. A negative pad extends the output."""
    totals = [whole - length for whole, length in zip(uncropped, lengths, strict=True)]
    if auto_pad == "SAME_UPPER":
        return [total // 2 for total in totals]
    if auto_pad != "SAME_LOWER":
        # The specification splits a shortfall too, but implementations only extend the end.
        totals = [max(total, 0) for total in totals]
    return [total - total // 2 for total in totals]
