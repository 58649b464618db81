"""From samples to the B-spline coefficients that interpolate them."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._device import HOST, common_device, registry
from .._layout import Layout
from . import caches, native, runners
from .precision import is_beyond_float64, may_be_beyond_float64

# The most that the prefilter of each spline magnifies one axis by.
_GAINS = {"spline2": 2.0, "spline3": 3.0, "spline4": 4.8, "spline5": 7.5}
SPLINES = frozenset(_GAINS)
# Coefficients up to this size err by under a quarter of a level in float32.
_LARGEST_FLOAT32_LEVEL = 2**22


class PrefilterAxis(NamedTuple):
    """A "constant" or "edge" boundary goes on for `padding` samples. None is for ever."""

    axis: int
    filter: str
    boundary: str
    padding: int | None = None


def compute_dtype(
    source: np.dtype[Any],
    result: np.dtype[Any],
    filters: Iterable[str],
    fill: complex = 0,
    is_precise: bool = False,
) -> np.dtype[Any]:
    """Return the dtype that is precise enough for sums, and for the coefficients of splines."""
    is_narrow = all(dtype.itemsize <= 2 or dtype.char in "fF" for dtype in (source, result))
    is_narrow &= not is_precise
    gain = math.prod(_GAINS.get(name, 1) for name in filters)
    if is_narrow and gain > 1 and result.kind in "iub":
        levels = max(256**dtype.itemsize for dtype in (source, result) if dtype.kind in "iub")
        is_narrow = gain * max(levels, abs(fill)) <= _LARGEST_FLOAT32_LEVEL
    if "c" in (source.kind, result.kind):
        return np.dtype(np.complex64 if is_narrow else np.complex128)
    return np.dtype(np.float32 if is_narrow else np.float64)


def tail_length(filter: str, padding: int | None, dtype: np.dtype[Any]) -> int:
    """Return how many coefficients of `dtype` settle beyond a "constant" or "edge" boundary."""
    if padding is not None:
        return padding
    return native.spline_horizon(filter, "float32" if dtype.char in "fF" else "float64")


def check_within_one_level(x: NDArray[Any], result: np.dtype[Any], fill: complex) -> None:
    if may_be_beyond_float64(x.dtype, result, fill) and x.size and is_beyond_float64(x, fill):
        culprit = "the data holds integers" if is_beyond_float64(x, 0) else f"fill={fill!r} is"
        raise ValueError(
            f"{culprit} beyond 2**40, so a spline would not be exact to one level;"
            " pass dtype=float64, or use another mode"
        )


def support_radius(filter: str) -> float:
    """Return the distance from which a B-spline is zero."""
    return (int(filter[-1]) + 1) / 2


def spoilt(values: Any, is_reached: Any) -> Any:
    """Return float values with NaN where a sample that was left out would have reached them."""
    return np.where(is_reached, np.asarray(np.nan, values.dtype), values)


def without_holes(x: Any) -> tuple[Any, Any]:
    """Return `x` with 0 for NaN and infinities, and where those were."""
    holes = np.logical_not(np.isfinite(x))
    return np.where(holes, np.zeros((), x.dtype), x), holes


def coefficients(
    x: NDArray[Any],
    axes: tuple[PrefilterAxis, ...],
    dtype: np.dtype[Any],
    fill: complex,
    is_transposed: bool,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Prefilter at least one axis of a non-empty array, into a `compute_dtype`."""
    return _runner_for(x, axes, dtype, fill, is_transposed, out)(x, out)


@caches.keep_last(32)
def _runner_for(
    x: NDArray[Any],
    axes: tuple[PrefilterAxis, ...],
    dtype: np.dtype[Any],
    fill: complex,
    is_transposed: bool,
    out: NDArray[Any] | None,
) -> runners.Runner:
    device, source = common_device(x, out), Layout.of(x)
    target = source.packed_alike(x.shape, dtype) if out is None else Layout.of(out)

    @functools.cache
    def plan() -> native.PrefilterPlan:
        order = range(len(source.shape))
        settled = [a._replace(padding=tail_length(a.filter, a.padding, target.dtype)) for a in axes]
        layouts = source.for_kernels(order), target.for_kernels(order)
        where = registry.planning_target(device)
        return native.PrefilterPlan(*layouts, settled, is_transposed, fill.real, target, where)

    def run_part(x: NDArray[Any], out: NDArray[Any], fill: float) -> None:
        coefficients(x, axes, out.dtype, fill, is_transposed, out)

    if dtype.kind == "c" and (source.dtype.kind != "c" or fill):
        return runners.on_parts(run_part, target, fill)
    return plan().run if device == HOST else runners.on_device(plan, target, device)
