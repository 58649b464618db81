"""The separable engine, on the device of its input."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._device import HOST, common_device, empty, registry
from .._layout import Layout, Shape, replaced
from . import caches, native, runners
from .extras import Fills, Marks
from .precision import has_holes, is_beyond_float64, may_be_beyond_float64, rounded_away
from .runners import Runner
from .splines import (
    SPLINES,
    PrefilterAxis,
    check_within_one_level,
    coefficients,
    compute_dtype,
    spoilt,
    support_radius,
    tail_length,
    without_holes,
)


class AxisMap(NamedTuple):
    """Output `i` lies at `(i * step + origin) / unit`. Whole numbers make that exact."""

    step: float
    origin: float
    unit: float

    @classmethod
    def aligned(cls, align: str, start: float, inputs: float, outputs: float) -> AxisMap:
        """From the pixel edge `start` on, `inputs` samples become `outputs` samples."""
        return cls(*native.aligned_map(align, start, inputs, outputs))

    @property
    def lands_on_samples(self) -> bool:
        return self.step % self.unit == 0 and self.origin % self.unit == 0

    @property
    def is_identity(self) -> bool:
        return self.step == self.unit and self.origin == 0


class ResizeAxis(NamedTuple):
    axis: int
    map: AxisMap
    filter: str
    boundary: str
    antialias: bool = False
    cubic_a: float = -0.5
    # What antialiasing widens the filter to, in the map's units; 0 is its step.
    footprint: float = 0.0
    positions: str = "kept"
    # Whether a spline's data are samples, and then as in `PrefilterAxis`.
    prefilters: bool = True
    padding: int | None = None
    # What `padding` became, once the data are coefficients.
    tail: int = 0
    # If the data are a window of a longer axis, the length of that.
    whole_size: int = 0

    @property
    def is_widened(self) -> bool:
        return self.antialias and (self.footprint or self.map.step) > self.map.unit

    @property
    def only_moves_samples(self) -> bool:
        """Whether a filter that interpolates gives what "nearest" does."""
        return self.map.lands_on_samples and not self.is_widened

    @property
    def interpolates_spline(self) -> bool:
        return self.prefilters and self.filter in SPLINES

    def support(self) -> ResizeAxis:
        if not self.interpolates_spline:
            # Linear weights reach as far as those with negative lobes, if they are widened so.
            radius = native.filter_radius(self.filter)
            return self._widened(radius) if radius > 1 else self
        if self.is_widened:
            return self._widened(support_radius(self.filter))
        return self._replace(prefilters=False, padding=0)

    def _widened(self, radius: float) -> ResizeAxis:
        width = (self.footprint or self.map.step) if self.is_widened else self.map.unit
        return self._replace(filter="linear", antialias=True, footprint=radius * width)


class Separable(NamedTuple):
    """A resize or its transpose, as a `LinearMap`."""

    axes: tuple[ResizeAxis, ...]
    source_shape: Shape
    source_dtype: np.dtype[Any]
    target_shape: Shape
    target_dtype: np.dtype[Any]
    fill: complex = 0
    is_transposed: bool = False
    # With this it is not linear, and has no transpose.
    omits_nan: bool = False
    rounds_away: bool = False
    # Whether a spline refuses integers that it could not keep within one level.
    checks_levels: bool = True
    min_weight: float = 0.5
    # Whether it computes in float64, whatever the dtypes.
    is_precise: bool = False
    # Whether it is the transpose of another job, and so a spline counts NaN and infinities as 0,
    # and spoils their support.
    takes_cotangents: bool = False
    # These three are for sums on the host, and have no transpose. `fills` stands in for `fill`, and
    # `alpha` is the axis whose last channel weighs the others.
    marks: Marks | None = None
    fills: Fills | None = None
    alpha: int | None = None

    @property
    def filters(self) -> list[str]:
        return [axis.filter for axis in self.axes]

    @property
    def resampled_axes(self) -> list[int]:
        return [axis.axis for axis in self.axes]

    @property
    def interpolates_spline(self) -> bool:
        return any(axis.interpolates_spline for axis in self.axes)

    @property
    def has_constant_boundary(self) -> bool:
        return any(axis.boundary == "constant" for axis in self.axes)

    @property
    def reads_fill(self) -> bool:
        return self.has_constant_boundary

    @property
    def spline_fill(self) -> complex:
        """The fill value, if the prefilter reads it."""
        return self.fill if self.has_constant_boundary else 0

    def result_axis(self, carried: int) -> int:
        return carried

    def result_layout(self, x: NDArray[Any]) -> Layout:
        return Layout.of(x).packed_alike(self.target_shape, self.target_dtype)

    def with_length(self, carried: int, length: int) -> Separable:
        return self._replace(
            source_shape=replaced(self.source_shape, carried, length),
            target_shape=replaced(self.target_shape, carried, length),
        )

    def carrying(self, axis: int) -> Separable:
        """Return the job without that axis, if it stays as it is."""
        is_kept = self.source_shape[axis] == self.target_shape[axis]
        axes = (a for a in self.axes if not (a.axis == axis and is_kept and a.map.is_identity))
        return self._replace(axes=tuple(axes))

    def copying_where_it_can(self) -> Separable:
        return _copying_where_it_can(self)

    def support(self) -> Separable:
        """Return the job with no negative weight that reaches as far as its B-splines do."""
        return self._replace(axes=tuple(axis.support() for axis in self.axes), rounds_away=False)

    def transposed(self, dtype: np.dtype[Any]) -> Separable:
        return _transposed(self, dtype)

    def __call__(
        self, x: NDArray[Any], out: NDArray[Any] | None = None, *masks: Any
    ) -> NDArray[Any]:
        """With `marks` it takes the source's mask and the result's, which lie as those do."""
        return _runner_for(self, x, out)(x, out, *masks)


@caches.memoized
def _copying_where_it_can(job: Separable) -> Separable:
    def copies(axis: ResizeAxis) -> bool:
        if axis.filter in ("area", "pool") and axis.map.step != axis.map.unit:
            return False
        return axis.only_moves_samples and (axis.prefilters or axis.filter not in SPLINES)

    axes = (axis._replace(filter="nearest") if copies(axis) else axis for axis in job.axes)
    return job._replace(axes=tuple(axes))


@caches.memoized
def _transposed(job: Separable, dtype: np.dtype[Any]) -> Separable:
    shapes_and_dtypes = job.target_shape, job.target_dtype, job.source_shape, dtype
    return Separable(
        job.axes, *shapes_and_dtypes, is_transposed=not job.is_transposed, takes_cotangents=True
    )


def conversion(x: Any, dtype: np.dtype[Any], rounds_away: bool = False) -> Separable:
    """Return the job that copies `x` into another dtype, rounded and saturated as any result."""
    return Separable((), x.shape, x.dtype, x.shape, dtype, rounds_away=rounds_away)


def converted(
    x: NDArray[Any], dtype: np.dtype[Any], out: NDArray[Any] | None = None
) -> NDArray[Any]:
    return conversion(x, dtype)(x, out)


def transposed_prefilter(
    sums: NDArray[Any],
    axes: tuple[PrefilterAxis, ...],
    dtype: np.dtype[Any],
    out: NDArray[Any] | None,
) -> NDArray[Any]:
    """Finish a spline's transpose from private `sums` of a `compute_dtype`, in place if it can."""
    fits = all(sums.shape[axis.axis] <= native.LONGEST_WHOLE_LINE for axis in axes)
    sums = coefficients(sums, axes, sums.dtype, 0, True, sums if fits else None)
    return sums if out is None and sums.dtype == dtype else converted(sums, dtype, out)


# A plan usually keeps a few KB of tables. For each axis, it is at most about 2 MB on the host.
@caches.keep_last(32)
def _runner_for(job: Separable, x: NDArray[Any], out: NDArray[Any] | None) -> Runner:
    """Settle all that does not depend on the values, and return what is left to do."""
    device = common_device(x, out)
    shape, _, dtype = source = Layout.of(x)
    if shape != job.source_shape:
        raise ValueError(f"expected an array of shape {job.source_shape}, not {shape}")
    order = source.memory_order()
    if out is None:
        target = Layout.packed(job.target_shape, job.target_dtype, order)
    else:
        target = Layout(job.target_shape, out.strides, job.target_dtype)
    kinds = {dtype.kind, target.dtype.kind}
    if 0 in shape:
        return lambda x, out: empty(target.shape, target.dtype, device) if out is None else out
    if device != HOST:
        registry.check_holds(registry.open_device(device), target.dtype)
    if "c" in kinds and (len(kinds) > 1 or job.fill):
        return runners.on_parts(functools.partial(_run_part, job), target, job.fill)
    filters = set(job.filters)
    if filters & SPLINES and job.interpolates_spline:
        return _spline_runner(job._replace(source_dtype=dtype))
    selects = filters <= {"nearest"}
    if selects and job.rounds_away:
        job = job._replace(fill=rounded_away(job.fill, target.dtype))

    def plan(wide: bool) -> native.ResizePlan:
        layouts = source.for_kernels(order), target.for_kernels(order)
        where = registry.planning_target(device)
        return native.ResizePlan(job, *layouts, order, wide, target, where)

    if device != HOST:
        return runners.on_device(functools.cache(lambda: plan(False)), target, device)
    copies = dtype == target.dtype and selects
    votes = "label" in filters
    if copies or votes or job.marks or not may_be_beyond_float64(dtype, target.dtype, job.fill):
        return plan(False).run
    kept_plan = functools.cache(plan)
    return lambda x, out: kept_plan(is_beyond_float64(x, job.fill)).run(x, out)


def _spline_runner(job: Separable) -> Runner:
    """Split a resize by splines into the prefilter and a resize of its coefficients."""
    job = job.copying_where_it_can()
    splines = [axis for axis in job.axes if axis.interpolates_spline]
    # A widened spline is an ordinary filter of the samples.
    filtered = [axis for axis in splines if not axis.is_widened]
    fill, filters = job.spline_fill, (axis.filter for axis in filtered)
    dtype = compute_dtype(job.source_dtype, job.target_dtype, filters, fill, job.is_precise)

    def for_kernels(axis: ResizeAxis) -> ResizeAxis:
        if axis not in splines:
            return axis
        return axis._replace(prefilters=False, tail=tail_length(axis.filter, axis.padding, dtype))

    resize = job._replace(axes=tuple(map(for_kernels, job.axes)))
    axes = tuple(PrefilterAxis(a.axis, a.filter, a.boundary, a.padding) for a in filtered)

    def run(x: NDArray[Any], out: NDArray[Any] | None) -> NDArray[Any]:
        if splines and job.checks_levels:
            check_within_one_level(x, job.target_dtype, fill)
        if axes and job.is_transposed:
            return transposed_prefilter(summing(x), axes, job.target_dtype, out)
        return resize(coefficients(x, axes, dtype, fill, False) if axes else x, out)

    def run_around_holes(x: NDArray[Any], out: NDArray[Any] | None) -> NDArray[Any]:
        if not has_holes(x):
            return run(x, out)
        present, holes = without_holes(x)
        reach = job.support()._replace(target_dtype=np.dtype(np.float32))(holes)
        return converted(spoilt(run(present, None), reach != 0), job.target_dtype, out)

    summing = resize._replace(target_dtype=dtype)
    return run_around_holes if splines and job.takes_cotangents else run


def _run_part(job: Separable, x: NDArray[Any], out: NDArray[Any], fill: float) -> None:
    job._replace(target_dtype=out.dtype, fill=fill)(x, out)
