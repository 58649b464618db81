// Splines of samples so large that their coefficients would overflow.
#include <algorithm>
#include <cfloat>

#include "op/elementwise.hpp"
#include "op/precision.hpp"
#include "op/stages.hpp"

namespace pyinterp::op {
namespace {

// The prefilter magnifies by less than this, and samples that it would overflow are scaled by more.
constexpr double kHeadroom = 0x1p24, kScale = 0x1p60;

Array scaled(const Array& x, double factor) {
  const Array result = copy_as(in_float64(x.dtype), x);
  apply(Elementwise::multiply, result, {result, factor});
  return result;
}

Spec scaled_down(Spec spec) {
  spec.fill.value = Number(spec.fill.value.real.high / kScale, spec.fill.value.imag / kScale);
  return spec;
}

// A value within rounding of the largest finite number is that number, as in the kernels.
void scale_back(const Array& values) {
  constexpr double kLimit = DBL_MAX / kScale, kRounding = kLimit * 0x1p-46;
  for (const double limit : {-kLimit, kLimit}) {
    if (is_complex(values.dtype)) break;
    const Array is_near = test(Elementwise::less_equal, {limit - kRounding, values});
    apply(Elementwise::logical_and, is_near,
          {is_near, test(Elementwise::less_equal, {values, limit + kRounding})});
    overwrite(is_near, limit, values);
  }
  apply(Elementwise::multiply, values, {values, kScale});
}

}  // namespace

std::optional<Spec> with_headroom(const Spec& spec, double largest) {
  largest = std::max(largest, spline_fill(spec).magnitude());
  if (!(largest < DBL_MAX / kHeadroom)) return {};
  Spec result = spec;
  result.output.nan = NanRule::propagate;
  if (largest >= FLT_MAX / kHeadroom) result.output.precision = Precision::float64;
  return result;
}

void without_overflow(const Spec& spec, const Points& at, const Array& source, const Array& target,
                      double largest) {
  if (const auto roomy = with_headroom(spec, largest))
    return run_linear(*roomy, at, source, target);
  const Array values = room_for_sums(spec, source, target, in_float64(target.dtype));
  run_linear(with_headroom(scaled_down(spec), 0).value(), at, scaled(source, 1 / kScale), values);
  scale_back(values);
  convert(spec, values, target);
}

void gradient_without_overflow(const Spec& spec, const Points& at, const Array& source,
                               const Array& target, void* for_coords, double* for_matrix) {
  const double largest = std::max(largest_magnitude(source), spline_fill(spec).magnitude());
  const auto roomy = std::isfinite(largest) ? with_headroom(spec, largest) : spec;
  if (!roomy) {
    return gradient_without_overflow(scaled_down(spec), at, scaled(source, 1 / kScale),
                                     scaled(target, kScale), for_coords, for_matrix);
  }
  const auto [prefilter, sampling] = spline_steps(*roomy, source.dtype, spec.output.dtype);
  const Array coefficients = source.alike(prefilter.output.dtype);
  around_holes(prefilter, at, source, coefficients);
  run_position_gradient(sampling, at, coefficients, target, for_coords, for_matrix);
}

}  // namespace pyinterp::op
