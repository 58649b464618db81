// How results lie in memory: as the array that they are made from does.
#include <algorithm>

#include "op/array.hpp"
#include "pyinterp/plan.hpp"

namespace pyinterp {
namespace {

using op::Order;

// Pairs the source's axes with the target's that take their place in memory.
std::vector<CarriedAxis> partners(const Spec& spec) {
  Order sampled, points = spec.point_axes;
  for (const Axis& axis : spec.axes) sampled.push_back(axis.number);
  std::erase_if(points, [&](int axis) {
    return std::ranges::count(spec.carried, axis, &CarriedAxis::target) > 0;
  });
  std::ranges::sort(sampled, std::greater{});
  std::ranges::sort(points, std::greater{});
  std::vector<CarriedAxis> pairs = spec.carried;
  for (std::size_t k = 0; k < std::min(sampled.size(), points.size()); ++k)
    pairs.push_back({sampled[k], points[k]});
  return pairs;
}

// Orders the axes on the `own` side as their partners lie in `other`. Those that have none go with
// the axis that `spare` gives.
template <class Spare>
Order order_like(const Spec& spec, const ArrayLayout& other, std::size_t rank,
                 int CarriedAxis::* own, int CarriedAxis::* partner, Spare spare) {
  Order theirs = op::memory_order(other);
  if (spec.operation != Operation::sample) return theirs;
  Order order = op::c_order(rank);
  if (std::ranges::is_sorted(theirs)) return order;
  if (std::ranges::is_sorted(theirs, std::greater{})) return {order.rbegin(), order.rend()};
  Order with(rank, spare(theirs));
  for (const CarriedAxis& pair : partners(spec)) with[pair.*own] = pair.*partner;
  std::ranges::stable_sort(order, {},
                           [&](int axis) { return std::ranges::find(theirs, with[axis]); });
  return order;
}

}  // namespace

ArrayLayout target_layout(const Spec& spec, const ArrayLayout& source, DType dtype) {
  const auto outermost_sampled = [&](const Order& order) {
    return *std::ranges::find_first_of(order, spec.axes, {}, {}, &Axis::number);
  };
  return op::packed(dtype, spec.target_shape,
                    order_like(spec, source, spec.target_shape.size(), &CarriedAxis::target,
                               &CarriedAxis::source, outermost_sampled));
}

ArrayLayout source_layout(const Spec& spec, const ArrayLayout& target, DType dtype) {
  const auto first_point = [&](const Order&) {
    return spec.point_axes.empty() ? 0 : spec.point_axes.front();
  };
  return op::packed(dtype, spec.source_shape,
                    order_like(spec, target, spec.source_shape.size(), &CarriedAxis::source,
                               &CarriedAxis::target, first_point));
}

}  // namespace pyinterp
