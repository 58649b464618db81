"""`sample`: values at any positions, in index units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._core.layout import Shape
from .._core.points import Sampling
from ..autograd import Tensor
from . import arguments, arrays, missing, outputs, point_arguments
from .arrays import Array, ArrayOrTensor
from .point_rules import apply_sampling


def sample(
    x: ArrayLike | Tensor,
    coords: ArrayLike | Tensor,
    *,
    axes: int | Sequence[int] | None = None,
    mode: str = "linear",
    boundary: str | Sequence[str] = "constant",
    fill: complex = 0,
    cubic_a: float = -0.5,
    nan: str = "propagate",
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> ArrayOrTensor:
    """Interpolate an array at any positions.

    Parameters
    ----------
    x
        An array of any strides and numeric dtype, a masked array, or a Tensor.
    coords
        Positions of the shape ``(..., len(axes))``, in index units and in the order of `axes`.
    axes
        The axes to sample; the others are carried along. None means all.
    mode
        "nearest", "linear", "cubic", "lanczos2" to "lanczos5", "spline2" to "spline5" or "label".
    boundary
        "constant", "edge", "reflect", "symmetric" or "wrap", as in `numpy.pad`; or "renormalize",
        which drops the taps outside and rescales the rest. Or one for each axis.
    fill
        The value beyond a "constant" boundary, and from one sample beyond a "renormalize" one.
        An integer result without a mask also holds it where it is missing.
    cubic_a
        The parameter of the Keys filter. OpenCV and PyTorch use -0.75.
    nan
        What NaN and masked samples do. "propagate": an output is missing if a sample of non-zero
        weight is. "omit": they get no weight and the rest are rescaled; an output is missing if
        under half of its weight is left. Either way it is missing if its position is NaN.
    dtype
        The output's dtype, by default that of `x`. Integers are rounded and saturated.
    out
        An array to write the result to. It must not overlap an input, and is masked if `x` is.

    Returns
    -------
    ndarray or Tensor
        `x` with its sampled axes replaced by ``coords.shape[:-1]``, where the first of them stood.
        A Tensor if any input is one, and a masked array if `x` is one.

    Examples
    --------
    >>> sample([[0.0, 1.0], [2.0, 3.0]], [[0.5, 0.5], [1.0, 0.25]])
    array([1.5 , 2.25])
    >>> sample([2.0, np.nan], [[0.25], [0.75]], nan="omit")
    array([ 2., nan])
    """
    x, is_masked = arrays.as_data(x)
    coords = arrays.as_positions("coords", coords)
    if out is not None:
        dtype = outputs.dtype_with_out(dtype, out, is_masked)
    job = describe(
        x.shape, x.dtype, coords.shape, axes, mode, boundary, fill, cubic_a, nan, dtype, is_masked
    )
    if is_masked or job.omits_nan:
        return missing.resample(job, x, out, coords)
    return apply_sampling(job, x, coords, None, out)


@arguments.memoized
def describe(
    shape: Shape,
    dtype: np.dtype[Any],
    coords_shape: Shape,
    axes: Any,
    *settings: Any,
) -> Sampling:
    axes = point_arguments.sampled_axes(arguments.integers("axes", axes), shape)
    values_shape, point_axes = point_arguments.placed_points(shape, axes, coords_shape)
    job = point_arguments.describe(shape, dtype, axes, values_shape, point_axes, *settings)
    point_arguments.check_taps(job)
    return job
