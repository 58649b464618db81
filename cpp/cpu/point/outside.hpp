// What the fill value and NaN points add to the weighted sums, and sums that leave NaN out.
#pragma once

#include "cpu/point/tile.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class V>
struct PresentSums {
  V values{}, missing{}, present{};  // the last two are weights

  PYINTERP_INLINE void add(V weight, V value) {
    const auto is_present = value == value;
    values = multiply_add(weight, choose((weight != 0) & is_present, value, V{}), values);
    missing += choose(is_present, V{}, weight);
    present += choose(is_present, weight, V{});
  }
};

// `inside` and `outside` are as in a Tile, and a channel is one of its plane at hand.
template <class Real>
class Outside {
 public:
  using V = Vector<Real>;

  Real scale = 1;  // of the fill value

  explicit Outside(const Tile<Real>& tile)
      : tile_(tile),
        least_(least_weight<Real>(tile.schedule.min_weight)),
        holds_nan_(!is_integer(tile.schedule.target_dtype) || tile.schedule.marks.has_blank) {
    for (int axis = 0; axis < tile.axes; ++axis) {
      if (tile.schedule.axes[axis].derivative > 0) total_ = 0;
    }
  }

  PYINTERP_INLINE Real fill(Index channel) const {
    return Real(tile_.fill(channel).value * double(scale));
  }

  template <class T>
  PYINTERP_INLINE T addend(T inside, T outside, Index channel) const {
    const Real value = fill(channel);
    const Real for_nan = total_ == 0 ? 0 : holds_nan_ ? Real(__builtin_nan("")) : value;
    const T weight = inside == 0 ? total_ - T{} : outside;
    return inside != inside ? for_nan - T{} : weight != 0 ? weight * value : T{};
  }

  // For one point, with a channel in each lane. Only the parts of a complex fill may differ.
  PYINTERP_INLINE V addend_of_channels(Real inside, Real outside) const {
    const Real parts[2] = {addend(inside, outside, 0), addend(inside, outside, 1)};
    V result;
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Real>; ++l) result[l] = parts[l % 2];
    return result;
  }

  // The fill value is one more sample. A NaN point has no weight that is present.
  PYINTERP_INLINE void add_to(PresentSums<V>& sums, V inside, V outside, Index channel) const {
    sums.add(inside != inside ? V{} : inside == 0 ? V{} + 1 : outside, broadcast<V>(fill(channel)));
    sums.missing = inside != inside ? inside : sums.missing;
  }

  PYINTERP_INLINE V rescaled(const PresentSums<V>& sums) const {
    return rescale_present(sums.values, present_weight<Real>(sums.missing, sums.present), least_);
  }

 private:
  const Tile<Real>& tile_;
  Real total_ = 1;  // of all the weights, inside and outside
  Real least_;
  bool holds_nan_;
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
