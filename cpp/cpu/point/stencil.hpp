// A point's taps on all the axes together: their number, their weights and their sum.
#pragma once

#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// The numbers of axes and taps, as constants where that lets loops unroll. 0 leaves one to run
// time.
template <int Axes = 0, int Taps = 0>
struct Stencil {
  static constexpr int kRows = Axes == 3 ? Taps * Taps : Taps;
  int runtime_axes, runtime_taps;

  PYINTERP_INLINE int axes() const { return Axes ? Axes : runtime_axes; }
  PYINTERP_INLINE int taps() const { return Taps ? Taps : runtime_taps; }
  // The taps on the first `count` axes.
  PYINTERP_INLINE int taps_on(int count) const {
    int product = 1;
    for (int axis = 0; axis < count; ++axis) product *= taps();
    return product;
  }
  PYINTERP_INLINE int rows() const { return taps_on(axes() - 1); }
  PYINTERP_INLINE int size() const { return taps_on(axes()); }
};

// The products of the weights of(axis) on the first `count` axes, the last axis changing fastest.
template <class S, class WeightsOf, class V>
PYINTERP_INLINE void multiply_out(S stencil, int count, WeightsOf of, V* __restrict products) {
  const int taps = stencil.taps();
  if (count == 0) products[0] = V{} + 1;
  for (int t = 0; count > 0 && t < taps; ++t) products[t] = of(0)[t];
  for (int axis = 1; axis < count; ++axis) {
    const V* const factors = of(axis);
    for (int i = stencil.taps_on(axis) - 1; i >= 0; --i) {
      const V product = products[i];
      for (int t = 0; t < taps; ++t) products[i * taps + t] = product * factors[t];
    }
  }
}

// Sums values[row][tap] times both weights. A zero weight hides even NaN.
template <class V>
PYINTERP_INLINE V contract(const V* values, const V* row_weights, int rows, const V* weights,
                           int taps) {
  V total{};
  for (int r = 0; r < rows; ++r, values += taps) {
    V sum{};
    for (int t = 0; t < taps; ++t) {
      sum = multiply_add(weights[t], weights[t] != 0 ? values[t] : V{}, sum);
    }
    total = multiply_add(row_weights[r], row_weights[r] != 0 ? sum : V{}, total);
  }
  return total;
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
