// A number with its Taylor coefficients, so that a filter's one definition gives its derivatives.
#pragma once

#include "device/kernel.hpp"

namespace pyinterp::device {

template <class Real, int Order>
struct Jet {
  static_assert(Order <= 3);
  Real terms[Order + 1];

  PYINTERP_INLINE static Jet constant(Real value) { return {{value}}; }

  PYINTERP_INLINE static Jet variable(Real value) {
    Jet jet = constant(value);
    if constexpr (Order > 0) jet.terms[1] = 1;
    return jet;
  }

  // On a knot, every tap takes the derivatives of the side on which the position grows.
  PYINTERP_INLINE friend Jet positive_part(const Jet& a) {
    bool is_positive = a.terms[0] > 0;
    if constexpr (Order >= 2) is_positive |= a.terms[0] == 0 && a.terms[1] > 0;
    return is_positive ? a : Jet{};
  }

  // Picks with no run-time index, which would push the terms out of registers.
  PYINTERP_INLINE Real derivative(int order) const {
    Real value = terms[0];
    if constexpr (Order >= 1) value = order == 1 ? terms[1] : value;
    if constexpr (Order >= 2) value = order == 2 ? 2 * terms[2] : value;
    if constexpr (Order >= 3) value = order == 3 ? 6 * terms[3] : value;
    return value;
  }

  PYINTERP_INLINE friend Jet operator+(Jet a, const Jet& b) {
    PYINTERP_UNROLL
    for (int n = 0; n <= Order; ++n) a.terms[n] += b.terms[n];
    return a;
  }

  PYINTERP_INLINE friend Jet operator+(Jet a, Real b) {
    a.terms[0] += b;
    return a;
  }

  PYINTERP_INLINE friend Jet operator-(Real a, const Jet& b) { return b * Real(-1) + a; }

  PYINTERP_INLINE friend Jet operator*(Jet a, Real b) {
    PYINTERP_UNROLL
    for (int n = 0; n <= Order; ++n) a.terms[n] *= b;
    return a;
  }

  PYINTERP_INLINE friend Jet operator/(Jet a, Real b) {
    PYINTERP_UNROLL
    for (int n = 0; n <= Order; ++n) a.terms[n] /= b;
    return a;
  }

  PYINTERP_INLINE friend Jet operator*(const Jet& a, const Jet& b) {
    Jet product = b * a.terms[0];
    PYINTERP_UNROLL
    for (int n = 1; n <= Order; ++n) {
      PYINTERP_UNROLL
      for (int k = 1; k <= n; ++k) {
        product.terms[n] = math::fma(a.terms[k], b.terms[n - k], product.terms[n]);
      }
    }
    return product;
  }

  PYINTERP_INLINE friend Jet operator/(Jet a, const Jet& b) {
    PYINTERP_UNROLL
    for (int n = 0; n <= Order; ++n) {
      PYINTERP_UNROLL
      for (int k = 1; k <= n; ++k) a.terms[n] -= b.terms[k] * a.terms[n - k];
      a.terms[n] /= b.terms[0];
    }
    return a;
  }
};

}  // namespace pyinterp::device
