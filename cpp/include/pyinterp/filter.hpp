// Interpolation filters, as functions of the distance from a sample.
#pragma once

#include <cmath>
#include <numbers>

#include "pyinterp/wide.hpp"

namespace pyinterp {

enum class Filter {
  nearest,
  linear,
  cubic,
  lanczos2,
  lanczos3,
  lanczos4,
  lanczos5,
  area,  // weighs a sample by its overlap with the output's footprint
  pool,  // weighs all the samples that the footprint overlaps equally
};

constexpr bool averages_footprint(Filter filter) {
  return filter == Filter::area || filter == Filter::pool;
}

// The filter is zero from this distance on.
constexpr double filter_radius(Filter filter) {
  switch (filter) {
    case Filter::linear:
      return 1;
    case Filter::cubic:
    case Filter::lanczos2:
      return 2;
    case Filter::lanczos3:
      return 3;
    case Filter::lanczos4:
      return 4;
    case Filter::lanczos5:
      return 5;
    default:
      return 0.5;
  }
}

inline constexpr Wide kPi{std::numbers::pi, 1.2246467991473532e-16};

inline double small_sin(double angle) { return std::sin(angle); }

inline Wide small_sin(Wide angle) {
  Wide series = 1;
  for (int power = 33; power > 1; power -= 2) {
    series = 1 - series * angle * angle / (power * (power - 1));
  }
  return angle * series;
}

// sin(pi x) for x >= 0, exactly zero at the integers.
template <class Real>
Real sin_pi(Real x) {
  const int whole = static_cast<int>(static_cast<double>(x) + 0.5);
  const Real value = small_sin(Real(kPi) * (x - whole));
  return whole % 2 ? -value : value;
}

// For linear, cubic and Lanczos, at 0 <= distance < radius. Weights are exactly 1 at 0 and exactly
// 0 at other integers, so that identities are exact and NaN does not spread.
template <class Real>
Real filter_weight(Filter filter, Real distance, double cubic_a) {
  const Real x = distance;
  if (filter == Filter::linear) return 1 - x;
  if (filter == Filter::cubic) {
    if (x < 1) return (x - 1) * (((Real(cubic_a) + 2) * x - 1) * x - 1);
    return cubic_a * (x - 1) * (x - 2) * (x - 2);
  }
  if (x < 1e-20) return 1;
  const double lobes = filter_radius(filter);
  const Real angle = Real(kPi) * x;
  return lobes * sin_pi(x) * sin_pi(x / lobes) / (angle * angle);
}

}  // namespace pyinterp
