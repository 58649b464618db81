// The weights of all of a filter's taps on one axis, from the fraction of the position.
#pragma once

#include <numbers>

#include "cpu/point/jet.hpp"
#include "pyinterp/filter.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, int Order>
PYINTERP_INLINE void weigh_cubic(Vector<Real> fraction, Real parameter, Jet<Real, Order>* weights) {
  const auto below = Jet<Real, Order>::variable(fraction);
  PYINTERP_UNROLL
  for (int t = 0; t < 4; ++t) {
    weights[t] = cubic_weight(t == 0 || t == 3, t < 2 ? below : Real(1) - below, parameter);
  }
}

template <class Real, int Order>
PYINTERP_INLINE void weigh_spline(int order, int side, Vector<Real> fraction,
                                  Jet<Real, Order>* weights) {
  const auto below = Jet<Real, Order>::variable(fraction);
  for (int t = 0; t < 2 * side; ++t) {
    weights[t] = spline_weight<Real>(order, t < side ? side - 1 - t : t - side,
                                     t < side ? below : Real(1) - below);
  }
}

// filter_weight() over its sum, with far less work. The taps share their first sine, but for its
// sign, so the sum cancels it; x (1 - x) stands in, which has the same zeros. The sines of the
// window are evenly spaced, so two of them give the rest.
template <class Real, int Order>
PYINTERP_INLINE void weigh_lanczos(int side, Vector<Real> fraction, Jet<Real, Order>* weights) {
  using J = Jet<Real, Order>;
  // 2 cos(pi / side)
  const Real turn = Real(side == 5   ? std::numbers::phi
                         : side == 4 ? std::numbers::sqrt2
                                     : side - 2);
  const J distances[2] = {J::variable(fraction), Real(1) - J::variable(fraction)};
  const J shared = distances[0] * distances[1];
  J windows[2];
  for (int s = 0; s < 2; ++s) windows[s] = unit_sinc<Real>(distances[s] * (Real(1) / Real(side)));
  J total{};
  for (int s = 0; s < 2; ++s) {
    const int step = s ? 1 : -1;
    J* weight = weights + side - 1 + s;
    // The sines carry the taps' alternating signs.
    J sine = windows[s] * distances[s], previous = windows[1 - s] * distances[1 - s];
    total = total + (*weight = windows[s] * distances[1 - s]);
#pragma GCC unroll 1
    for (int k = 1; k < side; ++k) {
      const J next = Real(0) - (sine * turn + previous), distance = distances[s] + Real(k);
      previous = sine, sine = next, weight += step;
      total = total + (*weight = sine * shared / (distance * distance));
    }
  }
  const J scale = J::constant(Vector<Real>{} + 1) / total;
  for (int t = 0; t < 2 * side; ++t) weights[t] = weights[t] * scale;
}

template <class Real, int Order>
PYINTERP_INLINE void weigh_by_definition(FilterKind filter, int side, Vector<Real> fraction,
                                         Real parameter, Jet<Real, Order>* weights) {
  const auto below = Jet<Real, Order>::variable(fraction);
  Jet<Real, Order> total{};
#pragma GCC unroll 1
  for (int t = 0; t < 2 * side; ++t) {
    weights[t] = filter_weight(filter, parameter, t < side ? side - 1 - t : t - side,
                               t < side ? below : Real(1) - below);
    total = total + weights[t];
  }
  for (int t = 0; !traits_of(filter).sums_to_one && t < 2 * side; ++t)
    weights[t] = weights[t] / total;
}

// For any filter but nearest. The cases are only for speed.
template <class Real, int Order>
[[gnu::noinline]] void weigh_filter(FilterKind filter, int taps, Vector<Real> fraction,
                                    Real parameter, Jet<Real, Order>* weights) {
  if (filter == FilterKind::cubic) return weigh_cubic(fraction, parameter, weights);
  if (filter == FilterKind::lanczos2 || filter == FilterKind::lanczos3 ||
      filter == FilterKind::lanczos4 || filter == FilterKind::lanczos5)
    return weigh_lanczos(taps / 2, fraction, weights);
  if constexpr (Order == 0) {  // Known orders unroll.
    if (filter == FilterKind::spline2 || filter == FilterKind::bspline2)
      return weigh_spline(2, 2, fraction, weights);
    if (filter == FilterKind::spline3 || filter == FilterKind::bspline3)
      return weigh_spline(3, 2, fraction, weights);
    if (filter == FilterKind::spline4 || filter == FilterKind::bspline4)
      return weigh_spline(4, 3, fraction, weights);
    if (filter == FilterKind::spline5 || filter == FilterKind::bspline5)
      return weigh_spline(5, 3, fraction, weights);
  }
  weigh_by_definition(filter, taps / 2, fraction, parameter, weights);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
