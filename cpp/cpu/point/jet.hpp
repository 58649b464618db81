// A vector with its Taylor coefficients, so that a filter's one definition gives its derivatives.
#pragma once

#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, int Order>
struct Jet {
  using V = Vector<Real>;
  V terms[Order + 1];

  template <class Term>
  PYINTERP_INLINE static Jet of(Term term) {
    Jet jet;
    PYINTERP_UNROLL
    for (int n = 0; n <= Order; ++n) jet.terms[n] = term(n);
    return jet;
  }

  PYINTERP_INLINE static Jet constant(V value) {
    return of([&](int n) { return n == 0 ? value : V{}; });
  }
  PYINTERP_INLINE static Jet variable(V value) {
    return of([&](int n) { return n == 0 ? value : broadcast<V>(Real(n == 1)); });
  }

  template <class Mask>
  PYINTERP_INLINE static Jet select(Mask mask, const Jet& a, const Jet& b) {
    return of([&](int n) { return choose(mask, a.terms[n], b.terms[n]); });
  }

  // On a knot, every tap takes the derivatives of the side on which the position grows.
  PYINTERP_INLINE friend Jet positive_part(const Jet& a) {
    if constexpr (Order < 2) {
      return select(a.terms[0] > 0, a, Jet{});
    } else {
      return select((a.terms[0] > 0) | ((a.terms[0] == 0) & (a.terms[1] > 0)), a, Jet{});
    }
  }

  PYINTERP_INLINE V derivative(int order) const {
    static_assert(Order <= 3);
    if constexpr (Order <= 1) return order == 0 ? terms[0] : terms[Order];
    return terms[order] * Real(order == 3 ? 6 : order == 2 ? 2 : 1);
  }

  PYINTERP_INLINE friend Jet operator+(const Jet& a, const Jet& b) {
    return of([&](int n) { return a.terms[n] + b.terms[n]; });
  }
  PYINTERP_INLINE friend Jet operator+(const Jet& a, Real b) {
    return of([&](int n) { return n == 0 ? a.terms[0] + b : a.terms[n]; });
  }
  PYINTERP_INLINE friend Jet operator-(Real a, const Jet& b) {
    return of([&](int n) { return n == 0 ? a - b.terms[0] : -b.terms[n]; });
  }
  PYINTERP_INLINE friend Jet operator*(const Jet& a, Real b) {
    return of([&](int n) { return a.terms[n] * b; });
  }
  PYINTERP_INLINE friend Jet operator*(const Jet& a, V b) {
    return of([&](int n) { return a.terms[n] * b; });
  }
  PYINTERP_INLINE friend Jet operator/(const Jet& a, Real b) {
    return of([&](int n) { return a.terms[n] / b; });
  }

  PYINTERP_INLINE friend Jet operator*(const Jet& a, const Jet& b) {
    return of([&](int n) PYINTERP_LAMBDA {
      V sum = a.terms[0] * b.terms[n];
      PYINTERP_UNROLL
      for (int k = 1; k <= n; ++k) sum = multiply_add(a.terms[k], b.terms[n - k], sum);
      return sum;
    });
  }

  PYINTERP_INLINE friend Jet operator/(const Jet& a, const Jet& b) {
    Jet quotient = a;
    PYINTERP_UNROLL
    for (int n = 0; n <= Order; ++n) {
      PYINTERP_UNROLL
      for (int k = 1; k <= n; ++k) quotient.terms[n] -= b.terms[k] * quotient.terms[n - k];
      quotient.terms[n] /= b.terms[0];
    }
    return quotient;
  }
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
