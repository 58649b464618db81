// What lies beyond the ends of an axis.
#pragma once

#include <cstdint>

#include "pyinterp/inline.hpp"

namespace pyinterp {

enum class Boundary {
  constant,     // k k | a b c | k k
  edge,         // a a | a b c | c c
  reflect,      // c b | a b c | b a
  symmetric,    // b a | a b c | c b
  wrap,         // b c | a b c | a b
  renormalize,  // nothing: the taps that are left are rescaled
};

// What happens to a position before the boundary applies to its taps.
enum class PositionRule {
  kept,
  cut,       // beyond the end samples there is only the fill value
  cycled,    // beyond them it goes round, with the two ends as one
  mirrored,  // as kept, but nearest breaks a tie downwards in a mirror image
};

inline constexpr std::int64_t kOutside = -1;

// After how many samples the extended axis repeats; 0 if it does not.
PYINTERP_INLINE constexpr std::int64_t boundary_period(Boundary boundary, std::int64_t size) {
  if (boundary == Boundary::reflect) return size > 1 ? 2 * size - 2 : 1;
  return boundary == Boundary::symmetric ? 2 * size : boundary == Boundary::wrap ? size : 0;
}

// The sample that stands at `index` on an axis of `size` samples, or kOutside. Index is a Scalar or
// a vector of them, and floor_mod(index, period) is never negative.
template <class Scalar, class Index, class FloorMod>
PYINTERP_INLINE constexpr Index fold_index(Boundary boundary, Index index, std::int64_t size,
                                           FloorMod floor_mod) {
  const Index first{}, last = first + static_cast<Scalar>(size - 1);
  const auto period = static_cast<Scalar>(boundary_period(boundary, size));
  if (period == 0) {
    const Index edge = index < first ? first : index > last ? last : index;
    if (boundary == Boundary::edge) return edge;
    return edge == index ? index : first + static_cast<Scalar>(kOutside);
  }
  const Index phase = floor_mod(index, period);
  const Scalar mirror = boundary == Boundary::reflect ? period : period - 1;
  return phase > last ? mirror - phase : phase;
}

constexpr std::int64_t floor_modulo(std::int64_t index, std::int64_t period) {
  return (index % period + period) % period;
}

constexpr std::int64_t fold_index(Boundary boundary, std::int64_t index, std::int64_t size) {
  if (0 <= index && index < size) return index;
  return fold_index<std::int64_t>(boundary, index, size, floor_modulo);
}

// A position from a matrix alone that is this near to a cut, or to a tie of nearest, lies on it.
// Otherwise rounding would decide, and so the order of the terms. Coords are taken as given.
PYINTERP_INLINE constexpr double rounding_slack(std::int64_t size) {
  return 0x1p-46 * static_cast<double>(size);
}

// Any position this near to a sample is on it, and so does not read the NaN beside it. That is a
// few units in the last place of a position on an axis of this size.
PYINTERP_INLINE constexpr double sample_slack(std::int64_t size) {
  return 0x1p-49 * static_cast<double>(size);
}

// For PositionRule::cycled, where `last` > 0 is the last sample's index and `rest` is the position
// modulo that. A whole number of rounds ends on the side that it comes from.
template <class Real>
PYINTERP_INLINE constexpr Real cycle_position(Real position, Real rest, Real last) {
  const Real from_below = rest == 0 ? last : rest;
  return position < 0 ? from_below : position > last ? rest : position;
}

// For PositionRule::mirrored: 1 if a tie between `index` and the next sample goes to the next, else
// 0. The first tie past the last sample still goes up, as it does in SciPy.
template <class Scalar, class Index, class FloorMod>
PYINTERP_INLINE constexpr Index tie_step(Boundary boundary, Index index, std::int64_t size,
                                         FloorMod floor_mod) {
  const Index down{}, up = down + 1;
  if (boundary != Boundary::reflect && boundary != Boundary::symmetric) return up;
  const Index phase = floor_mod(index, static_cast<Scalar>(boundary_period(boundary, size)));
  return (index < 0 ? phase + 1 : phase) >= static_cast<Scalar>(size) ? down : up;
}

}  // namespace pyinterp
