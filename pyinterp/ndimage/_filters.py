"""`spline_filter` and `spline_filter1d`: from samples to the coefficients of a B-spline."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._core.prefilter import Prefilter
from .._core.separable import Separable
from .._core.splines import PrefilterAxis
from .._device import registry
from .._layout import Shape
from ..autograd import Tensor, apply_linear, device_of
from ..ops import arguments, spline_holes
from ..ops.arrays import Array, ArrayOrTensor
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
    job = _describe(x.shape, x.dtype, axes, order, mode, output.dtype, device_of(x))
    if isinstance(job, Prefilter):
        return output.write(lambda out: spline_holes.prefilter(job, x, out), x)
    return output.write(lambda out: apply_linear(job, x) if out is None else job(x, out), x)


@arguments.memoized
def _describe(
    shape: Shape,
    source: np.dtype[Any],
    axes: Shape,
    order: int,
    mode: Any,
    target: np.dtype[Any],
    device: str,
) -> Prefilter | Separable:
    boundary = checked_mode(mode).coefficient_boundary
    if filtered := tuple(PrefilterAxis(axis, FILTERS[order], boundary) for axis in axes):
        return Prefilter(filtered, shape, source, target, is_precise=registry.has_float64(device))
    return Separable((), shape, source, shape, target, rounds_away=True)
