// Weighted sums of samples as they are: a spline's prefilter, if any, and then an engine.
#include <algorithm>

#include "op/elementwise.hpp"
#include "op/precision.hpp"
#include "op/stages.hpp"

namespace pyinterp::op {
namespace {

bool goes_by_parts(const Spec& spec, const Array& read, const Array& written) {
  return spec.operation == Operation::resize && !takes_parts_together(spec, read, written);
}

void transpose_sums(const Spec& spec, const Points& at, const Array& target, const Array& source) {
  if (spec.operation == Operation::sample) return run_splat(spec, at, target, source);
  run_separable(spec, Direction::transposed, target, source);
}

}  // namespace

Number spline_fill(const Spec& spec) {
  const auto pads = [](const Axis& axis) { return traits_of(axis.boundary.taps).weighs_fill; };
  return std::ranges::any_of(spec.axes, pads) ? spec.fill.value : 0;
}

void run_linear(const Spec& spec, const Points& at, const Array& source, const Array& target,
                const Marking& marking) {
  if (footprint_of(spec, at.mapping) != FootprintKind::none)
    return run_footprints(spec, at, source, target, marking);
  if (goes_by_parts(spec, source, target)) {
    return for_each_part(spec, source, target,
                         [&](const Spec& part, const Array& from, const Array& to) {
                           run_linear(part, at, from, to);
                         });
  }
  if (!spec.interpolates_spline()) {
    if (spec.operation == Operation::sample) return run_sampling(spec, at, source, target, marking);
    return run_separable(spec, Direction::forward, source, target, marking);
  }
  if (spec.output.keeps_levels)
    check_within_one_level(source, target.dtype, spec.weighs_fill() ? spec.fill.value : 0);
  const auto [prefilter, sums] = spline_steps(spec, source.dtype, target.dtype);
  if (prefilter.axes.empty()) return run_linear(sums, at, source, target);
  const bool is_last = spec.operation == Operation::prefilter;
  const DType dtype = prefilter.output.dtype;
  const Array coefficients = is_last ? room_before(target, dtype) : source.alike(dtype);
  run_prefilter(prefilter, Direction::forward, source, coefficients);
  is_last ? convert({}, coefficients, target) : run_linear(sums, at, coefficients, target);
}

void transpose_linear(const Spec& spec, const Points& at, const Array& target,
                      const Array& source) {
  if (footprint_of(spec, at.mapping) != FootprintKind::none)
    return splat_footprints(spec, at, target, source);
  if (goes_by_parts(spec, target, source)) {
    return for_each_part(spec, target, source,
                         [&](const Spec& part, const Array& from, const Array& to) {
                           transpose_linear(part, at, from, to);
                         });
  }
  if (!spec.interpolates_spline()) return transpose_sums(spec, at, target, source);
  check_within_one_level(target, source.dtype, 0);
  const auto [prefilter, sums] = spline_steps(spec, source.dtype, target.dtype);
  if (prefilter.axes.empty()) return transpose_sums(sums, at, target, source);
  const Array result = room_before(source, prefilter.output.dtype);
  Array coefficients = target;
  if (spec.operation != Operation::prefilter) {
    coefficients = can_prefilter_in_place(prefilter) ? result : result.alike(result.dtype);
    transpose_sums(sums, at, target, coefficients);
  }
  run_prefilter(prefilter, Direction::transposed, coefficients, result);
  convert({}, result, source);
}

}  // namespace pyinterp::op
