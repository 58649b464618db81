// The parts that positions are made from, in float64.
#pragma once

#include "cpu/point/row_positions.hpp"
#include "cpu/point/tile.hpp"
#include "cpu/simd/transpose.hpp"
#include "plan/point/position_rules.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class V>
PYINTERP_INLINE V lane_numbers() {
  V numbers;
  PYINTERP_UNROLL
  for (unsigned l = 0; l < sizeof(V) / sizeof numbers[0]; ++l) numbers[l] = l;
  return numbers;
}

// A tile's vector of points, in float64.
template <class Real>
struct Precise {
  static constexpr int kParts = sizeof(double) / sizeof(Real);
  Doubles parts[kParts];

  template <class Part>
  PYINTERP_INLINE static Precise of(Part part) {
    Precise result;
    PYINTERP_UNROLL
    for (int p = 0; p < kParts; ++p) result.parts[p] = part(p);
    return result;
  }

  PYINTERP_INLINE static Precise at(const double* numbers) {
    return of([&](int p) { return load<Doubles>(numbers + p * kLanes<double>); });
  }

  PYINTERP_INLINE static Precise widen(Vector<Real> values) {
    if constexpr (kParts == 2) {
      return of([&](int p) { return to_doubles(values, p); });
    } else {
      return {values};
    }
  }

  PYINTERP_INLINE Vector<Real> narrow() const {
    if constexpr (kParts == 2) {
      return to_floats(parts[0], parts[1]);
    } else {
      return parts[0];
    }
  }

  // The points' indices on the last point dim.
  PYINTERP_INLINE static Precise indices(const TileJob& job, int column) {
    const auto first = broadcast<Doubles>(static_cast<double>(job.first + column * kLanes<Real>));
    return of(
        [&](int p) { return first + (lane_numbers<Doubles>() + double(p * kLanes<double>)); });
  }
};

inline constexpr auto kMultiplyAdd = [](auto a, auto b, auto c)
                                         PYINTERP_LAMBDA { return multiply_add(a, b, c); };

// Sets coords[i] for the row's points from `begin` to `end`, which are whole vectors of `lanes`.
// Spare lanes repeat the last point. It may also set earlier points, and a vector past the row.
void read_coords(const TileJob& job, const TileRow& row, int component, Index begin, Index end,
                 Index lanes, double* coords);

// Whether a point far enough outside the axis has only the fill value.
PYINTERP_INLINE bool drops_far_points(Boundary boundary) {
  const TapTraits traits = traits_of(boundary.taps);
  return (traits.has_outside && traits.is_level) || ends_in_fill(boundary.positions);
}

// Whether it matters on which side of an end sample a position lay before it was rounded.
PYINTERP_INLINE bool changes_at_ends(Boundary boundary) {
  return boundary.positions != PositionRule::kept || boundary.ties == TieRule::mirrored;
}

// For whole numbers. The quotient may be off by one.
template <class V, class Real>
PYINTERP_INLINE V floor_mod(V value, Real period) {
  const V rest = value - round_down(value * (1 / period)) * period;
  return rest < 0 ? rest + period : rest >= period ? rest - period : rest;
}
inline constexpr auto kFloorMod = [](auto value, auto period)
                                      PYINTERP_LAMBDA { return floor_mod(value, period); };

}  // namespace pyinterp::cpu::PYINTERP_ISA
