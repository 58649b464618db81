"""`splat`: the transpose of `sample`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.points import Sampling
from .._core.splines import check_within_one_level
from .._intake import PLAIN, Metadata, refuse_colours
from .._layout import Shape
from ..autograd import Tensor, has_tensor
from . import arguments, arrays, masked, point_arguments
from .arrays import ArrayOrTensor
from .call import choose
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
    axes, mode, boundary, cubic_a
        As for `sample`. What falls beyond a "constant" boundary is lost.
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
    values, source = arrays.as_data(values, "values")
    coords = point_arguments.as_points("coords", coords)
    if coords.ndim == 1:
        rank = len(shape) if arguments.is_sequence(shape) else 1  # type: ignore[arg-type]
        is_listed = rank == values.ndim and len(coords) == 1
        coords = (
            coords[:, None] if is_listed else point_arguments.with_components(coords, axes, rank)
        )
    job = _describe(values.shape, values.dtype, coords.shape, shape, axes, mode, boundary, cubic_a)
    omits_nan = nan != "propagate" and arguments.omits_nan(nan)
    if source is not PLAIN:
        refuse_colours("values", source.traits)
    if source.traits.is_masked or source.unit is not None:
        return _splat_described(job, values, coords, source, omits_nan)
    return apply_splat(job, _present(values) if omits_nan else values, coords, None)


def _present(values: ArrayOrTensor) -> ArrayOrTensor:
    return values if arrays.is_integer(values.dtype) else choose(np.isnan(values), 0, values)


def _splat_described(
    job: Sampling, values: Any, coords: Any, source: Metadata, omits_nan: bool
) -> ArrayOrTensor:
    """Splat values that have a mask or a unit, which the sums then have too."""
    if has_tensor(coords):
        raise TypeError(
            "values has a mask or a unit, but coords is a Tensor, and so would the result be,"
            " which has neither; pass plain numbers, with NaN where they are missing"
        )
    if not source.traits.is_masked:
        assert source.unit is not None
        sums = apply_splat(job, _present(values) if omits_nan else values, coords, None)
        return source.unit.attached_to(sums)
    if arrays.is_integer(values.dtype):
        mask = masked.mask_of(values, source)
        check_within_one_level(values if mask is None else values * ~mask, values.dtype, 0)
    values = masked.with_nans(values, source)
    wide = job._replace(values_dtype=values.dtype, data_dtype=np.promote_types(values.dtype, float))
    sums = apply_splat(wide, _present(values) if omits_nan else values, coords, None)
    return masked.from_nans(sums, job.data_dtype, source.no_data)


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
        *(axes, mode, boundary, cubic_a),
    )
    if values_shape != job.values_shape:
        raise ValueError(
            f"values has the shape {values_shape}, but shape={lengths} and coords of the shape"
            f" {coords_shape} need {job.values_shape}"
        )
    return job
