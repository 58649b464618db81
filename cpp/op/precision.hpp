// The size of values: which type holds their sums, and when none does.
#pragma once

#include "op/array.hpp"
#include "pyinterp/spec.hpp"

namespace pyinterp::op {

// Sums of integers up to this many bits stay within one level in float64.
inline constexpr int kFloat64IntegerBits = 40;

// The dtype that is precise enough for sums, and for coefficients that a prefilter magnified by
// `gain`.
DType compute_dtype(DType source, DType target, double gain, Number fill, Precision precision);

// The dtype in which a spec's result is held before it is rounded.
DType unrounded_dtype(const Spec& spec, DType source, DType target);

// The dtype itself, or floats that hold all its values.
DType holding_nan(DType dtype);

// Float64, or complex128 for a complex dtype.
DType in_float64(DType dtype);

// Rules it out from the dtypes if it can, which saves reading the samples.
bool may_need_double_double(DType source, DType target, const Fill& fill);
bool sums_in_double_double(const Spec& spec, const Array& source, DType target);

// For splines, which have no double-double arithmetic. Throws std::invalid_argument.
void check_within_one_level(const Array& source, DType target, Number fill,
                            const char* cause = "a spline");

// Breaks a tie as the spec's rounding does, for a fill that the kernels store without a sum.
Number stored_fill(const Spec& spec, DType target);

}  // namespace pyinterp::op
