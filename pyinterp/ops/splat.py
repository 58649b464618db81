"""`splat`: the transpose of `sample`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._intake import PLAIN, refuse_colours
from .._layout import Shape
from .._spec import Spec
from ..autograd import Tensor, has_tensor
from . import arguments, arrays, labels, masked, point_arguments
from .arrays import ArrayOrTensor
from .point_rules import apply_splat
from .sample import describe


def splat(
    values: ArrayLike | Tensor,
    coords: ArrayLike | Tensor,
    shape: int | Sequence[int],
    *,
    axes: int | Sequence[int] | None = None,
    batch: int | None = None,
    mode: str | Sequence[str] = "linear",
    antialias: bool = False,
    conserve: bool = False,
    boundary: str | Sequence[str] = "fade",
    cubic_a: float = -0.5,
    nan: str = "propagate",
) -> ArrayOrTensor:
    """Spread values over an array with the weights that `sample` reads it with.

    Parameters
    ----------
    values
        An array or Tensor with the shape that `sample` would return. Its mask, no-data value or
        unit is followed.
    coords
        Positions of the shape ``(..., len(axes))``, in index units and in the order of `axes`.
    shape
        The whole shape of the result, carried axes included.
    axes, batch, mode, antialias, conserve, boundary, cubic_a
        As for `sample`, of an array of the result's shape. What would weigh the fill is lost.
    nan
        What NaN and masked values do. "propagate": the sums that they reach are missing. "omit":
        they add nothing.

    Returns
    -------
    ndarray or Tensor
        The sums, in the dtype of `values`. A Tensor if any input is one, and a masked array or a
        quantity if `values` is one.

    Examples
    --------
    >>> splat([4.0, 1.0], [[0.25], [2.0]], (3,))
    array([3., 1., 1.])
    """
    values, metadata = arrays.as_data(values, "values")
    coords = point_arguments.as_points("coords", coords)
    if coords.ndim == 1 and batch is None:
        rank = len(shape) if arguments.is_sequence(shape) else 1  # type: ignore[arg-type]
        is_listed = rank == values.ndim and len(coords) == 1
        coords = (
            coords[:, None] if is_listed else point_arguments.with_components(coords, axes, rank)
        )
    spec = _describe(
        values.shape, values.dtype, coords.shape, shape, axes, batch, antialias, conserve, mode,
        boundary, cubic_a,
    )  # fmt: skip
    omits_nan = nan != "propagate" and arguments.omits_nan(nan)
    if metadata is not PLAIN:
        refuse_colours("values", metadata.traits)
    if (metadata.traits.is_masked or metadata.unit is not None) and has_tensor(coords):
        raise TypeError(
            "values has a mask or a unit, but coords is a Tensor, and so would the result be,"
            " which has neither; pass plain numbers, with NaN where they are missing"
        )
    if metadata.traits.is_masked:
        return masked.splat(spec.replace(omits_nan=omits_nan), values, coords, metadata)
    dtype = values.dtype
    if omits_nan and has_tensor(values, coords):
        values = arrays.choose(np.isnan(values), 0, values)
    elif omits_nan:
        spec = spec.replace(omits_nan=True)
    sums = apply_splat(spec, values, dtype, coords, None)
    return sums if metadata.unit is None else metadata.unit.attached_to(sums)


@arguments.memoized
def _describe(
    target_shape: Shape,
    dtype: np.dtype[Any],
    coords_shape: Shape,
    shape: Any,
    *settings: Any,
) -> Spec:
    lengths = arguments.integers("shape", shape)
    if lengths is None:
        raise TypeError("shape must be the whole shape of the result, not None")
    whole = lengths if isinstance(lengths, tuple) else (lengths,)
    spec = describe(
        arguments.possible_shape(f"shape={lengths}", whole),
        arrays.checked_dtype("the dtype of values", dtype),
        coords_shape,
        *settings,
    )
    if target_shape != spec.target_shape:
        raise ValueError(
            f"values has the shape {target_shape}, but shape={lengths} and coords of the shape"
            f" {coords_shape} need {spec.target_shape}"
        )
    if "label" in spec.modes:
        labels.refuse_splat()
    return spec
