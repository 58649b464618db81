// Interpolation filters, as functions of the distance from a sample.
#pragma once

#include <numbers>

#include "pyinterp/inline.hpp"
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
PYINTERP_INLINE constexpr double filter_radius(Filter filter) {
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

// The power series of sinc(x) / (1 - x^2) in x^2. Its terms are the tails of sinc's own series.
struct SincSeries {
  static constexpr int kTerms = 24;
  Wide terms[kTerms];

  constexpr SincSeries() {
    constexpr Wide kPi{std::numbers::pi, 1.2246467991473532e-16};
    Wide sinc[kTerms + 1] = {1};
    for (int n = 1; n <= kTerms; ++n) sinc[n] = -sinc[n - 1] * kPi * kPi / (2 * n * (2 * n + 1));
    Wide tail = 0;
    for (int n = kTerms - 1; n > 0; --n) terms[n] = tail = tail - sinc[n + 1];
    terms[0] = 1;
  }
};
inline constexpr SincSeries kSincSeries;

// Below, Scalar is float, double or Wide, and Real is that or a vector or a jet of it.

template <class Scalar>
constexpr Scalar sinc_term(int n) {
  if constexpr (sizeof(Scalar) == sizeof(Wide)) {
    return kSincSeries.terms[n];
  } else {
    return static_cast<Scalar>(kSincSeries.terms[n].high);
  }
}

// From term N on. Device code cannot read the table, so each term is a constant.
template <class Scalar, int N, class Real>
PYINTERP_INLINE Real sinc_series(const Real& square) {
  constexpr int kTerms = sizeof(Scalar) == 4 ? 9 : sizeof(Scalar) == 8 ? 15 : SincSeries::kTerms;
  constexpr Scalar kTerm = sinc_term<Scalar>(N);
  if constexpr (N + 2 == kTerms) {
    constexpr Scalar kLastTerm = sinc_term<Scalar>(N + 1);
    return square * kLastTerm + kTerm;
  } else {
    return sinc_series<Scalar, N + 1>(square) * square + kTerm;
  }
}

// sin(pi x) / (pi x) for x from 0 to 1, exact at both ends.
template <class Scalar, class Real>
PYINTERP_INLINE Real unit_sinc(const Real& x) {
  return sinc_series<Scalar, 0, Real>(x * x) * (Scalar(1) - x) * (x + Scalar(1));
}

// For linear, cubic and Lanczos, at the distance whole + fraction, where whole is below the radius
// and fraction is from 0 to 1. Weights are exactly 1 at 0 and exactly 0 at other integers, so that
// identities are exact and NaN does not spread.
template <class Scalar, class Real>
PYINTERP_INLINE Real filter_weight(Filter filter, int whole, const Real& fraction, Scalar cubic_a) {
  const Real& x = fraction;
  const Real rest = Scalar(1) - x;
  if (filter == Filter::linear) return rest;
  if (filter == Filter::cubic) {
    if (whole > 0) return x * cubic_a * rest * rest;
    return rest * ((Scalar(1) - x * (cubic_a + Scalar(2))) * x + Scalar(1));
  }
  const Real distance = x + Scalar(whole);
  const Real window = unit_sinc<Scalar>(distance / Scalar(filter_radius(filter)));
  if (whole == 0) return unit_sinc<Scalar>(x) * window;
  return unit_sinc<Scalar>(x) * window * x / (distance * Scalar(whole % 2 ? -1 : 1));
}

}  // namespace pyinterp
