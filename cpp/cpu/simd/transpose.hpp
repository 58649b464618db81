// Loading a short run of items for each lane, in place of a hardware gather.
#pragma once

#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
inline constexpr int kPieceLanes = kLanes<Real> / kPieces;

// items[i] gets, in each lane, item i of the piece at address(lane).
template <class Real, class Address>
PYINTERP_INLINE void load_transposed(Address address, Vector<Real>* items) {
  constexpr int kSide = kPieceLanes<Real>;
  // Loading a vector's pieces from different lanes leaves only shuffles within pieces.
  PYINTERP_UNROLL
  for (int r = 0; r < kSide; ++r) {
    items[r] = Vector<Real>(load_pieces([&](int piece) { return address(piece * kSide + r); }));
  }
  PYINTERP_UNROLL
  for (int round = 1; round < kSide; round *= 2) {
    Vector<Real> zipped[kSide];
    PYINTERP_UNROLL
    for (int r = 0; r < kSide / 2; ++r) {
      zipped[2 * r] = zip_low(items[r], items[r + kSide / 2]);
      zipped[2 * r + 1] = zip_high(items[r], items[r + kSide / 2]);
    }
    PYINTERP_UNROLL
    for (int r = 0; r < kSide; ++r) items[r] = zipped[r];
  }
}

// The same for the two floats at address(lane).
template <class Address>
PYINTERP_INLINE void load_transposed_pair(Address address, Floats* items) {
  const Floats a = load_pairs([&](int k) { return address(k / 2 * 4 + k % 2); });
  const Floats b = load_pairs([&](int k) { return address(k / 2 * 4 + k % 2 + 2); });
  items[0] = unzip<0>(a, b);
  items[1] = unzip<1>(a, b);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
