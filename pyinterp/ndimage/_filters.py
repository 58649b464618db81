"""`spline_filter` and `spline_filter1d`: from samples to the coefficients of a B-spline."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._core import native
from .._device import as_array, moved, registry
from .._layout import Shape
from .._spec import Axis, Boundary, Spec, conversion
from ..autograd import Tensor, apply_linear, device_of, values_of
from ..ops import arguments
from ..ops.arrays import Array, ArrayOrTensor, choose
from ._inputs import as_numbers
from ._output import Output, checked_output
from ._spline import FILTERS, checked_mode, checked_order


def spline_filter(
    input: ArrayLike | Tensor,
    order: int = 3,
    output: Array | DTypeLike | None = np.float64,
    mode: str = "mirror",
) -> ArrayOrTensor:
    """Find the coefficients of the B-spline that passes through the samples, on every axis.

    Pass them on with ``prefilter=False`` to sample one array many times.

    Parameters
    ----------
    input
        An array of any strides and numeric dtype, or a Tensor.
    order
        The degree of the B-spline, from 2 to 5.
    output
        The result's dtype, with None for that of `input`; or an array to write the result to,
        which may be `input`.
    mode
        As for `map_coordinates`, but "nearest" counts as "reflect", and "constant",
        "grid-constant" and "wrap" count as "mirror".

    Returns
    -------
    ndarray or Tensor
        Of the shape of `input`. A Tensor if `input` is one.

    Examples
    --------
    >>> spline_filter([[1.0, 2.0], [1.0, 2.0]]).round(9) + 0
    array([[0., 3.],
           [0., 3.]])
    """
    order, x = checked_order(order, lowest=2), as_numbers("input", input)
    return _filtered(x, tuple(range(x.ndim)), order, mode, checked_output(output, x.dtype, x.shape))


def spline_filter1d(
    input: ArrayLike | Tensor,
    order: int = 3,
    axis: int = -1,
    output: Array | DTypeLike | None = np.float64,
    mode: str = "mirror",
) -> ArrayOrTensor:
    """Find the coefficients of the B-spline that passes through the samples, along one axis.

    Parameters
    ----------
    input, output, mode
        As for `spline_filter`.
    order
        The degree of the B-spline, from 0 to 5. Under 2, the coefficients are the samples.
    axis
        The axis to filter.

    Returns
    -------
    ndarray or Tensor
        Of the shape of `input`. A Tensor if `input` is one.

    Examples
    --------
    >>> spline_filter1d([[2.0, 3.0], [4.0, 4.0]], axis=1)
    array([[1., 4.],
           [4., 4.]])
    """
    order, x = checked_order(order), as_numbers("input", input)
    axes: Shape = ()
    if order > 1:
        axis = arguments.integer("axis", axis)
        if not -x.ndim <= axis < x.ndim:
            raise np.exceptions.AxisError(axis, x.ndim)
        axes = (axis % x.ndim,)
    return _filtered(x, axes, order, mode, checked_output(output, x.dtype, x.shape))


def _filtered(
    x: ArrayOrTensor, axes: Shape, order: int, mode: str, output: Output
) -> ArrayOrTensor:
    boundary, device = checked_mode(mode).coefficient_boundary, device_of(x)
    spec = _prefilter(x.shape, axes, order, boundary, output.dtype, device)

    def run(out: Array | None) -> ArrayOrTensor:
        if not isinstance(x, Tensor):
            return spec(x, out)
        linear = spec.replace(omits_nan=False)
        if not axes or native.is_finite(values_of(x)):
            return apply_linear(linear, x)
        mean = _prefilter(x.shape, axes, order, "reflect", output.dtype, device)
        mean = mean.replace(omits_nan=False).unrounded(x.dtype)
        values = _around_holes(linear.unrounded(x.dtype), mean, x)
        return apply_linear(conversion(values, output.dtype), values)

    return output.write(run, x)


def _around_holes(prefilter: Spec, mean: Spec, x: Tensor) -> ArrayOrTensor:
    """The arithmetic of `prefilter_present` in cpp/op/holes.cpp, so that a tape sees it."""
    holes = as_array(np.logical_not(np.isfinite(x)))
    indices = np.indices(x.shape, sparse=True)
    odd = sum(indices[axis] for axis in mean.axes) % 2
    signs = moved(np.asarray(1 - 2 * odd, np.float32), device_of(x))
    weights = mean(choose(holes, 0, signs))
    stand_ins = apply_linear(mean, choose(holes, 0, x) * signs) / choose(weights == 0, 1, weights)
    values = apply_linear(prefilter, np.where(holes, stand_ins, x))
    return choose(holes, complex(np.nan, np.nan) if values.dtype.kind == "c" else np.nan, values)


@arguments.memoized
def _prefilter(
    shape: Shape, axes: Shape, order: int, boundary: str, dtype: np.dtype[Any], device: str
) -> Spec:
    if not axes:
        return Spec("resize", shape, shape, dtype).replace(rounds_away=True)
    filtered = (Axis(axis, FILTERS[order], Boundary(boundary)) for axis in axes)
    spec = Spec("prefilter", shape, shape, dtype, filtered)
    return spec.replace(is_precise=registry.has_float64(device), keeps_levels=False, omits_nan=True)
