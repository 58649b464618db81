// The ranks of the samples along one resized dim.
#pragma once

#include <algorithm>
#include <span>

#include "plan/dims.hpp"
#include "plan/label/ranks.hpp"

namespace pyinterp::plan {

class AxisRanks {
 public:
  // Where a target lies.
  struct Centre {
    std::int64_t sample;  // the nearest, which may be outside
    std::int64_t shift;   // twice the way from there, in kDistanceParts
  };

  AxisRanks() = default;
  // `dim` is one of `dims`, and resized.
  AxisRanks(const ResizeProblem& problem, std::span<const Dim> dims, const Dim& dim);

  Centre centre(const ResizedAxis& axis, std::int64_t target) const;

  // Of the nearest place at which the boundary puts a sample that has weight.
  Rank of_sample(Centre centre, std::int64_t sample) const {
    const bool is_inner = margin_ < centre.sample && centre.sample < size_ - 1 - margin_;
    return is_inner ? at(centre, sample - centre.sample) : of_folded(centre, sample);
  }
  // If the fill value has weight.
  Rank of_fill(Centre centre) const;

 private:
  // Farther samples count as this far, so that no sum overflows.
  static constexpr std::int64_t kFarthest = 1 << 20;

  Rank at(Centre centre, std::int64_t steps) const {
    const std::int64_t way = std::clamp(steps, -kFarthest, kFarthest);
    return {way * (way * kDistanceParts - centre.shift), -way * order_step_};
  }
  Rank of_folded(Centre centre, std::int64_t sample) const;
  Rank of_nearest_tap(Centre centre, std::int64_t sample) const;

  std::int64_t size_ = 0, margin_ = 0, order_step_ = 0;
  TapRule boundary_ = TapRule::constant;
};

// Whether every tap's Rank::shortened() keeps its place.
bool has_short_ranks(std::span<const Dim> dims);

}  // namespace pyinterp::plan
