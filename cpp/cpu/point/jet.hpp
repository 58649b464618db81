// Jets of vectors.
#pragma once

#include "cpu/simd/vector.hpp"
#include "plan/jet.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// As it lies in this namespace, no two instruction sets share a jet's code.
template <class Real>
struct VectorTerms {
  using Term = Vector<Real>;

  PYINTERP_INLINE static Term filled(Real value) { return broadcast<Term>(value); }
  template <class Mask>
  PYINTERP_INLINE static Term chosen(Mask mask, Term a, Term b) {
    return choose(mask, a, b);
  }
  PYINTERP_INLINE static Term product_added(Term a, Term b, Term sum) {
    return multiply_add(a, b, sum);
  }
};

template <class Real, int Order>
using Jet = plan::Jet<Real, Order, VectorTerms<Real>>;

}  // namespace pyinterp::cpu::PYINTERP_ISA
