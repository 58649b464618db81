"""`warp`: sampling by a matrix and a displacement field, with no grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._core import native
from .._layout import Shape
from .._spec import Spec
from ..autograd import Tensor, device_of
from . import arguments, arrays, outputs, point_arguments, resampling
from .arrays import Array, ArrayOrTensor


def warp(
    x: ArrayLike | Tensor,
    matrix: ArrayLike | Tensor | None = None,
    shape: int | Sequence[int] | None = None,
    *,
    displacement: ArrayLike | Tensor | None = None,
    centered: bool = False,
    axes: int | Sequence[int] | None = None,
    mode: str = "linear",
    boundary: str | Sequence[str] = "constant",
    fill: ArrayLike | None = None,
    cubic_a: float = -0.5,
    nan: str = "propagate",
    min_weight: float = 0.5,
    alpha: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> ArrayOrTensor:
    """Resample an array at ``matrix @ (*index, 1) + displacement[index]`` for each output index.

    Parameters
    ----------
    x
        As for `sample`.
    matrix
        ``(d, d + 1)`` affine or ``(d + 1, d + 1)`` projective, from output index to input index,
        in the order of `axes`. None is the identity.
    shape
        The output's length on each of `axes`; by default that of `displacement`, or else of `x`.
    displacement
        Offsets in pixels, of the shape ``(*shape, d)``.
    centered
        Whether `matrix` works on indices measured from the centres of the output and of `x`.
    axes, mode, boundary, fill, cubic_a, nan, min_weight, alpha, dtype, out
        As for `sample`.

    Returns
    -------
    ndarray or Tensor
        `x` with `shape` on `axes`. It is of the kind that `sample` gives.

    Examples
    --------
    >>> warp([0.0, 2.0, 4.0], [[1, 0.5]], boundary="edge")
    array([1., 3., 4.])
    """
    x, metadata = arrays.as_data(x)
    if displacement is not None:
        displacement = point_arguments.as_points("displacement", displacement)
    if out is not None:
        dtype = outputs.dtype_with_out(dtype, out, metadata)
    if metadata.unit is not None:
        fill = metadata.unit.magnitude_of("fill", fill)
    spec = describe(
        x.shape,
        x.dtype,
        shape,
        None if displacement is None else displacement.shape,
        axes,
        None if matrix is None else (matrix := arrays.as_positions("matrix", matrix)).shape,
        *(mode, boundary, cubic_a, dtype, metadata.traits, fill, nan, alpha, min_weight),
    )
    if matrix is not None:
        if out is not None and not isinstance(matrix, Tensor):
            outputs.check_apart(out, matrix)  # Later checks may see only a copy of it.
        if type(matrix) is not np.ndarray:
            matrix = arrays.on_host(matrix, device_of(x))
    matrix = index_matrix(matrix, centered, spec)
    point_arguments.check_taps(spec, matrix if displacement is None else None)
    return resampling.resample(spec, x, out, displacement, matrix, metadata)


def index_matrix(matrix: Any, centered: Any, spec: Spec) -> Any:
    """Return the matrix from output index to input index that the arguments stand for."""
    if matrix is None:
        matrix = _identity(len(spec.axes))
    entries = matrix.numpy() if isinstance(matrix, Tensor) else np.asarray(matrix)
    if not native.is_finite_matrix(entries):
        raise ValueError(f"matrix must be finite, not {entries.tolist()}")
    if centered is False or not arguments.flag("centered", centered):
        return matrix
    to_input, from_output, offset = _centring(spec.source_shape, spec.target_shape, spec.point_axes)
    if len(matrix) > len(spec.axes):
        return to_input @ matrix @ from_output
    return matrix @ from_output + offset


@arguments.memoized
def _identity(rank: int) -> Array:
    return np.broadcast_to(np.eye(rank, rank + 1), (rank, rank + 1))  # A view that is read-only.


@arguments.memoized
def _centring(source_shape: Shape, target_shape: Shape, axes: Shape) -> tuple[Array, Array, Array]:
    """Return the shifts to the input's centre and from the output's, and the first's offset."""
    rank = len(axes)
    from_output, to_input = np.eye(rank + 1), np.eye(rank + 1)
    from_output[:rank, rank] = [(1 - target_shape[axis]) / 2 for axis in axes]
    to_input[:rank, rank] = [(source_shape[axis] - 1) / 2 for axis in axes]
    return to_input, from_output, (to_input - np.eye(rank + 1))[:rank]


@arguments.memoized
def describe(
    source_shape: Shape,
    dtype: np.dtype[Any],
    shape: Any,
    displacement_shape: Shape | None,
    axes: Any,
    matrix_shape: Shape | None,
    *settings: Any,
) -> Spec:
    shape, axes = arguments.integers("shape", shape), arguments.integers("axes", axes)
    axes = point_arguments.sampled_axes(axes, source_shape)
    rank = len(axes)
    if matrix_shape is not None and matrix_shape not in ((rank, rank + 1), (rank + 1, rank + 1)):
        hint = arguments.axes_hint(matrix_shape[-1] - 1, source_shape) if matrix_shape else ""
        if matrix_shape == (rank, rank):
            hint += "; if it is only a linear map, append a column of offsets"
        raise ValueError(
            f"matrix must have the shape {(rank, rank + 1)} or {(rank + 1, rank + 1)} to warp"
            f" {rank} axes of the shape {source_shape}, not {matrix_shape}{hint}"
        )
    if shape is not None:
        sizes = shape if isinstance(shape, tuple) else (shape,)
        arguments.check_covers_axes(f"shape={shape}", len(sizes), rank, source_shape)
    elif displacement_shape is not None and len(displacement_shape) == rank + 1:
        sizes = displacement_shape[:-1]
    else:
        sizes = tuple(source_shape[axis] for axis in axes)
    if displacement_shape is not None and displacement_shape != (*sizes, rank):
        hint = arguments.axes_hint(len(displacement_shape) - 1, source_shape)
        if len(displacement_shape) > rank:
            hint = arguments.components_hint("displacement", displacement_shape, rank)
        raise ValueError(
            f"displacement must have the shape {(*sizes, rank)}, not {displacement_shape}{hint}"
        )
    lengths = dict(enumerate(source_shape)) | dict(zip(axes, sizes, strict=True))
    target_shape = arguments.possible_shape(f"shape={sizes}", list(lengths.values()))
    return point_arguments.describe(source_shape, dtype, axes, target_shape, axes, *settings)
