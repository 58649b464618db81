"""Resize, translated for the separable engine."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._layout import Shape
from .._spec import Axis, Boundary, Spec, conversion
from ..autograd import Tensor, apply_linear
from ..ops import arguments, arrays
from ..ops.arrays import Array, ArrayOrTensor
from . import _node
from ._positions import COORDINATE_MODES, NEAREST_MODES, Positions, as_fraction
from ._window import WindowedResize

_POLICIES = ("stretch", "not_larger", "not_smaller")
_CROP = "tf_crop_and_resize"
_WHOLE_AXIS = Fraction(0), Fraction(1)
_FLOAT32 = np.dtype(np.float32)


class _Settings(NamedTuple):
    antialias: bool
    axes: Shape | None
    coordinate_transformation_mode: str
    cubic_coeff_a: float
    exclude_outside: bool
    extrapolation_value: float
    keep_aspect_ratio_policy: str
    mode: str
    nearest_mode: str


def resize(
    X: ArrayLike | Tensor,
    roi: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    **attributes: Any,
) -> ArrayOrTensor:
    """Resize an array, as the ONNX operator Resize does.

    Parameters
    ----------
    X
        An array or Tensor of any rank, strides and numeric dtype.
    roi
        For "tf_crop_and_resize": the start on each axis, then the end on each, from 0 at the first
        sample to 1 at the last. It may run backwards or leave the array.
    scales
        A factor for each axis: ``size = floor(n * scale)``. Give this or `sizes`; an empty array
        counts as absent.
    sizes
        The new length of each axis.
    **attributes
        ``mode``: "nearest" (the default), "linear" or "cubic".
        ``axes``: the axes that `roi`, `scales` and `sizes` are for; by default all.
        ``coordinate_transformation_mode``: "half_pixel" (the default), "half_pixel_symmetric",
        "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize" or
        "tf_half_pixel_for_nn".
        ``nearest_mode``: "round_prefer_floor" (the default), "round_prefer_ceil", "floor", "ceil".
        ``antialias``: 1 widens the filter on axes whose scale is below 1.
        ``exclude_outside``: 1 drops the taps outside, instead of repeating the end samples.
        ``cubic_coeff_a``: the parameter of the Keys filter, by default -0.75.
        ``extrapolation_value``: the result where `roi` leaves the array, by default 0.
        ``keep_aspect_ratio_policy``: "stretch" (the default) takes `sizes` as they are;
        "not_larger" and "not_smaller" take them as bounds, and use one scale for all `axes`.

    Returns
    -------
    ndarray or Tensor
        A Tensor if `X` is one. It has the dtype and memory order of `X`.

    Examples
    --------
    >>> resize([[1, 2]], scales=[2, 2])
    array([[1, 1, 2, 2],
           [1, 1, 2, 2]])
    >>> crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": -1}
    >>> resize([0.0, 2.0, 4.0], roi=[1.25, 0.25], sizes=[5], mode="linear", **crop)
    array([-1.,  4.,  3.,  2.,  1.])
    """
    given = _node.Attributes("Resize", attributes, _Settings._fields)
    settings = _Settings(
        given.flag("antialias"),
        given.integers("axes"),
        given.choice("coordinate_transformation_mode", "half_pixel", COORDINATE_MODES),
        given.real("cubic_coeff_a", -0.75),
        given.flag("exclude_outside"),
        given.real("extrapolation_value", 0),
        given.choice("keep_aspect_ratio_policy", "stretch", _POLICIES),
        given.choice("mode", "nearest", ("nearest", "linear", "cubic")),
        given.choice("nearest_mode", "round_prefer_floor", NEAREST_MODES),
    )
    x = arrays.as_input("X", X)
    crops = settings.coordinate_transformation_mode == _CROP
    spec = _describe(
        x.shape,
        x.dtype,
        _node.setting("roi", roi, x) if crops else None,
        _node.setting("scales", scales, x),
        _node.lengths("sizes", sizes, x),
        settings,
    )
    return apply_linear(spec, x)


@arguments.memoized
def _describe(
    shape: Shape,
    dtype: np.dtype[Any],
    roi: Array | None,
    scales: Array | None,
    sizes: Shape | None,
    settings: _Settings,
) -> Spec | WindowedResize:
    arrays.checked_dtype("the dtype of X", dtype)
    axes = arguments.checked_axes(settings.axes, len(shape))
    lengths = [shape[axis] for axis in axes]
    mode = settings.coordinate_transformation_mode
    regions = _regions(roi, lengths) if mode == _CROP else [_WHOLE_AXIS] * len(axes)
    if settings.mode == "cubic":
        arguments.cubic_parameter(settings.cubic_coeff_a, "cubic_coeff_a")
    if scales is not None and sizes is None:
        described = f"scales={scales.tolist()}"
        factors, outputs = _from_scales(scales.tolist(), lengths)
    elif sizes is not None and scales is None:
        described = f"sizes={list(sizes)}"
        factors, outputs = _from_sizes(sizes, lengths, settings.keep_aspect_ratio_policy)
    else:
        raise ValueError(
            "give exactly one of scales and sizes,"
            f" not scales={None if scales is None else scales.tolist()}"
            f" and sizes={sizes and list(sizes)}"
        )
    new_lengths = dict(zip(axes, outputs, strict=True))
    target_shape = arguments.possible_shape(
        described, [new_lengths.get(axis, n) for axis, n in enumerate(shape)]
    )

    whole = tuple(map(range, target_shape))
    window, resized = list(whole), []
    for axis, n, m, scale, region in zip(axes, lengths, outputs, factors, regions, strict=True):
        if m == 0:
            continue
        positions = Positions.of(mode, n, m, scale, region)
        window[axis] = positions.inside(n) if mode == _CROP else range(m)
        if not window[axis]:
            continue
        kept = positions.only(window[axis])
        if scale < 1 or kept != Positions(Fraction(0), Fraction(1), n):
            resized.append(_resize_axis(axis, kept, scale, settings))
    spec = Spec("resize", shape, tuple(map(len, window)), dtype, resized)
    if all(window) and tuple(window) == whole:
        return spec
    fill = _stored(settings.extrapolation_value, dtype) if mode == _CROP else 0
    return WindowedResize(spec, target_shape, tuple(window), fill)


def _from_scales(scales: list[float], lengths: list[int]) -> tuple[list[Fraction], list[int]]:
    _node.check_count("scales", scales, len(lengths), "one for each of axes, by default all of X's")
    factors = [
        as_fraction(float(np.float32(arguments.positive("scales", scale))), _FLOAT32, n)
        for scale, n in zip(scales, lengths, strict=True)
    ]
    return factors, [math.floor(n * factor) for n, factor in zip(lengths, factors, strict=True)]


def _from_sizes(sizes: Shape, lengths: list[int], policy: str) -> tuple[list[Fraction], list[int]]:
    _node.check_count("sizes", sizes, len(lengths), "one for each of axes, by default all of X's")
    pairs = list(zip(sizes, lengths, strict=True))
    if any(m < 0 or (n == 0 and m > 0) for m, n in pairs):
        raise ValueError(
            f"sizes={list(sizes)} cannot be made from the lengths {lengths}: none may be negative,"
            " and an empty axis must stay empty"
        )
    factors = [Fraction(m, n) if n else Fraction(1) for m, n in pairs]
    if policy == "stretch":
        return factors, list(sizes)
    choose = min if policy == "not_larger" else max
    factor = choose((Fraction(m, n) for m, n in pairs if n), default=Fraction(1))
    return [factor] * len(pairs), [math.floor(n * factor + Fraction(1, 2)) for n in lengths]


def _regions(roi: Array | None, lengths: list[int]) -> list[tuple[Fraction, Fraction]]:
    if roi is None:
        raise ValueError(f"coordinate_transformation_mode={_CROP!r} needs a roi")
    count, given = len(lengths), roi.tolist()
    _node.check_count("roi", given, 2 * count, "the start on each axis, then the end on each")
    # Halves are so coarse that some simple fraction would round to any of them.
    precision = np.dtype(np.float64) if roi.dtype.itemsize > 4 else _FLOAT32
    edges = [
        as_fraction(arguments.finite("roi", edge), precision, n - 1)
        for edge, n in zip(given, lengths * 2, strict=True)
    ]
    return list(zip(edges[:count], edges[count:], strict=True))


def _resize_axis(axis: int, positions: Positions, scale: Fraction, settings: _Settings) -> Axis:
    if settings.mode == "nearest":
        axis_map, _ = positions.for_nearest(settings.nearest_mode).as_map(Fraction(0))
        return Axis(axis, "nearest", Boundary("edge"), map=axis_map)
    # The scale sets the filter's width, even where corners or a roi make the step differ.
    widens = settings.antialias and scale < 1
    axis_map, footprint = positions.as_map(1 / scale if widens else Fraction(0))
    boundary = "renormalize" if settings.exclude_outside else "edge"
    cubic_a = settings.cubic_coeff_a if settings.mode == "cubic" else 0
    return Axis(axis, settings.mode, Boundary(boundary), cubic_a, axis_map, widens, footprint)


def _stored(value: float, dtype: np.dtype[Any]) -> complex:
    """Round and saturate the extrapolation value as the engine does its results."""
    if arrays.is_integer(dtype) and math.isnan(value):
        raise ValueError(
            f"extrapolation_value=nan cannot be stored as {dtype}; convert X to floats"
        )
    given = np.array([value], np.float64)
    stored: complex = conversion(given, dtype)(given).item()
    return stored
