// The order in which samples break a tie: the nearest first, and then the later in C order. Samples
// count where the boundary puts them, so the fill value's lie outside. Plain data only.
#pragma once

#include <cstdint>

#include "plan/point/problem.hpp"
#include "pyinterp/inline.hpp"

namespace pyinterp::plan {

// Squared distances are whole numbers of these parts, so that their sums are the same in any order.
// It has many divisors, which keeps the usual positions exact.
inline constexpr int kDistanceParts = 20160;

// A short rank is distance * kShortOrders + order, which fits in the lane of a vector. Points
// have only those, and pass them on as orders.
inline constexpr int kShortOrders = 1 << kMaxSampledAxes;
inline constexpr std::int32_t kLastShortRank = INT32_MAX;

// The lowest wins. It is the sum of a rank on each axis, and zero for the sample of `nearest`.
struct Rank {
  std::int64_t distance, order;

  PYINTERP_INLINE static Rank last() { return {INT64_MAX, 0}; }

  PYINTERP_INLINE Rank operator+(const Rank& other) const {
    return {distance + other.distance, order + other.order};
  }
  PYINTERP_INLINE bool operator<(const Rank& other) const {
    return distance != other.distance ? distance < other.distance : order < other.order;
  }
  PYINTERP_INLINE bool is_first() const { return (distance | order) == 0; }
  PYINTERP_INLINE Rank or_lower(const Rank& other) const { return other < *this ? other : *this; }

  PYINTERP_INLINE std::int32_t shortened() const {
    if (distance > kLastShortRank / kShortOrders) return kLastShortRank;
    return static_cast<std::int32_t>(distance * kShortOrders + order);
  }
};

// What a step back on one axis of a point adds to the order.
template <class Axis>
PYINTERP_INLINE int order_step(const Axis* axes, int count, int index) {
  const Axis& axis = axes[index];
  int step = 1;
  for (int k = 0; k < count; ++k) {
    step <<= axes[k].number != axis.number ? axes[k].number > axis.number
                                           : axes[k].component > axis.component;
  }
  return step;
}

}  // namespace pyinterp::plan
