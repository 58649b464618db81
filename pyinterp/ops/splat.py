"""`splat`: the transpose of `sample`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.layout import Shape
from .._core.points import Sampling
from ..autograd import Tensor
from . import arguments, arrays
from .arrays import ArrayOrTensor
from .point_rules import apply_splat
from .sample import describe


def splat(
    values: ArrayLike | Tensor,
    coords: ArrayLike | Tensor,
    shape: int | Sequence[int],
    *,
    axes: int | Sequence[int] | None = None,
    mode: str = "linear",
    boundary: str | Sequence[str] = "constant",
    cubic_a: float = -0.5,
) -> ArrayOrTensor:
    """Spread values over an array with the weights that `sample` reads it with.

    Parameters
    ----------
    values
        An array or Tensor with the shape that `sample` would return.
    coords
        Positions of the shape ``(..., len(axes))``, in index units and in the order of `axes`.
    shape
        The whole shape of the result, carried axes included.
    axes, mode, boundary, cubic_a
        As for `sample`. What falls beyond a "constant" boundary is lost.

    Returns
    -------
    ndarray or Tensor
        The sums, in the dtype of `values`. A Tensor if any input is one.

    Examples
    --------
    >>> splat([4.0, 1.0], [[0.25], [2.0]], (3,))
    array([3., 1., 1.])
    """
    values, coords = arrays.as_input("values", values), arrays.as_positions("coords", coords)
    job = _describe(values.shape, values.dtype, coords.shape, shape, axes, mode, boundary, cubic_a)
    return apply_splat(job, values, coords, None)


@arguments.memoized
def _describe(
    values_shape: Shape,
    dtype: np.dtype[Any],
    coords_shape: Shape,
    shape: Any,
    axes: Any,
    mode: Any,
    boundary: Any,
    cubic_a: Any,
) -> Sampling:
    lengths = arguments.integers("shape", shape)
    if lengths is None:
        raise TypeError("shape must be the whole shape of the result, not None")
    whole = lengths if isinstance(lengths, tuple) else (lengths,)
    job = describe(
        arguments.possible_shape(f"shape={lengths}", whole),
        arrays.checked_dtype("the dtype of values", dtype),
        coords_shape,
        *(axes, mode, boundary, 0, cubic_a),
    )
    if values_shape != job.values_shape:
        raise ValueError(
            f"values has the shape {values_shape}, but shape={lengths} and coords of the shape"
            f" {coords_shape} need {job.values_shape}"
        )
    return job
