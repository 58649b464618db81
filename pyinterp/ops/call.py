"""A job of either engine with its positions, which can be run on other data and dtypes."""

from __future__ import annotations

import cmath
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._core.points import Sampling
from .._core.separable import Separable, conversion
from .._core.splines import compute_dtype
from .._device import HOST
from ..autograd import Tensor, apply_linear, device_of, has_tensor
from . import arrays
from .arrays import Array, ArrayOrTensor
from .point_rules import apply_sampling

DType = np.dtype[Any]


class Call(NamedTuple):
    job: Separable | Sampling
    coords: ArrayOrTensor = None
    matrix: ArrayOrTensor = None

    @property
    def dtype(self) -> DType:
        return self.job.target_dtype

    @property
    def copies(self) -> bool:
        return all(name == "nearest" for name in self.job.filters)

    @property
    def votes(self) -> bool:
        """A mean of bools is a vote too, whose ties go to the nearest sample."""
        filters = set(self.job.filters) - {"nearest"}
        are_bools = self.job.source_dtype.kind == self.dtype.kind == "b"
        return "label" in filters or (are_bools and bool(filters) and filters <= {"linear", "area"})

    @property
    def fill_is_missing(self) -> bool:
        return cmath.isnan(self.job.fill)

    @property
    def present_fill(self) -> complex:
        return 0 if self.fill_is_missing else self.job.fill

    def has_tensor(self, x: ArrayOrTensor) -> bool:
        return has_tensor(x, self.coords, self.matrix)

    def is_fused(self, x: ArrayOrTensor) -> bool:
        """Whether its kernels can omit NaN, and take marks, alpha and a fill for each channel."""
        return device_of(x) == HOST and not (
            self.votes
            or self.job.interpolates_spline
            or self.dtype.kind == "c"
            or self.has_tensor(x)
        )

    def changed(self, **fields: Any) -> Call:
        return self._replace(job=self.job._replace(**fields))

    def giving(self, dtype: DType) -> Call:
        if isinstance(self.job, Separable):
            return self.changed(target_dtype=dtype)
        return self.changed(values_dtype=dtype)

    def unrounded(self, source: DType) -> Call:
        """Return the call that gives its result in the precision that it is computed in."""
        job = self.job
        return self.giving(
            compute_dtype(source, self.dtype, job.filters, self.present_fill, job.is_precise)
        )

    def with_filter(self, old: str, new: str) -> Call:
        job = self.job
        if isinstance(job, Sampling):
            return self.changed(filter=new) if job.filter == old else self
        return self.changed(
            axes=tuple(a._replace(filter=new) if a.filter == old else a for a in job.axes)
        )

    def linear(self, fill: complex) -> Call:
        return self.changed(fill=fill, omits_nan=False)

    def rounded(self, values: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
        """Convert an unrounded result as the kernels do."""
        if out is None and values.dtype == self.dtype:
            return values
        copy = conversion(values, self.dtype, self.job.rounds_away)
        return apply_linear(copy, values) if out is None else copy(values, out)

    def __call__(self, x: ArrayOrTensor, out: Array | None = None) -> ArrayOrTensor:
        if isinstance(self.job, Separable):
            job = self.job._replace(source_dtype=x.dtype)
            return apply_linear(job, x) if out is None else job(x, out)
        sampling = self.job._replace(data_dtype=x.dtype)
        return apply_sampling(sampling, x, self.coords, self.matrix, out)

    def run_marked(self, x: Array, out: Array, mask: Array | None, holes: Array) -> None:
        """Run a job that has `marks`. Each mask has the strides of its array, in items."""
        if isinstance(self.job, Separable):
            self.job._replace(source_dtype=x.dtype)(x, out, mask, holes)
        else:
            self.job.sample(x, self.coords, self.matrix, out, mask, holes)


# Runs a call on data, into `out` if that is given.
Stage = Callable[[Call, ArrayOrTensor, Array | None], ArrayOrTensor]


def choose(condition: Any, value: complex, otherwise: ArrayOrTensor) -> ArrayOrTensor:
    """`np.where`, in the dtype of `otherwise`."""
    with np.errstate(over="ignore"):
        return np.where(condition, np.asarray(value, otherwise.dtype), otherwise)


def overwritten(condition: Any, value: complex, own: ArrayOrTensor) -> ArrayOrTensor:
    """`choose`, for an array that nothing else refers to, and so in place where it can be."""
    if type(own) is not np.ndarray:
        return choose(condition, value, own)
    with np.errstate(over="ignore"):
        np.copyto(own, np.asarray(value, own.dtype), where=condition)
    return own


def where_finite(ufunc: np.ufunc, a: ArrayOrTensor, b: ArrayOrTensor) -> ArrayOrTensor:
    """Multiply or divide with no gradient at holes, where even a cotangent of 0 would give NaN."""
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        return ufunc(a, b)
    is_hole = np.logical_not(np.logical_and(np.isfinite(a), np.isfinite(b)))
    finite = ufunc(choose(is_hole, 0, a), choose(is_hole, 1, b))
    return np.where(is_hole, ufunc(a.detach(), b.detach()), finite)


def nan_of(dtype: DType) -> complex:
    return complex(np.nan, np.nan) if dtype.kind == "c" else np.nan


def holding_nan(dtype: DType) -> DType:
    return np.promote_types(dtype, np.float32) if arrays.is_integer(dtype) else dtype
