"""Transposed convolution as a layer that holds its weight and bias."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..autograd import Parameter, Tensor
from ..ops import arguments, arrays, conv_arguments
from ..ops.arrays import ArrayOrTensor
from ..ops.conv_arguments import AxisSettings, Padding, Setting
from ..ops.conv_transpose import conv_transpose1d, conv_transpose2d, conv_transpose3d
from . import init
from ._module import Module
from .init import Initializer


class _ConvTranspose(Module):
    _rank: ClassVar[int]
    _convolve: ClassVar[Callable[..., ArrayOrTensor]]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Setting,
        stride: Setting = 1,
        padding: Padding = 0,
        output_padding: Setting = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Setting = 1,
        *,
        weight_init: Initializer | None = None,
        bias_init: Initializer | None = None,
        rng: np.random.Generator | int | None = None,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.in_channels = conv_arguments.at_least("in_channels", in_channels, 1)
        self.out_channels = conv_arguments.at_least("out_channels", out_channels, 1)
        self.groups = conv_arguments.at_least("groups", groups, 1)
        conv_arguments.check_divides(self.groups, "in_channels", self.in_channels)
        conv_arguments.check_divides(self.groups, "out_channels", self.out_channels)

        self.kernel_size = conv_arguments.for_each_axis("kernel_size", kernel_size, self._rank, 1)
        axes = conv_arguments.checked_settings(
            self.kernel_size, stride, padding, output_padding, dilation
        )
        self.stride = tuple(axis.stride for axis in axes)
        self.padding = padding if isinstance(padding, str) else tuple(map(_padding_of, axes))
        self.output_padding = tuple(axis.output_padding for axis in axes)
        self.dilation = tuple(axis.dilation for axis in axes)

        has_bias = arguments.flag("bias", bias)
        if bias_init is not None and not has_bias:
            raise ValueError("bias_init was given, but bias=False leaves nothing to initialise")
        dtype = arrays.as_dtype("dtype", dtype)
        conv_arguments.check_floats("dtype", dtype)
        shape = arguments.possible_shape(
            f"kernel_size={kernel_size} with {in_channels} and {out_channels} channels",
            (self.in_channels, self.out_channels // self.groups, *self.kernel_size),
        )
        rng = _as_generator(rng)
        weight_init = init.kaiming_uniform() if weight_init is None else weight_init
        bias_init = init.constant(0) if bias_init is None else bias_init
        self.weight = _initialized("weight_init", weight_init, shape, dtype, rng)
        self.bias: Parameter | None = None
        if has_bias:
            self.bias = _initialized("bias_init", bias_init, (self.out_channels,), dtype, rng)

    def forward(
        self, input: ArrayLike | Tensor, output_size: Sequence[int] | None = None
    ) -> ArrayOrTensor:
        """Convolve `input`.

        Parameters
        ----------
        input
            ``(N, in_channels, *spatial)``. The batch axis is optional.
        output_size
            The spatial lengths of the result, or a whole shape that ends in them. It picks the
            output padding, in place of the layer's.

        Returns
        -------
        ndarray or Tensor
            A Tensor if `input` is one, or if a tape is open.

        Examples
        --------
        >>> layer = ConvTranspose1d(1, 1, 3, stride=2)
        >>> x = np.ones((1, 4), np.float32)
        >>> layer(x).shape, layer(x, output_size=[10]).shape
        ((1, 9), (1, 10))
        """
        x = arrays.as_input("input", input)
        extra = self.output_padding if output_size is None else self._reach(x.shape, output_size)
        return type(self)._convolve(
            x, self.weight, self.bias, self.stride, self.padding, extra, self.groups, self.dilation
        )

    def _reach(self, shape: tuple[int, ...], output_size: Sequence[int]) -> tuple[int, ...]:
        """Return the output padding with which an input of this shape gives `output_size`."""
        rank = self._rank
        if len(shape) not in (rank + 1, rank + 2):
            raise ValueError(
                f"input must have channels and {rank} spatial axes, after an optional batch axis,"
                f" not the shape {shape}"
            )
        is_whole_shape = arguments.is_sequence(output_size) and len(output_size) == len(shape)
        spatial = tuple(output_size)[-rank:] if is_whole_shape else output_size
        sizes = conv_arguments.for_each_axis("output_size", spatial, rank, 1)

        axes = conv_arguments.checked_settings(
            self.kernel_size, self.stride, self.padding, 0, self.dilation
        )
        least = tuple(map(AxisSettings.output_length, axes, shape[-rank:]))
        # "same" fixes the size, whatever the output padding.
        is_fixed = self.padding == "same"
        spare = [0 if is_fixed else max(axis.stride, axis.dilation) - 1 for axis in axes]
        most = tuple(size + more for size, more in zip(least, spare, strict=True))
        if not all(low <= size <= high for low, size, high in zip(least, sizes, most, strict=True)):
            valid = f"only {least}" if least == most else f"from {least} to {most}"
            raise ValueError(
                f"output_size={output_size} can't be reached: for an input of shape {shape},"
                f" this layer gives {valid}"
            )
        if is_fixed:
            return self.output_padding
        return tuple(size - low for size, low in zip(sizes, least, strict=True))

    def __repr__(self) -> str:
        names = ("kernel_size", "stride", "padding", "output_padding", "groups", "dilation")
        settings = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return (
            f"{type(self).__name__}({self.in_channels}, {self.out_channels}, {settings},"
            f" bias={self.bias is not None})"
        )


class ConvTranspose1d(_ConvTranspose):
    """Learned upsampling of ``(N, C, L)``, as `torch.nn.ConvTranspose1d` does it.

    Parameters
    ----------
    in_channels, out_channels, kernel_size, stride, padding, output_padding, groups, bias, dilation
        As for `ConvTranspose2d`, with one spatial axis.
    weight_init, bias_init, rng, dtype
        As for `ConvTranspose2d`.

    Examples
    --------
    >>> layer = ConvTranspose1d(1, 1, 4, stride=2, padding="same", weight_init=init.bilinear())
    >>> layer(np.array([[0, 4, 0]], np.float32))
    array([[0., 1., 3., 3., 1., 0.]], dtype=float32)
    """

    _rank = 1
    _convolve = conv_transpose1d


class ConvTranspose2d(_ConvTranspose):
    """Learned upsampling of ``(N, C, H, W)``, as `torch.nn.ConvTranspose2d` does it.

    Parameters
    ----------
    in_channels, out_channels
        Both are multiples of `groups`.
    kernel_size
        One length for all spatial axes, or one for each.
    stride, padding, output_padding, groups, dilation
        As for `pyinterp.conv_transpose2d`, so `padding` also takes "same" and pairs.
    bias
        Whether to learn a number that is added to each output channel.
    weight_init, bias_init
        Functions ``(shape, rng) -> array``, such as `init` makes. By default the weight is
        ``init.kaiming_uniform()`` and the bias is zero.
    rng
        A `numpy.random.Generator` or a seed, for the initialisers.
    dtype
        The float dtype of the weight and the bias.

    Attributes
    ----------
    weight : Parameter
        ``(in_channels, out_channels / groups, *kernel_size)``.
    bias : Parameter or None
        ``(out_channels,)``.

    Examples
    --------
    >>> layer = ConvTranspose2d(8, 3, kernel_size=4, stride=2, padding=1, rng=0)
    >>> layer(np.ones((1, 8, 16, 16), np.float32)).shape
    (1, 3, 32, 32)
    """

    _rank = 2
    _convolve = conv_transpose2d


class ConvTranspose3d(_ConvTranspose):
    """Learned upsampling of ``(N, C, D, H, W)``, as `torch.nn.ConvTranspose3d` does it.

    Parameters
    ----------
    in_channels, out_channels, kernel_size, stride, padding, output_padding, groups, bias, dilation
        As for `ConvTranspose2d`, with three spatial axes.
    weight_init, bias_init, rng, dtype
        As for `ConvTranspose2d`.

    Examples
    --------
    >>> layer = ConvTranspose3d(2, 1, kernel_size=3, stride=(1, 2, 2), padding="same")
    >>> layer(np.ones((1, 2, 4, 4, 4), np.float32)).shape
    (1, 1, 4, 8, 8)
    """

    _rank = 3
    _convolve = conv_transpose3d


def _padding_of(axis: AxisSettings) -> int | tuple[int, int]:
    return axis.before if axis.before == axis.after else (axis.before, axis.after)


def _as_generator(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        message = f"rng must be a numpy.random.Generator or a seed of 0 or more, not {rng!r}"
        raise type(error)(message) from None


def _initialized(
    name: str, initializer: Any, shape: tuple[int, ...], dtype: DTypeLike, rng: np.random.Generator
) -> Parameter:
    if not callable(initializer):
        raise TypeError(f"{name} must be a function (shape, rng) -> array, not {initializer!r}")
    for maker in init.__all__:
        if initializer is getattr(init, maker):
            raise TypeError(f"init.{maker} makes an initialiser; pass {name}=init.{maker}(...)")
    parameter = Parameter(np.zeros(shape, dtype))
    values = initializer(shape, rng)
    try:
        parameter.assign(values)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} returned the wrong values: {error}") from None
    return parameter
