// A number with its Taylor coefficients, so that a filter's one definition gives its derivatives.
#pragma once

#include "pyinterp/inline.hpp"

namespace pyinterp::plan {

// Terms has the type of a coefficient, Term, which is a Real or a vector of them, and its
// `filled`, `chosen` and `product_added`.
template <class Real, int Order, class Terms>
struct Jet {
  static_assert(Order <= 3);
  using Term = typename Terms::Term;
  Term terms[Order + 1];

  PYINTERP_INLINE static Jet constant(Term value) { return {{value}}; }

  PYINTERP_INLINE static Jet variable(Term value) {
    Jet jet = constant(value);
    if constexpr (Order > 0) jet.terms[1] = Terms::filled(1);
    return jet;
  }

  template <class Mask>
  PYINTERP_INLINE static Jet select(Mask mask, Jet a, const Jet& b) {
    PYINTERP_UNROLL
    for (int n = 0; n <= Order; ++n) a.terms[n] = Terms::chosen(mask, a.terms[n], b.terms[n]);
    return a;
  }

  // On a knot, every tap takes the derivatives of the side on which the position grows.
  PYINTERP_INLINE friend Jet positive_part(const Jet& a) {
    if constexpr (Order < 2) {
      return select(a.terms[0] > 0, a, Jet{});
    } else {
      return select((a.terms[0] > 0) | ((a.terms[0] == 0) & (a.terms[1] > 0)), a, Jet{});
    }
  }

  // Picks with no run-time index, which would push the terms out of registers.
  PYINTERP_INLINE Term derivative(int order) const {
    Term value = terms[0];
    if constexpr (Order >= 1) value = order == 1 ? terms[1] : value;
    if constexpr (Order >= 2) value = order == 2 ? terms[2] * Real(2) : value;
    if constexpr (Order >= 3) value = order == 3 ? terms[3] * Real(6) : value;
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

  // By a Real or a Term.
  template <class Factor>
  PYINTERP_INLINE friend Jet operator*(Jet a, Factor b) {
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
        product.terms[n] = Terms::product_added(a.terms[k], b.terms[n - k], product.terms[n]);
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

}  // namespace pyinterp::plan
