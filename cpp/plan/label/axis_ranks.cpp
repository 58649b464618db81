#include "plan/label/axis_ranks.hpp"

#include <cmath>

namespace pyinterp::plan {
namespace {

// The most steps from the nearest sample to another tap.
double side_of(const Dim& dim) {
  return dim.resized && !dim.resized->selects() ? std::ceil(dim.resized->reach()) : 0;
}

}  // namespace

AxisRanks::AxisRanks(const ResizeProblem& problem, std::span<const Dim> dims, const Dim& dim)
    : size_(dim.source_size),
      margin_(static_cast<std::int64_t>(side_of(dim))),
      boundary_(dim.resized->spec().boundary.taps) {
  const auto listed = [&](const Dim& other) {
    return std::ranges::find(problem.axes, other.resized->spec().axis, &ResizeAxis::axis);
  };
  double step = 1;
  for (const Dim& other : dims) {
    if (other.resized && listed(other) > listed(dim)) step *= 2 * side_of(other) + 1;
  }
  order_step_ = static_cast<std::int64_t>(std::min(step, 0x1p57 / kFarthest));
}

AxisRanks::Centre AxisRanks::centre(const ResizedAxis& axis, std::int64_t target) const {
  const Position position = axis.place(target);
  const std::int64_t nearest = axis.nearest_sample(position);
  const double way =
      static_cast<double>(position.index - nearest) + position.remainder / axis.spec().map.unit;
  // Rounding must not bring the next sample as near.
  const double parts = (2 * way * kDistanceParts + 0x1.8p52) - 0x1.8p52;
  const auto shift = static_cast<std::int64_t>(std::min(parts, kDistanceParts - 1.0));
  if (!traits_of(boundary_).renormalizes()) return {nearest, shift};
  const std::int64_t kept = std::clamp<std::int64_t>(nearest, 0, size_ - 1);
  return {kept, shift + 2 * kDistanceParts * std::clamp(nearest - kept, -kFarthest, kFarthest)};
}

Rank AxisRanks::of_folded(Centre centre, std::int64_t sample) const {
  if (fold_index(boundary_, centre.sample, size_) == sample) return {};
  const TapTraits traits = traits_of(boundary_);
  if (traits.is_level) return at(centre, sample - centre.sample);
  if (traits.is_irregular()) return of_nearest_tap(centre, sample);
  const std::int64_t period = boundary_period(boundary_, size_);
  const auto of_images = [&](std::int64_t image) {
    const std::int64_t ahead = floor_modulo(image - centre.sample, period);
    return at(centre, ahead).or_lower(at(centre, ahead - period));
  };
  if (traits.wraps) return of_images(sample);
  return of_images(sample).or_lower(of_images(-sample - traits.repeats_end));
}

Rank AxisRanks::of_nearest_tap(Centre centre, std::int64_t sample) const {
  Rank rank = at(centre, kFarthest);
  for (std::int64_t steps = -margin_; steps <= margin_; ++steps) {
    if (fold_index(boundary_, centre.sample + steps, size_) == sample)
      rank = rank.or_lower(at(centre, steps));
  }
  return rank;
}

Rank AxisRanks::of_fill(Centre centre) const {
  if (traits_of(boundary_).is_irregular()) return of_nearest_tap(centre, kOutside);
  if (centre.sample < 0 || centre.sample >= size_) return {};
  return at(centre, -1 - centre.sample).or_lower(at(centre, size_ - centre.sample));
}

bool has_short_ranks(std::span<const Dim> dims) {
  double orders = 1, distance = 0;
  for (const Dim& dim : dims) {
    const double side = side_of(dim);
    orders *= 2 * side + 1, distance += side * (side + 1) * kDistanceParts;
  }
  return orders <= kShortOrders && distance < kLastShortRank / kShortOrders;
}

}  // namespace pyinterp::plan
