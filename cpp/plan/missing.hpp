// Missing samples: how they are marked, and the rule for leaving them out.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pyinterp/inline.hpp"

namespace pyinterp {

// What marks a missing item besides NaN. The kernels turn a source's marks into NaN as they read
// it, and a result's NaN into marks as they write it. For sums on the CPU, and not for a transpose.
struct Marks {
  bool has_source_mask = false;
  bool has_no_data = false;  // a sample that equals `no_data` is missing
  double no_data = 0;

  bool has_blank = false;  // a missing output holds `blank`, and sets the target's mask if any
  double blank = 0;
  // A present output in this range would be stored as the blank. It becomes the neighbour on its
  // own side instead.
  double lowest_blank = __builtin_nan(""), highest_blank = __builtin_nan("");
  double below_blank = 0, above_blank = 0;

  PYINTERP_INLINE bool marks_source() const { return has_source_mask || has_no_data; }
  PYINTERP_INLINE bool any() const { return marks_source() || has_blank; }
};

// A byte for each item, which is not zero where that is missing. Each points to index 0, and has
// the strides of its array divided by the size of that array's items.
struct Masks {
  const std::uint8_t* source = nullptr;
  std::uint8_t* target = nullptr;
};

// `min_weight`, less what rounding may take from a share of exactly that.
template <class Scalar>
PYINTERP_INLINE constexpr Scalar least_weight(double min_weight) {
  return Scalar(min_weight * (1 - (sizeof(Scalar) == 4 ? 0x1p-20 : 0x1p-44)));
}

// One less the missing weight is exactly 1 where there is no hole. Below this share it has lost too
// many digits, and the present weights must be summed themselves.
inline constexpr double kLeastDerivedWeight = 0.25;

// Real is Scalar or a vector of it.
template <class Scalar, class Real>
PYINTERP_INLINE Real present_weight(Real missing, Real summed_present) {
  const Real derived = Scalar(1) - missing;
  return derived < Scalar(kLeastDerivedWeight) ? summed_present : derived;
}

// `sum` is of the samples that are present, and `present` is their weight.
template <class Scalar, class Real>
PYINTERP_INLINE Real rescale_present(Real sum, Real present, Scalar least) {
  const Real nan = Scalar(__builtin_nan("")) - Real{};
  return present >= least ? (present > 0 ? sum / present : nan) : nan;
}

}  // namespace pyinterp
