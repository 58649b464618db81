"""Missing samples in `resize`, `sample` and `warp`: NaN under nan="omit", and masks."""

from __future__ import annotations

import cmath
from typing import Any, NamedTuple

import numpy as np

from .._core.device import HOST, as_array, common_device
from .._core.points import Sampling
from .._core.separable import Separable, conversion
from .._core.splines import SPLINES, compute_dtype
from ..autograd import Tensor, apply_linear, device_of, has_tensor
from . import arrays, labels, masked, outputs
from .arrays import Array, ArrayOrTensor
from .point_rules import apply_sampling

DType = np.dtype[Any]

# Half of the weight, less what rounding may take from exactly half. The kernels use the same.
LEAST_WEIGHT = {"f": 0.5 * (1 - 2**-20), "d": 0.5 * (1 - 2**-44)}


class _Call(NamedTuple):
    """A job of either engine with its positions, which can be run on other data and dtypes."""

    job: Separable | Sampling
    coords: ArrayOrTensor
    matrix: ArrayOrTensor

    @property
    def dtype(self) -> DType:
        return self.job.target_dtype

    @property
    def splines(self) -> list[str]:
        return [name for name in self.job.filters if name in SPLINES]

    @property
    def copies(self) -> bool:
        return all(name == "nearest" for name in self.job.filters)

    @property
    def fill_is_missing(self) -> bool:
        return cmath.isnan(self.job.fill)

    @property
    def present_fill(self) -> complex:
        return 0 if self.fill_is_missing else self.job.fill

    def has_tensor(self, x: ArrayOrTensor) -> bool:
        return has_tensor(x, self.coords, self.matrix)

    def changed(self, **fields: Any) -> _Call:
        return self._replace(job=self.job._replace(**fields))

    def giving(self, dtype: DType) -> _Call:
        if isinstance(self.job, Separable):
            return self.changed(target_dtype=dtype)
        return self.changed(values_dtype=dtype)

    def unrounded(self, source: DType) -> _Call:
        """Return the call that gives its result in the precision that it is computed in."""
        return self.giving(compute_dtype(source, self.dtype, self.splines, self.present_fill))

    def linear(self, fill: complex) -> _Call:
        return self.changed(fill=fill, omits_nan=False)

    def __call__(self, x: ArrayOrTensor, out: Array | None = None) -> ArrayOrTensor:
        if isinstance(self.job, Separable):
            job = self.job._replace(source_dtype=x.dtype)
            return apply_linear(job, x) if out is None else job(x, out)
        sampling = self.job._replace(data_dtype=x.dtype)
        return apply_sampling(sampling, x, self.coords, self.matrix, out)


def resample(
    job: Separable | Sampling,
    x: ArrayOrTensor,
    out: Array | None,
    coords: ArrayOrTensor = None,
    matrix: ArrayOrTensor = None,
) -> ArrayOrTensor:
    """Run a job that omits NaN, or any job on a masked array."""
    call = _Call(job, coords, matrix)
    if out is not None:
        outputs.check_out(out, job.target_shape, x, coords, matrix)
        common_device(x, out)
    if arrays.is_masked(x):
        return _resample_masked(call, x, out)
    if call.has_tensor(x):
        if "label" in call.job.filters:
            labels.refuse_gradient()
        arrays.check_carries_gradient(call.dtype)
    return _resample_nans(call, x, out)


def _resample_nans(call: _Call, x: ArrayOrTensor, out: Array | None) -> ArrayOrTensor:
    if not call.job.omits_nan:
        return call(x, out)
    if arrays.is_integer(x.dtype):
        if not call.fill_is_missing:
            return call.linear(call.job.fill)(x, out)
        x = x.astype(_holding_nan(x.dtype))
    if arrays.is_integer(call.dtype):
        values = _resample_nans(call.unrounded(x.dtype), x, None)
        return _converted(_choose(np.isnan(values), call.job.fill, values), call.dtype, out)
    if call.copies and not call.has_tensor(x):
        return call.linear(call.job.fill)(x, out)  # One tap has all of the weight, or none.
    if _is_fused(call, x):
        return call(x, out)
    return _converted(_rescaled(call.unrounded(x.dtype), x), call.dtype, out)


def _is_fused(call: _Call, x: ArrayOrTensor) -> bool:
    if "label" in call.job.filters:
        return True  # It is not linear, so there is no other way.
    return device_of(x) == HOST and not (
        call.splines or call.dtype.kind == "c" or call.has_tensor(x)
    )


def _rescaled(call: _Call, x: ArrayOrTensor) -> ArrayOrTensor:
    """Divide the sum of the present samples by their weight, in differentiable operations."""
    real, is_complex = np.finfo(call.dtype).dtype, call.dtype.kind == "c"
    holes = as_array(np.isnan(x))
    sums = call.linear(call.present_fill)(_choose(holes, 0, x))
    # Weighing the holes leaves exactly 1 where there is none.
    weights = 1 - call.linear(int(call.fill_is_missing)).giving(real)(holes)
    del holes
    is_missing = np.logical_not(weights >= LEAST_WEIGHT[real.char])
    weights = _choose(is_missing, 1, weights)
    with np.errstate(over="ignore", invalid="ignore"):
        if is_complex and not isinstance(sums, Tensor):
            sums.real /= weights  # Complex division would turn an infinity into NaN.
            sums.imag /= weights
        else:
            sums /= weights
    del weights
    return _choose(is_missing, complex(np.nan, np.nan) if is_complex else np.nan, sums)


def _resample_masked(call: _Call, x: masked.Masked, out: Any) -> masked.Masked:
    if call.has_tensor(x):
        raise TypeError(
            "x is a masked array, but the positions are a Tensor, and so would the result be,"
            " which has no mask; pass x.astype(float).filled(np.nan)"
        )
    if out is not None:
        masked.check_out(out, x)
    target = None if out is None else np.asarray(out)
    data, mask = np.asarray(x), np.ma.getmask(x)
    is_whole = not mask.any()
    is_plain = call.copies or (is_whole and not call.fill_is_missing)
    if arrays.is_integer(data.dtype) and is_plain:
        values = call.linear(call.present_fill)(data, target)
        holes = _nearest_holes(call, np.broadcast_to(mask, x.shape), values)
    else:
        if arrays.is_integer(data.dtype) and "label" in call.job.filters:
            masked.check_fits_float64(x, 53, "renumber the labels")
        elif arrays.is_integer(data.dtype) and arrays.is_integer(call.dtype):
            masked.check_fits_float64(x, 40, "a float dtype")
        source = data if is_whole else masked.with_nans(x, _holding_nan(data.dtype))
        if arrays.is_integer(call.dtype):
            values = _resample_nans(call.unrounded(data.dtype), source, None)
            del source
            holes, values = np.isnan(values), _converted(values, call.dtype, target)
        else:
            values = _resample_nans(call, source, target)
            holes = np.isnan(values)
    return masked.result(values, holes, x, out)


def _nearest_holes(call: _Call, mask: Array, values: Array) -> Array:
    """Find the outputs whose nearest sample is missing, or whose position is."""
    holes = np.zeros_like(values, bool)
    if isinstance(call.job, Sampling):
        call = call.changed(filter="nearest")
    elif not call.copies:
        return holes
    marks = call.linear(int(call.fill_is_missing)).giving(np.dtype(np.float16))(mask)
    np.not_equal(marks, 0, out=holes)
    return holes


def _holding_nan(dtype: DType) -> DType:
    return np.promote_types(dtype, np.float32) if arrays.is_integer(dtype) else dtype


def _choose(condition: Any, value: complex, otherwise: ArrayOrTensor) -> ArrayOrTensor:
    """`np.where`, in the dtype of `otherwise`."""
    with np.errstate(over="ignore"):
        return np.where(condition, np.asarray(value, otherwise.dtype), otherwise)


def _converted(values: ArrayOrTensor, dtype: DType, out: Array | None) -> ArrayOrTensor:
    """Round and saturate as the kernels do."""
    if out is None and values.dtype == dtype:
        return values
    copy = conversion(values, dtype)
    return apply_linear(copy, values) if out is None else copy(values, out)
