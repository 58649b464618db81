"""Starting values for a layer's `weight_init` and `bias_init`.

An initialiser is any function ``(shape, rng) -> array``, where `rng` is a
`numpy.random.Generator`. Each function here makes one.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..ops import arguments, conv_arguments
from ..ops.arrays import Array

__all__ = ["bilinear", "constant", "kaiming_normal", "kaiming_uniform", "normal", "uniform"]

# The quotes keep numpy.random from being imported before it is used.
Initializer: TypeAlias = "Callable[[tuple[int, ...], np.random.Generator], ArrayLike]"


def constant(value: float) -> Initializer:
    """Start every entry at `value`.

    Parameters
    ----------
    value
        A finite number.

    Returns
    -------
    callable
        An initialiser of any shape.

    Examples
    --------
    >>> constant(0.5)((2,), np.random.default_rng(0))
    array([0.5, 0.5])
    """
    value = arguments.finite("value", value)
    return lambda shape, rng: np.full(shape, value)


def uniform(low: float = 0.0, high: float = 1.0) -> Initializer:
    """Draw each entry uniformly from `low` to `high`.

    Parameters
    ----------
    low, high
        Finite bounds, in that order.

    Returns
    -------
    callable
        An initialiser of any shape.

    Examples
    --------
    >>> uniform(2, 4)((10_000,), np.random.default_rng(0)).mean().round(1).item()
    3.0
    """
    low, high = arguments.finite("low", low), arguments.finite("high", high)
    if low > high:
        raise ValueError(f"low={low} must not be above high={high}")
    arguments.finite("high - low", high - low)
    return lambda shape, rng: rng.uniform(low, high, shape)


def normal(mean: float = 0.0, std: float = 1.0) -> Initializer:
    """Draw each entry from a normal distribution.

    Parameters
    ----------
    mean, std
        Its mean and its standard deviation.

    Returns
    -------
    callable
        An initialiser of any shape.

    Examples
    --------
    >>> normal(std=0.02)((10_000,), np.random.default_rng(0)).std().round(3).item()
    0.02
    """
    mean, std = arguments.finite("mean", mean), arguments.not_negative("std", std)
    return lambda shape, rng: rng.normal(mean, std, shape)


def kaiming_uniform(negative_slope: float = 0.0) -> Initializer:
    """Draw a weight uniformly, with mean 0 and variance ``2 / ((1 + negative_slope**2) * fan_in)``.

    As in PyTorch, ``fan_in`` is the product of all lengths but the first. By default the bounds
    are ``±sqrt(6 / fan_in)``.

    Parameters
    ----------
    negative_slope
        The slope of the following activation below zero: 0 for ReLU, and 1 if there is none.

    Returns
    -------
    callable
        An initialiser of weights.

    Examples
    --------
    >>> kaiming_uniform()((1000, 2, 3), np.random.default_rng(0)).max().round(2).item()
    1.0
    """
    slope = arguments.finite("negative_slope", negative_slope)

    def initialize(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        bound = math.sqrt(3) * _kaiming_std(shape, slope)
        return rng.uniform(-bound, bound, shape)

    return initialize


def kaiming_normal(negative_slope: float = 0.0) -> Initializer:
    """Draw a weight from a normal distribution, with the variance of `kaiming_uniform`.

    Parameters
    ----------
    negative_slope
        As for `kaiming_uniform`.

    Returns
    -------
    callable
        An initialiser of weights.

    Examples
    --------
    >>> kaiming_normal()((10_000, 2, 4), np.random.default_rng(0)).std().round(2).item()
    0.5
    """
    slope = arguments.finite("negative_slope", negative_slope)
    return lambda shape, rng: rng.normal(0, _kaiming_std(shape, slope), shape)


def bilinear(stride: int | Sequence[int] | None = None) -> Initializer:
    """Make a transposed convolution start as linear upsampling of each channel, at any rank.

    With ``kernel_size = 2 * stride - stride % 2``, ``padding="same"`` and as many channels out as
    in, the layer equals linear `interpolate`, except that it fades to zero beyond the border.
    Input channel ``i`` feeds output channel ``i % (out_channels / groups)`` of its group.

    Parameters
    ----------
    stride
        The layer's stride, for all axes or for each. By default, half of the kernel, rounded up.

    Returns
    -------
    callable
        An initialiser of weights.

    Examples
    --------
    >>> bilinear()((1, 1, 4), np.random.default_rng(0))
    array([[[0.25, 0.75, 0.75, 0.25]]])
    """
    given = arguments.integers("stride", stride)

    def initialize(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        if len(shape) < 3 or 0 in shape[1:]:
            raise ValueError(f"bilinear needs a weight's shape, (in, out, *kernel), not {shape}")
        inputs, outputs, *kernel = shape
        wanted = [(length + 1) // 2 for length in kernel] if given is None else given
        strides = conv_arguments.for_each_axis("stride", wanted, len(kernel), 1)
        weight, channels = np.zeros(shape), np.arange(inputs)
        tents = map(_tent, kernel, strides)
        weight[channels, channels % outputs] = functools.reduce(np.multiply.outer, tents)
        return weight

    return initialize


def _kaiming_std(shape: tuple[int, ...], negative_slope: float) -> float:
    if len(shape) < 2 or 0 in shape[1:]:
        raise ValueError(f"Kaiming needs a weight's shape, (in, out, *kernel), not {shape}")
    return math.sqrt(2 / math.prod(shape[1:])) / math.hypot(1, negative_slope)


def _tent(length: int, stride: int) -> Array:
    distances = np.abs(np.arange(length) - (length - 1) / 2)
    tent: Array = np.maximum(1 - distances / stride, 0)
    return tent
