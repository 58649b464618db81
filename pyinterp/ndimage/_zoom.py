"""`zoom`: resizing by factors."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._layout import Shape
from .._spec import AxisMap
from ..autograd import Tensor
from ..ops import arguments
from ..ops.arrays import Array, ArrayOrTensor
from ._engines import Maps, run_separable
from ._inputs import as_samples, check_one_for_each_axis
from ._output import checked_output
from ._spline import checked_spline


def zoom(
    input: ArrayLike | Tensor,
    zoom: float | Sequence[float] | Array,
    output: Array | DTypeLike | None = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> ArrayOrTensor:
    """Resize an array by factors. It does not antialias; `pyinterp.resize` does.

    Parameters
    ----------
    input
        An array of any strides and numeric dtype, or a Tensor.
    zoom
        A factor for all the axes, or one for each: a length ``n`` becomes ``round(n * zoom)``.
    output, order, mode, cval, prefilter
        As for `map_coordinates`.
    grid_mode
        Whether to match the outer edges of input and output, instead of the centres of their first
        and last samples.

    Returns
    -------
    ndarray or Tensor
        A Tensor if `input` is one.

    Examples
    --------
    >>> zoom([0.0, 4.0], 2, order=1, mode="nearest", grid_mode=True)
    array([0., 1., 3., 4.])
    """
    x = as_samples(input, order)
    shape, maps, is_unit = _geometry(x.shape, zoom, bool(grid_mode))
    target = checked_output(output, x.dtype, shape)
    spline = checked_spline(order, mode, cval, prefilter, target.dtype)
    if grid_mode and mode in ("constant", "wrap") and not (prefilter and is_unit):
        # Filters for SciPy's warning match its first words.
        warnings.warn(
            f"It is recommended to use mode = grid-{mode} instead of {mode} with grid_mode=True,"
            " whose outermost positions may lie beyond the first and last samples",
            stacklevel=2,
        )
    return run_separable(x, maps, spline, target)


@arguments.memoized
def _geometry(inputs: Shape, zoom: Any, grid_mode: bool) -> tuple[Shape, Maps, bool]:
    """Return the output's shape, the maps, and whether every factor is 1."""
    rank = len(inputs)
    factors = list(zoom) if np.iterable(zoom) and not isinstance(zoom, str) else [zoom] * rank
    check_one_for_each_axis("zoom", (len(factors),), rank)
    shape = arguments.possible_shape(f"zoom={zoom}", list(map(_zoomed, inputs, factors)))
    align = "half_pixel" if grid_mode else "corners"
    maps = (AxisMap.aligned(align, 0, n, m) for n, m in zip(inputs, shape, strict=True))
    return shape, tuple(enumerate(maps)), all(factor == 1 for factor in factors)


def _zoomed(length: int, factor: Any) -> int:
    value = arguments.finite("zoom", factor)
    if abs(value) > arguments.MAX_LENGTH:
        raise ValueError(f"zoom must be at most 2**50, not {factor!r}")
    # The product is taken in the factor's own precision, which can decide a half.
    return round(length * (factor if isinstance(factor, np.float32) else value))
