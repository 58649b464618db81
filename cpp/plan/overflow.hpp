// Sums that overflow on the way to a result that fits. They are made again from terms that are
// scaled down by a power of two, which changes no rounding.
#pragma once

#include <cfloat>

#include "pyinterp/inline.hpp"

namespace pyinterp {

inline constexpr double kOverflowScale = 0x1p-40;
// A device scales all its sums and makes none twice, so it leaves just room for a filter's lobes.
inline constexpr double kDeviceScale = 0x1p-6;

// In these Real is Scalar or a vector of it.

template <class Scalar>
inline constexpr Scalar kLargest = Scalar(sizeof(Scalar) == 4 ? FLT_MAX : DBL_MAX);

// False for NaN too.
template <class Scalar, class Real>
PYINTERP_INLINE auto is_far_from_overflow(Real sum) {
  return (sum < 0 ? -sum : sum) < kLargest<Scalar> / 2;
}

// Undoes the scale. A sum within rounding of the largest finite number is that number: it is a
// common no-data value, and a constant should stay constant.
template <class Scalar, bool IsOnDevice = false, class Real>
PYINTERP_INLINE Real scaled_back(Real sum) {
  constexpr auto kScale = Scalar(IsOnDevice ? kDeviceScale : kOverflowScale);
  constexpr Scalar kLimit = kLargest<Scalar>, kScaled = kLimit * kScale;
  constexpr Scalar kRounding = kScaled * Scalar(sizeof(Scalar) == 4 ? 0x1p-19 : 0x1p-48);
  const Real excess = (sum < 0 ? -sum : sum) - kScaled;
  const Real limit = sum < 0 ? -kLimit - Real{} : kLimit - Real{};
  return (excess < 0 ? -excess : excess) <= kRounding ? limit : sum * (1 / kScale);
}

// `scaled` is the same sum as `first`, from scaled terms.
template <class Scalar, class Real>
PYINTERP_INLINE Real without_overflow(Real first, Real scaled) {
  return is_far_from_overflow<Scalar>(first) ? first : scaled_back<Scalar>(scaled);
}

}  // namespace pyinterp
