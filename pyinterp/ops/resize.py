"""`resize`: any axes, in pixel units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._core import native
from .._core.separable import AxisMap, ResizeAxis, Separable
from .._core.splines import SPLINES, compute_dtype, tail_length
from .._intake import PLAIN, Traits
from ..autograd import Tensor, apply_linear
from . import arguments, arrays, labels, outputs, resampling, value_arguments
from .arrays import Array, ArrayOrTensor
from .box import checked_regions

_MODES = tuple(name for name in native.FILTERS if name != "pool")
_STEEP_SHRINK = 2**20  # No filter has too many taps below this factor.


def resize(
    x: ArrayLike | Tensor,
    size: int | Sequence[int] | None = None,
    *,
    scale: float | Sequence[float] | None = None,
    axes: int | Sequence[int] | None = None,
    mode: str | Sequence[str] = "linear",
    antialias: bool | None = None,
    align: str = "half_pixel",
    boundary: str | Sequence[str] = "renormalize",
    fill: ArrayLike | None = None,
    cubic_a: float = -0.5,
    box: Sequence[Sequence[float] | None] | None = None,
    nan: str = "propagate",
    min_weight: float = 0.5,
    alpha: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> ArrayOrTensor:
    """Resize any axes of an array. The defaults give Pillow's filters.

    Parameters
    ----------
    x
        An array of any strides and numeric dtype, or a Tensor. Its mask, no-data value, unit or
        alpha channel is followed.
    size
        The new length of each of `axes`. Give this or `scale`.
    scale
        A factor for all of `axes`, or one for each: ``size = max(1, round(n * scale))``.
    axes
        The axes to resize; the others are carried along. None means all.
    mode
        "nearest", "linear", "cubic", "lanczos2" to "lanczos5", "spline2" to "spline5", "area" or
        "label"; or one for each axis.
    antialias
        Whether to widen the filter on axes that shrink. It has no effect on "nearest" and "area".
        None means yes, but for "label" and from bool to bool, where a wide vote erodes.
    align
        "half_pixel" matches the outer edges of input and output, "corners" the centres of their
        first and last samples, and "asymmetric" the centres of their first samples.
    boundary
        "constant", "edge", "reflect", "symmetric" or "wrap", as in `numpy.pad`; or "renormalize",
        which drops the taps outside and rescales the rest. Or one for each axis.
    fill
        The value beyond a "constant" boundary: a number, or an array that broadcasts against the
        axes that are carried along. None is 0, or missing if `x` is masked. Under nan="omit", an
        integer result without a mask also holds it where it is missing.
    cubic_a
        The parameter of the Keys filter. OpenCV and PyTorch use -0.75.
    box
        The region to resize: for each axis None or a fractional ``(start, stop)``, where the whole
        axis is ``(0, n)``. It may leave the array unless the boundary is "renormalize".
    nan
        What NaN and masked samples do. "propagate": an output is missing if a sample of non-zero
        weight is. "omit": they get no weight and the rest are rescaled; an output is missing if
        less than `min_weight` is left.
    min_weight
        The share of an output's weight that must be present under nan="omit". At 0, any is enough.
    alpha
        The axis whose last channel is opacity, by which the other channels are weighted. A Pillow
        image that has alpha sets it.
    dtype
        The output's dtype, by default that of `x`. Integers are rounded and saturated.
    out
        An array to write the result to. It must not overlap `x`, and is masked if `x` is.

    Returns
    -------
    ndarray or Tensor
        A Tensor, a masked array or a quantity if `x` is one. A new array has its memory order.

    Examples
    --------
    >>> resize([0.0, 4.0], 4)
    array([0., 1., 3., 4.])
    >>> photo = np.zeros((480, 640, 3), np.uint8)
    >>> resize(photo, scale=0.25, axes=(0, 1), mode="lanczos3").shape
    (120, 160, 3)
    >>> heights = np.ma.masked_equal([10, 20, -9999, 40, -9999, -9999], -9999)
    >>> resize(heights, 3, mode="area", nan="omit").tolist()
    [15, 40, None]
    """
    x, source = arrays.as_data(x)
    if out is not None:
        dtype = outputs.dtype_with_out(dtype, out, source)
    if source.unit is not None:
        fill = source.unit.magnitude_of("fill", fill)
    job, has_stages = _prepare(
        x.shape, x.dtype, size, scale, axes, mode, antialias, align, boundary, cubic_a, box, dtype,
        source.traits, fill, nan, alpha, min_weight,
    )  # fmt: skip
    if isinstance(x, Tensor) and "label" in job.filters:
        labels.refuse_gradient()
    if has_stages or source is not PLAIN:
        return resampling.resample(job, x, out, source=source)
    if out is not None:
        outputs.check_out(out, job.target_shape, x)
    if isinstance(x, Tensor):
        arrays.check_carries_gradient(job.target_dtype)
        return apply_linear(job, x)
    return job(x, out)


@arguments.memoized
def _prepare(*settings: Any) -> tuple[Separable, bool]:
    job = describe(*settings)
    return job, resampling.has_stages(job)


def describe(
    shape: tuple[int, ...],
    source_dtype: np.dtype[Any],
    size: Any,
    scale: Any,
    axes: Any,
    mode: Any,
    antialias: Any,
    align: Any,
    boundary: Any,
    cubic_a: Any,
    box: Any,
    dtype: Any,
    traits: Traits,
    *value_settings: Any,
) -> Separable:
    size = arguments.integers("size", size)
    axes, modes, antialias, align, boundaries, cubic_a, target_dtype = _settings(
        len(shape), source_dtype, axes, mode, antialias, align, boundary, cubic_a, dtype
    )
    starts, lengths = checked_regions(box, [shape[axis] for axis in axes], boundaries, align)
    described, sizes = _sizes(size, scale, lengths, shape)
    target_shape = arguments.resized_shape(described, shape, axes, sizes)
    resized = []
    for k, axis in enumerate(axes):
        axis_map = AxisMap.aligned(align, starts[k], lengths[k], sizes[k])
        resized.append(ResizeAxis(axis, axis_map, modes[k], boundaries[k], antialias, cubic_a))
        if lengths[k] > _STEEP_SHRINK * sizes[k] and 0 not in shape:
            _check_taps(resized[k], shape[axis], sizes[k], source_dtype, target_dtype)
    job = Separable(tuple(resized), shape, source_dtype, target_shape, target_dtype)
    return value_arguments.with_values(job, traits, *value_settings)


@arguments.memoized
def _settings(
    rank: int,
    source_dtype: np.dtype[Any],
    axes: Any,
    mode: Any,
    antialias: Any,
    align: Any,
    boundary: Any,
    cubic_a: Any,
    dtype: Any,
) -> tuple[Any, ...]:
    """Check what stays the same while a data loader draws new shapes and boxes."""
    target_dtype = arrays.result_dtype(source_dtype, dtype)
    axes = arguments.checked_axes(arguments.integers("axes", axes), rank)
    modes = arguments.choices("mode", mode, _MODES, len(axes))
    labels.check_vote(modes, source_dtype, target_dtype)
    boundaries = arguments.choices("boundary", boundary, native.BOUNDARIES, len(axes))
    align = arguments.choice("align", align, native.ALIGNMENTS)
    if antialias is None:
        antialias = "label" not in modes and not source_dtype.kind == target_dtype.kind == "b"
    antialias, cubic_a = arguments.flag("antialias", antialias), arguments.cubic_parameter(cubic_a)
    return axes, modes, antialias, align, boundaries, cubic_a, target_dtype


def _check_taps(
    axis: ResizeAxis, length: int, size: int, source: np.dtype[Any], target: np.dtype[Any]
) -> None:
    """Have the engine refuse too wide a filter now, before a spline's or a mask's copy."""
    if axis.filter in SPLINES:
        axis = axis._replace(tail=tail_length(axis.filter, None, compute_dtype(source, target, ())))
    native.resize_reach(axis, length, size)


def _sizes(
    size: int | tuple[int, ...] | None, scale: Any, lengths: Sequence[float], shape: tuple[int, ...]
) -> tuple[str, Sequence[int]]:
    """Return the argument that sets the output's sizes, as the user gave it, and those sizes."""
    if (size is None) == (scale is None):
        raise ValueError(f"give exactly one of size and scale, not size={size} and scale={scale!r}")
    if size is not None:
        described, sizes = f"size={size}", size if isinstance(size, tuple) else (size,)
        arguments.check_covers_axes(described, len(sizes), len(lengths), shape)
        return described, sizes
    if arguments.is_sequence(scale):
        arguments.check_covers_axes(f"scale={scale!r}", len(scale), len(lengths), shape)
    factors = arguments.per_axis("scale", scale, len(lengths))
    return f"scale={scale!r}", [
        max(1, round(length * arguments.positive("scale", factor)))
        for length, factor in zip(lengths, factors, strict=True)
    ]
