// Interpolation filters, as functions of the distance from a sample.
#pragma once

#include <numbers>

#include "pyinterp/double_double.hpp"
#include "pyinterp/inline.hpp"

namespace pyinterp {

// The functions below, and FILTERS in Python, rely on this order. A new filter goes last.
enum class Filter {
  nearest,
  linear,
  cubic,
  lanczos2,
  lanczos3,
  lanczos4,
  lanczos5,
  // B-splines, which weigh coefficients. The prefilter turns samples into those.
  spline2,
  spline3,
  spline4,
  spline5,
  label,  // the value whose samples have the most linear weight
  area,   // weighs a sample by its overlap with the output's footprint
  pool,   // weighs all the samples that the footprint overlaps equally
};

constexpr bool averages_footprint(Filter filter) {
  return filter == Filter::area || filter == Filter::pool;
}

PYINTERP_INLINE constexpr bool is_lanczos(Filter filter) {
  return Filter::lanczos2 <= filter && filter <= Filter::lanczos5;
}

// 0 for any other filter.
PYINTERP_INLINE constexpr int spline_order(Filter filter) {
  const int order = static_cast<int>(filter) - static_cast<int>(Filter::spline2) + 2;
  return 2 <= order && order <= 5 ? order : 0;
}

// Whether it is 1 at 0 and 0 at the other integers, so that a shift by whole samples is a copy.
PYINTERP_INLINE constexpr bool keeps_samples(Filter filter) { return !spline_order(filter); }

// Whether its weights at any position do so unaided. Those of the others are divided by their sum.
PYINTERP_INLINE constexpr bool sums_to_one(Filter filter) {
  return filter <= Filter::cubic || spline_order(filter) || filter == Filter::label;
}

// The filter is zero from this distance on. The point kernels take any filter of radius 1 to be
// linear, so a new one needs a whole number from 2 to 5.
PYINTERP_INLINE constexpr double filter_radius(Filter filter) {
  switch (filter) {
    case Filter::linear:
    case Filter::label:
      return 1;
    case Filter::cubic:
    case Filter::lanczos2:
    case Filter::spline2:
    case Filter::spline3:
      return 2;
    case Filter::lanczos3:
    case Filter::spline4:
    case Filter::spline5:
      return 3;
    case Filter::lanczos4:
      return 4;
    case Filter::lanczos5:
      return 5;
    case Filter::nearest:
    case Filter::area:
    case Filter::pool:
      break;
  }
  return 0.5;
}

// The power series of sinc(x) / (1 - x^2) in x^2. Its terms are the tails of sinc's own series.
struct SincSeries {
  static constexpr int kTerms = 24;
  DoubleDouble terms[kTerms];

  constexpr SincSeries() {
    constexpr DoubleDouble kPi{std::numbers::pi, 1.2246467991473532e-16};
    DoubleDouble sinc[kTerms + 1] = {1};
    for (int n = 1; n <= kTerms; ++n) sinc[n] = -sinc[n - 1] * kPi * kPi / (2 * n * (2 * n + 1));
    DoubleDouble tail = 0;
    for (int n = kTerms - 1; n > 0; --n) terms[n] = tail = tail - sinc[n + 1];
    terms[0] = 1;
  }
};
inline constexpr SincSeries kSincSeries;

// Below, Scalar is float, double or DoubleDouble, and Real is that or a vector or a jet of it.

template <class Scalar>
constexpr Scalar sinc_term(int n) {
  if constexpr (sizeof(Scalar) == sizeof(DoubleDouble)) {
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

// Vectors and jets bring their own.
PYINTERP_INLINE constexpr double positive_part(double x) { return x < 0 ? 0 : x; }
constexpr DoubleDouble positive_part(DoubleDouble x) { return x.high < 0 ? 0 : x; }

// With the highest power's coefficient first.
template <class Scalar, class Real, class... Lower>
PYINTERP_INLINE Real polynomial(const Real& x, int first, int second, Lower... lower) {
  Real sum = x * Scalar(first) + Scalar(second);
  ((sum = sum * x + Scalar(lower)), ...);
  return sum;
}

// Each piece is in a form that does not cancel. An even order has its knots between samples, and
// before each one the piece differs by a power of the distance to it.
template <class Scalar, class Real>
PYINTERP_INLINE Real spline_weight(int order, int whole, const Real& x) {
  const auto over = [](int divisor) PYINTERP_LAMBDA { return Scalar(1) / Scalar(divisor); };
  if (order % 2) {
    const Real rest = Scalar(1) - x, square = x * x, cube = rest * rest * rest;
    if (order == 3)
      return (whole ? cube : polynomial<Scalar>(x, 3, -6) * square + Scalar(4)) * over(6);
    if (whole == 2) return cube * rest * rest * over(120);
    if (whole == 1) return polynomial<Scalar>(rest, -5, 5, 10, 10, 5, 1) * over(120);
    return ((polynomial<Scalar>(x, -5, 15) * square + Scalar(-30)) * square + Scalar(33)) *
           over(60);
  }
  const Real to_knot = positive_part(Scalar(0.5) - x), to_next = Scalar(1.5) - x;
  const Real near = to_knot * to_knot, far = to_next * to_next;
  if (order == 2) return (whole ? near : far + near * Scalar(-3)) * over(2);
  if (whole == 2) return near * near * over(24);
  if (whole == 1) return (far * far + near * near * Scalar(-5)) * over(24);
  return (polynomial<Scalar>(x, -16, 80, -120, 20, 55) + near * near * Scalar(40)) * over(96);
}

template <class Scalar, class Real>
PYINTERP_INLINE Real cubic_weight(int whole, const Real& x, Scalar cubic_a) {
  const Real rest = Scalar(1) - x;
  if (whole > 0) return x * cubic_a * rest * rest;
  return rest * ((Scalar(1) - x * (cubic_a + Scalar(2))) * x + Scalar(1));
}

// At the distance whole + fraction, where whole is below the radius and fraction is from 0 to 1.
// A filter that keeps samples must be exactly 1 at 0 and exactly 0 at other integers, so that
// identities are exact and NaN does not spread.
template <class Scalar, class Real>
PYINTERP_INLINE Real filter_weight(Filter filter, int whole, const Real& fraction, Scalar cubic_a) {
  const Real& x = fraction;
  if (filter == Filter::linear) return Scalar(1) - x;
  if (filter == Filter::cubic) return cubic_weight(whole, x, cubic_a);
  if (!is_lanczos(filter)) return spline_weight<Scalar>(spline_order(filter), whole, x);
  const Real distance = x + Scalar(whole);
  const Real window = unit_sinc<Scalar>(distance / Scalar(filter_radius(filter)));
  if (whole == 0) return unit_sinc<Scalar>(x) * window;
  return unit_sinc<Scalar>(x) * window * x / (distance * Scalar(whole % 2 ? -1 : 1));
}

}  // namespace pyinterp
