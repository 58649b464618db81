// Channels that are not all treated alike: an alpha channel, and a fill for each.
#include <algorithm>

#include "op/elementwise.hpp"
#include "op/precision.hpp"
#include "op/stages.hpp"
#include "pyinterp/derived_specs.hpp"

namespace pyinterp::op {
namespace {

bool has_fused_channels(const Spec& spec, const Array& source, DType target) {
  return is_fused(spec, source, target) && spec.output.nan == NanRule::propagate &&
         !may_need_double_double(source.dtype, target, spec.fill);
}

// Calls run(spec, source, target) for each part of the arrays that has one fill.
template <class Run>
void for_each_fill(const Spec& spec, const Array& source, const Array& target, const Run& run) {
  if (spec.fill.is_uniform()) return run(spec, source, target);
  const Shape& shape = spec.fill.shape;
  const int axis = int(std::ranges::find_if(shape, [](auto n) { return n > 1; }) - shape.begin());
  for (std::int64_t i = 0; i < shape[axis]; ++i) {
    for_each_fill(one_channel(spec, axis, i), source.slice(axis, i, i + 1),
                  target.slice(spec.target_axis(axis), i, i + 1), run);
  }
}

void with_fills(const Spec& spec, const Points& at, const Array& source, const Array& target) {
  if (!spec.fill.is_uniform() && has_fused_channels(spec, source, target.dtype))
    return run_linear(spec, at, source, target);
  for_each_fill(spec, source, target, [&](const Spec& one, const Array& from, const Array& to) {
    around_holes(one, at, from, to);
  });
}

struct Pixels {
  Array colours, alpha;

  Pixels(const Array& pixels, int axis)
      : colours(pixels.slice(axis, 0, pixels.shape[axis] - 1)),
        alpha(pixels.slice(axis, pixels.shape[axis] - 1, pixels.shape[axis])) {}

  Array for_each_colour(const Array& x) const { return x.broadcast(colours.shape); }
};

void multiply_by_alpha(const Array& samples, int axis, NanRule rule) {
  const Pixels pixels(samples, axis);
  const auto& [colours, alpha] = pixels;
  // A transparent pixel adds nothing, whatever its colour.
  const Array hidden = is_not_finite(colours);
  apply(Elementwise::logical_and, hidden, {hidden, pixels.for_each_colour(is_equal(alpha, 0))});
  overwrite(hidden, 0, colours);
  // The colours and their alpha must be rescaled alike.
  for (std::int64_t k = 0; rule == NanRule::omit && k < colours.shape[axis]; ++k)
    overwrite(is_nan(colours.slice(axis, k, k + 1)), kMissing, alpha);
  apply(Elementwise::multiply, colours, {colours, pixels.for_each_colour(alpha)});
}

void divide_by_alpha(const Array& values, int axis) {
  const Pixels pixels(values, axis);
  const auto& [colours, alpha] = pixels;
  apply(Elementwise::divide, colours, {colours, pixels.for_each_colour(alpha)});
  overwrite(pixels.for_each_colour(test(Elementwise::less_equal, {alpha, 0})), 0, colours);
}

}  // namespace

// Colours are blended in their premultiplied form (Porter and Duff, 1984).
void with_channels(const Spec& spec, const Points& at, const Array& source, const Array& target) {
  if (spec.output.conserves) return conserve(spec, at, source, target);
  if (!spec.output.alpha_axis) return with_fills(spec, at, source, target);
  const int axis = *spec.output.alpha_axis;
  if (spec.copies() || spec.votes(source.dtype, target.dtype)) {
    Spec plain = spec;
    plain.output.alpha_axis.reset();
    return with_fills(plain, at, source, target);
  }
  Spec weighed = premultiplied(spec);
  if (has_fused_channels(weighed, source, target.dtype)) {
    weighed.output.alpha_axis = axis;
    return run_linear(weighed, at, source, target);
  }
  const DType dtype = unrounded_dtype(weighed, source.dtype, target.dtype);
  const Array samples = copy_as(dtype, source), values = room_for_sums(spec, source, target, dtype);
  multiply_by_alpha(samples, axis, spec.output.nan);
  with_fills(weighed, at, samples, values);
  divide_by_alpha(values, spec.target_axis(axis));
  if (is_integer(target.dtype)) {
    for_each_fill(spec, source, values, [](const Spec& one, const Array&, const Array& part) {
      overwrite(is_nan(part), one.fill.value, part);
    });
  }
  convert(spec, values, target);
}

}  // namespace pyinterp::op
