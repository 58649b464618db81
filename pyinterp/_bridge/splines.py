"""Sampling a spline in two calls, so that a framework can keep the coefficients between them."""

from __future__ import annotations

from typing import Any

from ..autograd import apply_linear, device_of
from ..ops import arguments, arrays, point_rules
from ..ops.sample import describe
from ..ops.warp import describe as describe_warp
from ..ops.warp import index_matrix

_SETTINGS = "mode", "boundary", "fill", "cubic_a", "nan", "dtype"


def prefilter(x: Any, *, axes: Any, mode: str, boundary: Any, fill: complex, dtype: Any) -> Any:
    """Return the coefficients that a spline samples."""
    axes = arguments.checked_axes(axes, x.ndim)
    job, _ = describe(x.shape, dtype, (len(axes),), axes, mode, boundary, fill).with_prefilter()
    # The coefficients' gradient is the framework's, and must not be overwritten.
    return apply_linear(job._replace(source_dtype=x.dtype, is_private=False), x)


def _sample_coefficients(x: Any, coords: Any, axes: Any, out: Any, **given: Any) -> Any:
    coords = arrays.as_positions("coords", coords)
    job = describe(x.shape, x.dtype, coords.shape, axes, *map(given.get, _SETTINGS))
    return point_rules.apply_sampling(job.with_prefilter()[1], x, coords, None, out)


def _warp_coefficients(x: Any, matrix: Any, displacement: Any, out: Any, **given: Any) -> Any:
    if displacement is not None:
        displacement = arrays.as_positions("displacement", displacement)
    if matrix is not None:
        matrix = arrays.on_host(arrays.as_positions("matrix", matrix), device_of(x))
    job = describe_warp(
        x.shape,
        x.dtype,
        given["shape"],
        None if displacement is None else displacement.shape,
        given["axes"],
        None if matrix is None else matrix.shape,
        *map(given.get, _SETTINGS),
    )
    matrix = index_matrix(matrix, given["centered"], job)
    return point_rules.apply_sampling(job.with_prefilter()[1], x, displacement, matrix, out)


# What stands in for an operation whose data are the result of "prefilter".
ON_COEFFICIENTS: dict[str, Any] = {
    "sample": _sample_coefficients,
    "warp": _warp_coefficients,
}
