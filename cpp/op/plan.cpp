// Checks a Spec against its layouts, and hands each of a Plan's methods to the outermost stage.
#include "pyinterp/plan.hpp"

#include <algorithm>

#include "op/elementwise.hpp"
#include "op/precision.hpp"
#include "op/stages.hpp"
#include "plan/checks.hpp"
#include "plan/limits.hpp"
#include "plan/point/problem.hpp"
#include "pyinterp/derived_specs.hpp"

namespace pyinterp {

using op::Array;
using op::Elementwise;
using plan::require;

namespace {

void check_array(const ArrayLayout& layout, const Shape& shape) {
  require(layout.shape == shape, "an array does not have the shape that the spec gives it");
  require(layout.strides.size() == shape.size(), "an array needs a stride for each axis");
  require(std::ranges::all_of(shape, [](std::int64_t size) { return size >= 0; }),
          "an axis cannot have a negative length");
  plan::check_dtype(real_dtype(layout.dtype));
}

bool is_axis_of(const Shape& shape, int axis) { return 0 <= axis && axis < std::ssize(shape); }

void check_points(const Spec& spec, const std::optional<ArrayLayout>& coords) {
  require(1 <= spec.axes.size() && spec.axes.size() <= kMaxSampledAxes,
          "from 1 to 12 axes can be sampled");
  require(
      std::ranges::count(spec.axes, spec.axes[0].filter, &Axis::filter) == std::ssize(spec.axes),
      "the sampled axes must have one filter");
  Shape points, uses(spec.target_shape.size());
  for (const int axis : spec.point_axes) {
    require(is_axis_of(spec.target_shape, axis) && !uses[axis]++,
            "a point axis is not one of the target's");
    points.push_back(spec.target_shape[axis]);
  }
  for (const auto [from, to] : spec.carried) {
    require(is_axis_of(spec.source_shape, from) && is_axis_of(spec.target_shape, to) &&
                spec.source_shape[from] == spec.target_shape[to],
            "an axis that is carried along must keep its length");
    ++uses[to];
  }
  require(std::ranges::count(uses, 0) == 0, "each axis of the target is for points, or carried");
  require(spec.point_excerpts.empty() || spec.point_excerpts.size() == points.size(),
          "a part has an excerpt for each point axis");
  points.push_back(std::ssize(spec.axes));
  if (coords) check_array(*coords, points);
}

void check(const Spec& spec, const Layouts& layouts, const device::Device* device) {
  check_array(layouts.source, spec.source_shape);
  check_array(layouts.target, spec.target_shape);
  const auto uses = [&](int axis) { return std::ranges::count(spec.axes, axis, &Axis::number); };
  for (const Axis& axis : spec.axes) {
    require(is_axis_of(spec.source_shape, axis.number),
            "a resampled axis is not one of the source's");
    require(uses(axis.number) == 1, "an axis is resampled twice");
  }
  if (spec.operation == Operation::sample) check_points(spec, layouts.coords);
  require(
      spec.operation == Operation::sample || spec.source_shape.size() == spec.target_shape.size(),
      "the source and the target differ in rank");
  for (int axis = 0; axis < std::ssize(spec.source_shape); ++axis) {
    if (spec.operation == Operation::sample) {
      const auto roles = uses(axis) + std::ranges::count(spec.carried, axis, &CarriedAxis::source);
      require(roles == 1 || (roles == 0 && spec.source_shape[axis] == 1),
              "each axis of the source that is longer than 1 is sampled or carried, once");
    } else if (!uses(axis) || spec.operation == Operation::prefilter) {
      require(spec.source_shape[axis] == spec.target_shape[axis],
              "an axis that is not resized must keep its length");
    }
  }
  const std::optional<int> alpha = spec.output.alpha_axis;
  require(!alpha || (is_axis_of(spec.source_shape, *alpha) && !uses(*alpha)),
          "alpha's axis must be one that is carried along");
  std::int64_t fills = !spec.fill.is_uniform();
  for (std::size_t d = 0; fills && d < spec.source_shape.size(); ++d) {
    const std::int64_t length = d < spec.fill.shape.size() ? spec.fill.shape[d] : 0;
    fills *= length == 1 || (length == spec.source_shape[d] && !uses(int(d))) ? length : 0;
  }
  require(fills == std::ssize(spec.fill.values) &&
              (!fills || spec.fill.shape.size() == spec.source_shape.size()),
          "the fill does not broadcast against the source");
  for (const auto* mask : {&layouts.source_mask, &layouts.target_mask})
    require(!*mask || (*mask)->dtype == DType::boolean, "a mask holds bools");
  if (layouts.source_mask) check_array(*layouts.source_mask, spec.source_shape);
  if (layouts.target_mask) check_array(*layouts.target_mask, spec.target_shape);
  require(!device || !(layouts.source_mask || layouts.target_mask), "masks are for the CPU");
}

void check_mapping(const Spec& spec, const Mapping& mapping) {
  const auto rank = std::ssize(spec.axes);
  require(mapping.matrix_rows == 0 ||
              (mapping.matrix && std::ssize(spec.point_axes) == rank &&
               (mapping.matrix_rows == rank || mapping.matrix_rows == rank + 1)),
          "a matrix has a row for each sampled axis, and one more if it is projective");
}

Array mask_at(const std::optional<ArrayLayout>& layout, const void* items) {
  require(!layout == !items, "the masks are not those that the plan was made for");
  return layout ? Array(*layout, items, nullptr) : Array();
}

void clear(const Array& x) { op::apply(Elementwise::copy, x, {0}); }

}  // namespace

Plan::Plan(Spec spec, Layouts layouts, const device::Device* device)
    : spec_(std::move(spec)), layouts_(std::move(layouts)), device_(device) {
  check(spec_, layouts_, device_);
  // The engines have these limits, but would come to them only after a stage's copies.
  if (!spec_.has_stages() && !layouts_.target_mask) return;
  if (std::ranges::count(spec_.target_shape, 0) > 0) return;
  const auto is_long = [](std::int64_t size) { return size > 1; };
  require(std::ranges::count_if(spec_.source_shape, is_long) <= plan::kMaxRank - 2,
          "at most 32 axes may be longer than 1");
  for (int k = 0; k < std::ssize(spec_.axes); ++k) reach(k);
}

void Plan::run(Input source, Result target, const Mapping& mapping) const {
  check_mapping(spec_, mapping);
  const Array x(layouts_.source, source.items, device_), y(layouts_.target, target.items, device_);
  const op::Points at{mapping, layouts_.coords};
  if (y.is_empty()) return;
  require(!x.is_empty(), "an empty array cannot be resampled to one that is not");
  require(!is_complex(x.dtype) || is_complex(y.dtype), "a complex source needs a complex target");
  if (!spec_.has_stages() && !target.mask && !source.mask) return op::run_linear(spec_, at, x, y);
  const Spec spec = copying_where_it_can(spec_, mapping);
  if (!target.mask && !source.mask) return op::with_channels(spec, at, x, y);
  require(target.mask, "a masked source needs a masked target");
  op::with_masks(spec, at, {x, mask_at(layouts_.source_mask, source.mask)},
                 {y, mask_at(layouts_.target_mask, target.mask)});
}

void Plan::transpose(Input target, Result source, const Mapping& mapping,
                     const void* samples) const {
  check_mapping(spec_, mapping);
  require(!spec_.output.alpha_axis,
          "colours that alpha weighs are not linear, and have no transpose");
  const Array x(layouts_.source, source.items, device_);
  Array y(layouts_.target, target.items, device_);
  const op::Points at{mapping, layouts_.coords};
  if (x.is_empty()) return;
  if (y.is_empty()) {
    clear(x);
    if (source.mask) clear(mask_at(layouts_.source_mask, source.mask));
    return;
  }
  if (!is_complex(x.dtype)) y = y.parts().front();
  // Outputs that land on samples need no prefilter here either.
  const bool is_resize = spec_.operation == Operation::resize;
  const Spec spec = is_resize && spec_.has_stages() ? copying_where_it_can(spec_) : spec_;
  if (source.mask || target.mask) {
    require(source.mask && !samples, "a masked transpose writes a mask, and takes no samples");
    return op::transpose_with_masks(spec, at, {y, mask_at(layouts_.target_mask, target.mask)},
                                    {x, mask_at(layouts_.source_mask, source.mask)});
  }
  const Spec linear = linear_part(spec, 0);
  const Array original(layouts_.source, samples, device_);
  if (!samples || !op::has_holes(spec, original)) {
    if (!samples && spec.output.nan == NanRule::omit) y = op::choose(op::is_nan(y), 0, y);
    return op::transpose_around_holes(linear, at, y, x);
  }
  require(spec.fill.is_uniform(), "a transpose around holes takes one fill for all channels");
  const Array shares = y.alike(op::unrounded_dtype(spec, x.dtype, y.dtype));
  const Array weights = y.alike(real_dtype(shares.dtype));
  op::weigh_present(spec, at, original, weights);
  op::apply(Elementwise::divide, shares, {y, weights});
  op::overwrite(op::is_not_finite(weights), 0, shares);
  op::transpose_around_holes(linear, at, shares, x);
  op::overwrite(op::holes_of(spec, original), 0, x);
}

void Plan::position_gradient(const void* source, const void* target, const Mapping& mapping,
                             void* for_coords, double* for_matrix) const {
  check_mapping(spec_, mapping);
  require(
      spec_.operation == Operation::sample && spec_.fill.is_uniform() && !spec_.output.alpha_axis,
      "the positions' gradient is for sampling, with one fill and no alpha");
  const Array x(layouts_.source, source, device_), y(layouts_.target, target, device_);
  const op::Points at{mapping, layouts_.coords};
  if (y.is_empty() || spec_.copies()) {
    const Shape entries{mapping.matrix_rows, std::ssize(spec_.axes) + 1};
    if (for_matrix) clear({ArrayLayout::packed(DType::float64, entries), for_matrix, device_});
    const auto& coords = layouts_.coords;
    if (for_coords)
      clear({ArrayLayout::packed(coords.value().dtype, coords->shape), for_coords, device_});
  } else if (spec_.interpolates_spline()) {
    op::gradient_without_overflow(spec_, at, x, y, for_coords, for_matrix);
  } else {
    op::run_position_gradient(spec_, at, x, y, for_coords, for_matrix);
  }
}

bool Plan::can_pull_back() const {
  return !device_ && layouts_.coords && !spec_.has_stages() && !spec_.copies() &&
         std::ranges::count(spec_.target_shape, 0) == 0 &&
         op::can_pull_back(spec_, layouts_.source, layouts_.target);
}

void Plan::pull_back(const void* source, const void* target, const Mapping& mapping,
                     void* for_source, void* for_coords) const {
  check_mapping(spec_, mapping);
  require(can_pull_back(), "these arrays need a transpose and a positions' gradient apart");
  op::run_pull_back(spec_, {mapping, layouts_.coords}, {layouts_.source, source, nullptr},
                    {layouts_.target, target, nullptr}, for_source, for_coords);
}

bool Plan::has_holes(const void* source) const {
  return op::has_holes(spec_, {layouts_.source, source, device_});
}

void Plan::weigh_present(const void* source, void* weights, const Mapping& mapping) const {
  check_mapping(spec_, mapping);
  const Array y(layouts_.target, weights, device_);
  require(y.has_dtype(DType::float32) || y.has_dtype(DType::float64),
          "weights are float32 or float64");
  if (!y.is_empty())
    op::weigh_present(spec_, {mapping, layouts_.coords}, {layouts_.source, source, device_}, y);
}

std::optional<SplineSteps> Plan::split(const void* source) const {
  if (spec_.operation != Operation::sample || !spec_.interpolates_spline()) return {};
  const Array x(layouts_.source, source, device_);
  const auto roomy = op::with_headroom(spec_, op::largest_magnitude(x));
  if (!roomy || !op::spline_fill(spec_).is_finite()) return {};
  return spline_steps(*roomy, x.dtype, layouts_.target.dtype);
}

}  // namespace pyinterp
