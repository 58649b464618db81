"""Checks of a transposed convolution's settings, which functions and layers share."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._layout import Shape
from . import arguments

Setting = int | Sequence[int]
Padding = str | int | Sequence[int | Sequence[int]]

_FLOATS = ("float16", "bfloat16", "float32", "float64")


class AxisSettings(NamedTuple):
    """One spatial axis. `after` is negative where "same" must extend the output."""

    kernel: int
    stride: int
    dilation: int
    before: int
    after: int
    output_padding: int

    def output_length(self, length: int) -> int:
        reach = (length - 1) * self.stride + (self.kernel - 1) * self.dilation + 1
        return reach - self.before - self.after + self.output_padding


def at_least(name: str, value: Any, lowest: int) -> int:
    result = arguments.integer(name, value)
    if not lowest <= result <= arguments.MAX_LENGTH:
        raise ValueError(f"{name} must be from {lowest} to 2**50, not {value!r}")
    return result


def for_each_axis(name: str, value: Any, rank: int, lowest: int) -> tuple[int, ...]:
    return tuple(at_least(name, each, lowest) for each in _per_axis(name, value, rank))


def checked_padding(padding: Any) -> Any:
    if type(padding) is int or isinstance(padding, str):
        return padding
    try:
        if not arguments.is_sequence(padding):
            return operator.index(padding)
        return tuple(arguments.integers("padding", each) for each in padding)
    except TypeError:
        raise TypeError(
            "padding must be 'same', an integer, or an integer or a (before, after) pair for each"
            f" axis, not {padding!r}"
        ) from None


def checked_settings(
    kernel: Sequence[int], stride: Any, padding: Any, output_padding: Any, dilation: Any
) -> tuple[AxisSettings, ...]:
    rank = len(kernel)
    strides = for_each_axis("stride", stride, rank, 1)
    dilations = for_each_axis("dilation", dilation, rank, 1)
    extras = for_each_axis("output_padding", output_padding, rank, 0)
    if any(e >= max(s, d) for e, s, d in zip(extras, strides, dilations, strict=True)):
        raise ValueError(
            f"output_padding={output_padding!r} must be below stride={stride!r} or"
            f" dilation={dilation!r} on each axis"
        )
    axes = [
        AxisSettings(k, s, d, 0, 0, e)
        for k, s, d, e in zip(kernel, strides, dilations, extras, strict=True)
    ]
    if isinstance(padding, str):
        arguments.choice("a padding given by name", padding, ("same",))
        pairs = [_same_padding(axis) for axis in axes]
    else:
        pairs = _padding_pairs(checked_padding(padding), rank)
    return tuple(a._replace(before=b, after=e) for a, (b, e) in zip(axes, pairs, strict=True))


def check_floats(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.name not in _FLOATS:
        raise TypeError(f"{name} must be one of {', '.join(_FLOATS)}, not {dtype}")


@arguments.memoized
def check_bias(name: str, shape: Shape, dtype: np.dtype[Any], channels: int) -> None:
    check_floats(f"the dtype of {name}", dtype)
    if shape != (channels,):
        raise ValueError(
            f"{name} must have the shape ({channels},), one for each output channel, not {shape}"
        )


def check_divides(groups: int, name: str, channels: int) -> None:
    if channels % groups:
        raise ValueError(f"groups={groups} does not divide {name}, {channels}")


def _per_axis(name: str, value: Any, rank: int) -> tuple[Any, ...]:
    # As in PyTorch, a sequence of one entry serves every axis.
    is_single = arguments.is_sequence(value) and len(value) == 1
    return (value[0],) * rank if is_single else arguments.per_axis(name, value, rank)


def _same_padding(axis: AxisSettings) -> tuple[int, int]:
    total = axis.output_length(1) - axis.stride
    before = max(total // 2, 0)
    return before, total - before


def _padding_pairs(padding: Any, rank: int) -> list[tuple[int, int]]:
    if rank == 1 and isinstance(padding, tuple) and list(map(type, padding)) == [int, int]:
        padding = (padding,)
    pairs = []
    for entry in _per_axis("padding", padding, rank):
        sides = entry if isinstance(entry, tuple) else (entry, entry)
        if len(sides) != 2:
            raise ValueError(f"padding={padding!r} has {entry!r} in place of (before, after)")
        pairs.append((at_least("padding", sides[0], 0), at_least("padding", sides[1], 0)))
    return pairs
