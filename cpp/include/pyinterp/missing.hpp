// The rule for leaving out missing samples.
#pragma once

#include "pyinterp/inline.hpp"

namespace pyinterp {

// `sum` is of the samples that are present, and `missing` is the weight of the others. Real is
// Scalar or a vector of it. Exactly half of the weight is enough, however it was rounded.
template <class Scalar, class Real>
PYINTERP_INLINE Real rescale_present(Real sum, Real missing) {
  constexpr Scalar kEnough = Scalar(0.5 - (sizeof(Scalar) == 4 ? 0x1p-21 : 0x1p-45));
  const Real present = Scalar(1) - missing;
  return present >= kEnough ? sum / present : Scalar(__builtin_nan("")) - Real{};
}

}  // namespace pyinterp
