"""`affine_transform`, and `shift`, which is its simplest case."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._layout import Shape
from ..autograd import Tensor, device_of
from ..ops import arguments
from ..ops.arrays import Array, ArrayOrTensor
from ._affine import run_affine
from ._engines import run_matrix
from ._inputs import as_geometry, as_numbers, as_samples, as_vector, entries_of
from ._output import checked_output, is_dtype
from ._spline import Spline, checked_spline

_MOST_ITEMS_BY_POINTS = 1024


def affine_transform(
    input: ArrayLike | Tensor,
    matrix: ArrayLike | Tensor,
    offset: ArrayLike | Tensor = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Array | DTypeLike | None = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> ArrayOrTensor:
    """Resample an array at ``matrix @ index + offset`` for each output index.

    Parameters
    ----------
    input
        An array of any strides and numeric dtype, or a Tensor.
    matrix
        For `input` of ``d`` axes: ``(d, len(output_shape))``; or ``(d,)``, a diagonal; or
        ``(d, d + 1)`` or ``(d + 1, d + 1)``, whose last column then stands in for `offset`.
    offset
        One number for all the axes of `input`, or one for each.
    output_shape
        By default that of `output` if it is an array, or else that of `input`.
    output, order, mode, cval, prefilter
        As for `map_coordinates`.

    Returns
    -------
    ndarray or Tensor
        A Tensor if `input`, `matrix` or `offset` is one.

    Examples
    --------
    >>> affine_transform([[0, 1, 2], [3, 4, 5]], [[0, 1], [1, 0]], output_shape=(3, 2))
    array([[0, 3],
           [1, 4],
           [2, 5]])
    """
    x = as_samples(input, order)
    if output_shape is None:
        output_shape = x.shape if is_dtype(output) else as_numbers("output", output).shape
    target = checked_output(output, x.dtype, _checked_shape(output_shape))
    spline = checked_spline(order, mode, cval, prefilter, target.dtype)
    matrix = _with_offset(matrix, offset, x.ndim, len(target.shape), device_of(x))
    return run_affine(x, matrix, (), spline, target)


def shift(
    input: ArrayLike | Tensor,
    shift: ArrayLike | Tensor,
    output: Array | DTypeLike | None = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> ArrayOrTensor:
    """Move the contents of an array by any distance.

    Parameters
    ----------
    input
        An array of any strides and numeric dtype, or a Tensor.
    shift
        In samples, towards higher indices: one number for all the axes, or one for each.
    output, order, mode, cval, prefilter
        As for `map_coordinates`.

    Returns
    -------
    ndarray or Tensor
        Of the shape of `input`. A Tensor if `input` or `shift` is one.

    Examples
    --------
    >>> shift([2.0, 4.0, 8.0], 0.5, order=1, mode="nearest")
    array([2., 3., 6.])
    """
    x = as_samples(input, order)
    target = checked_output(output, x.dtype, x.shape)
    spline = checked_spline(order, mode, cval, prefilter, target.dtype)
    matrix = _translation(shift, x.ndim, device_of(x))
    run = run_matrix if _is_quicker_by_points(x, matrix, spline) else run_affine
    return run(x, matrix, (), spline, target)


def _is_quicker_by_points(x: ArrayOrTensor, matrix: ArrayOrTensor, spline: Spline) -> bool:
    """The separable engine builds tables for each new shift, which a small array does not repay.

    But only that engine copies an axis that moves by whole samples.
    """
    if x.size > _MOST_ITEMS_BY_POINTS or x.ndim > 2 or spline.filter == "nearest":
        return False
    return not any(map(float.is_integer, entries_of(matrix)[:, -1].tolist()))


@arguments.memoized
def _translation(shift: Any, rank: int, device: str) -> ArrayOrTensor:
    return np.concatenate([_identity(rank), -as_vector("shift", shift, rank, device)[:, None]], 1)


@arguments.memoized
def _identity(rank: int) -> Array:
    return np.eye(rank)


@arguments.memoized
def _checked_shape(output_shape: Any) -> Shape:
    shape = arguments.integers("output_shape", output_shape)
    if not isinstance(shape, tuple):
        raise TypeError(f"output_shape must be a sequence of integers, not {output_shape!r}")
    if not shape:
        raise RuntimeError("output_shape must have at least one axis, not ()")
    return arguments.possible_shape(f"output_shape={shape}", shape)


@arguments.memoized
def _with_offset(
    matrix: Any, offset: Any, rank: int, output_rank: int, device: str
) -> ArrayOrTensor:
    """Bring any form of the map to the shape ``(rank, output_rank + 1)``."""
    matrix = as_geometry("matrix", matrix, device)
    given = matrix.shape
    holds_offset = given in ((rank, rank + 1), (rank + 1, rank + 1))
    if holds_offset and len(matrix) > rank:
        last_row, expected = entries_of(matrix)[rank].tolist(), [0] * rank + [1]
        if last_row != expected:
            raise ValueError(f"the last row of matrix must be {expected}, not {last_row}")
    if holds_offset and output_rank == rank:
        return matrix[:rank]
    if given == (rank,):
        matrix = matrix * _identity(rank)
    if holds_offset or matrix.shape != (rank, output_rank):
        raise RuntimeError(
            f"matrix of the shape {given} does not map {output_rank} output axes to {rank} input"
            f" axes; {_valid_matrices(rank, output_rank)}"
        )
    return np.concatenate([matrix, as_vector("offset", offset, rank, device)[:, None]], 1)


def _valid_matrices(rank: int, output_rank: int) -> str:
    if output_rank == rank:
        return f"give {(rank,)}, {(rank, rank)}, {(rank, rank + 1)} or {(rank + 1, rank + 1)}"
    if output_rank == rank + 1:
        return "none does, because one more column than rows is read as the offset"
    return f"give {(rank, output_rank)}"
