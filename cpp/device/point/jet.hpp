// Jets of scalars.
#pragma once

#include "device/kernel.hpp"
#include "plan/jet.hpp"

namespace pyinterp::device {

template <class Real>
struct ScalarTerms {
  using Term = Real;

  PYINTERP_INLINE static Real filled(Real value) { return value; }
  PYINTERP_INLINE static Real chosen(bool mask, Real a, Real b) { return mask ? a : b; }
  PYINTERP_INLINE static Real product_added(Real a, Real b, Real sum) {
    return math::fma(a, b, sum);
  }
};

template <class Real, int Order>
using Jet = plan::Jet<Real, Order, ScalarTerms<Real>>;

}  // namespace pyinterp::device
