// What lies beyond the ends of an axis. A new rule for taps needs a TapRule, a row in traits_of(),
// a case in fold_index() and a name in kBoundaries.
#pragma once

#include <cstdint>

#include "pyinterp/inline.hpp"

namespace pyinterp {

PYINTERP_BEGIN_TABLES

// Which sample a tap beyond an end falls on.
enum class TapRule : std::uint8_t {
  constant,     // k k | a b c | k k
  edge,         // a a | a b c | c c
  reflect,      // c b | a b c | b a
  symmetric,    // b a | a b c | c b
  wrap,         // b c | a b c | a b
  renormalize,  // nothing: the taps that are left are rescaled
};

// What happens to a position before that.
enum class PositionRule : std::uint8_t {
  kept,
  cut_at_centres,  // beyond the end samples there is only the fill value
  cut_at_edges,    // the same beyond their cells, which cover [-0.5, size - 0.5)
  faded,           // beyond them the value fades linearly to the fill, over one sample
  cycled,          // beyond them it goes round, with the two ends as one
};

// Whether a position that is over a sample beyond an end has the fill value, whatever its taps.
PYINTERP_INLINE constexpr bool ends_in_fill(PositionRule rule) {
  using enum PositionRule;
  switch (rule) {
    case cut_at_centres:
    case cut_at_edges:
    case faded:
      return true;
    case kept:
    case cycled:
      break;
  }
  return false;
}

// Where nearest goes from halfway between two samples.
enum class TieRule : std::uint8_t {
  up,
  to_even,   // as in PyTorch; for points only
  mirrored,  // up, but down in a mirror image, as in SciPy
};

struct Boundary {
  TapRule taps;
  PositionRule positions = PositionRule::kept;
  TieRule ties = TieRule::up;
  bool is_flat_on_ends = false;  // linear has no slope on an end sample, as in PyTorch

  Boundary() = default;
  PYINTERP_INLINE constexpr Boundary(TapRule for_taps,
                                     PositionRule for_positions = PositionRule::kept,
                                     TieRule for_ties = TieRule::up, bool is_flat = false)
      : taps(for_taps), positions(for_positions), ties(for_ties), is_flat_on_ends(is_flat) {}

  friend constexpr bool operator==(const Boundary&, const Boundary&) = default;
};

struct NamedBoundary {
  const char* name;
  Boundary boundary;
};

inline constexpr NamedBoundary kBoundaries[] = {
    {"constant", TapRule::constant},
    {"edge", TapRule::edge},
    {"reflect", TapRule::reflect},
    {"symmetric", TapRule::symmetric},
    {"wrap", TapRule::wrap},
    {"renormalize", TapRule::renormalize},
    // With splines and `area` these two have other taps: see settled().
    {"fade", {TapRule::edge, PositionRule::faded}},
    {"cut", {TapRule::edge, PositionRule::cut_at_edges}},
};

// Fast paths know the rules that are level, that mirror and that wrap, each at both ends. Any other
// is folded tap by tap. It must put neighbouring taps on neighbouring samples or on the same one,
// and be level from the axis's own length beyond an end.
struct TapTraits {
  bool has_outside;  // taps can fall on no sample
  bool weighs_fill;  // they then weigh the fill value; if not, the others are rescaled
  bool is_level;     // all the taps beyond an end fare alike
  bool mirrors;
  bool repeats_end;  // a mirror lies on the end sample's edge, and not on its centre
  bool wraps;

  PYINTERP_INLINE constexpr bool is_periodic() const { return mirrors || wraps; }
  PYINTERP_INLINE constexpr bool is_irregular() const { return !is_level && !is_periodic(); }
  PYINTERP_INLINE constexpr bool renormalizes() const { return has_outside && !weighs_fill; }
  // Every tap beyond the ends weighs the fill value.
  PYINTERP_INLINE constexpr bool is_all_fill() const { return is_level && weighs_fill; }
  // A spline's coefficients beyond the ends then differ from its samples: see Coefficients.
  PYINTERP_INLINE constexpr bool has_spline_tail() const { return is_level && !renormalizes(); }
};

PYINTERP_INLINE constexpr TapTraits traits_of(TapRule rule) {
  using enum TapRule;
  // clang-format off
  switch (rule) {
    //                        outside fill  level  mirrors repeats wraps
    case constant:    return {true,  true,  true,  false, false, false};
    case edge:        return {false, false, true,  false, false, false};
    case reflect:     return {false, false, false, true,  false, false};
    case symmetric:   return {false, false, false, true,  true,  false};
    case wrap:        return {false, false, false, false, false, true};
    case renormalize: return {true,  false, true,  false, false, false};
  }
  // clang-format on
  return {};
}

inline constexpr std::int64_t kOutside = -1;

// After how many samples the extended axis repeats; 0 if it does not.
PYINTERP_INLINE constexpr std::int64_t boundary_period(TapRule rule, std::int64_t size) {
  const TapTraits traits = traits_of(rule);
  if (!traits.mirrors) return traits.wraps ? size : 0;
  return traits.repeats_end ? 2 * size : size > 1 ? 2 * size - 2 : 1;
}

// If it does not: how far beyond its ends it becomes level.
PYINTERP_INLINE constexpr std::int64_t boundary_depth(TapRule rule, std::int64_t size) {
  return traits_of(rule).is_irregular() ? size : 0;
}

// The sample that stands at `index` on an axis of `size` samples, or kOutside. Index is a Scalar or
// a vector of them, and floor_mod(index, period) is never negative.
template <class Scalar, class Index, class FloorMod>
PYINTERP_INLINE constexpr Index fold_index(TapRule rule, Index index, std::int64_t size,
                                           FloorMod floor_mod) {
  using enum TapRule;
  const Index first{}, last = first + static_cast<Scalar>(size - 1);
  const Index nearest = index < first ? first : index > last ? last : index;
  switch (rule) {
    case edge:
      return nearest;
    case reflect:
    case symmetric:
    case wrap: {
      const auto period = static_cast<Scalar>(boundary_period(rule, size));
      const Index phase = floor_mod(index, period);
      const Scalar mirror = rule == reflect ? period : period - 1;
      return phase > last ? mirror - phase : phase;
    }
    case constant:
    case renormalize:
      break;
  }
  return nearest == index ? index : first + static_cast<Scalar>(kOutside);
}

PYINTERP_END_TABLES

constexpr std::int64_t floor_modulo(std::int64_t index, std::int64_t period) {
  return (index % period + period) % period;
}

constexpr std::int64_t fold_index(TapRule rule, std::int64_t index, std::int64_t size) {
  if (0 <= index && index < size) return index;
  return fold_index<std::int64_t>(rule, index, size, floor_modulo);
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

// For PositionRule::cycled, where `last` > 0 is the last sample's index and `rest` is a remainder
// of the position by that, of either sign. A whole number of rounds ends on the side that it comes
// from.
template <class Real>
PYINTERP_INLINE constexpr Real cycle_position(Real position, Real rest, Real last) {
  rest = rest < 0 ? rest + last : rest;
  const Real from_below = rest == 0 ? last : rest;
  return position < 0 ? from_below : position > last ? rest : position;
}

// 1 if a tie between `index` and the next sample goes to the next, else 0.
template <class Scalar, class Index, class FloorMod>
PYINTERP_INLINE constexpr Index tie_step(Boundary boundary, Index index, std::int64_t size,
                                         FloorMod floor_mod) {
  const TapTraits traits = traits_of(boundary.taps);
  const Index down{}, up = down + 1;
  if (boundary.ties == TieRule::to_even) {
    // Mirroring about a pixel's edge turns even samples into odd ones.
    if (traits.repeats_end) index = fold_index<Scalar>(boundary.taps, index, size, floor_mod);
    return floor_mod(index, Scalar(2));
  }
  if (boundary.ties == TieRule::up || !traits.mirrors) return up;
  // The first tie past the last sample still goes up, as it does in SciPy.
  const Index phase = floor_mod(index, static_cast<Scalar>(boundary_period(boundary.taps, size)));
  return (index < 0 ? phase + 1 : phase) >= static_cast<Scalar>(size) ? down : up;
}

}  // namespace pyinterp
