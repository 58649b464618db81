// Moves short runs of items between memory and lanes, in place of a hardware gather.
#pragma once

#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
inline constexpr int kPieceLanes = kLanes<Real> / kPieces;

// Transposes the square that each piece of `items` makes.
template <class Real>
PYINTERP_INLINE void transpose_pieces(Vector<Real>* items) {
  constexpr int kSide = kPieceLanes<Real>;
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

// items[i] gets, in each lane, item i of the piece at address(lane).
template <class Real, class Address>
PYINTERP_INLINE void load_transposed(Address address, Vector<Real>* items) {
  constexpr int kSide = kPieceLanes<Real>;
  // Loading a vector's pieces from different lanes leaves only shuffles within pieces.
  PYINTERP_UNROLL
  for (int r = 0; r < kSide; ++r) {
    items[r] = Vector<Real>(load_pieces([&](int piece) { return address(piece * kSide + r); }));
  }
  transpose_pieces<Real>(items);
}

// The inverse: the piece at address(lane) gets that lane of each of `items`, which are overwritten.
template <class Real, class Address>
PYINTERP_INLINE void store_transposed(Address address, Vector<Real>* items) {
  constexpr int kSide = kPieceLanes<Real>;
  transpose_pieces<Real>(items);
  PYINTERP_UNROLL
  for (int lane = 0; lane < kLanes<Real>; ++lane) {
    const auto* const pieces = reinterpret_cast<const std::byte*>(items + lane % kSide);
    __builtin_memcpy(address(lane), pieces + lane / kSide * kPieceBytes, kPieceBytes);
  }
}

// The same for the two floats at address(lane).
template <class Address>
PYINTERP_INLINE void load_transposed_pair(Address address, Floats* items) {
  const Floats a = load_pairs([&](int k) { return address(k / 2 * 4 + k % 2); });
  const Floats b = load_pairs([&](int k) { return address(k / 2 * 4 + k % 2 + 2); });
  items[0] = shuffle<0, 2, 0, 2>(a, b);
  items[1] = shuffle<1, 3, 1, 3>(a, b);
}

// A vector of points of two or three packed floats, as a vector for each component.
template <int Axes>
PYINTERP_INLINE void load_interleaved(const std::byte* points, Floats* components) {
  const auto part = [&](int k) PYINTERP_LAMBDA {
    return Floats(
        load_pieces([&](int piece) { return points + (piece * Axes + k) * kPieceBytes; }));
  };
  const Floats a = part(0), b = part(1);
  if constexpr (Axes == 2) {
    components[0] = shuffle<0, 2, 0, 2>(a, b);
    components[1] = shuffle<1, 3, 1, 3>(a, b);
  } else {
    const Floats c = part(2), xy = shuffle<2, 3, 1, 2>(b, c), yz = shuffle<1, 2, 0, 1>(a, b);
    components[0] = shuffle<0, 3, 0, 2>(a, xy);
    components[1] = shuffle<0, 2, 1, 3>(yz, xy);
    components[2] = shuffle<1, 3, 0, 3>(yz, c);
  }
}

template <int Axes>
PYINTERP_INLINE void store_interleaved(std::byte* points, const Floats* components) {
  const Floats x = components[0], y = components[1], z = components[Axes - 1];
  Floats parts[3] = {zip_low(x, y), zip_high(x, y)};
  if constexpr (Axes == 3) {
    const Floats xy = shuffle<0, 2, 0, 2>(x, y), yz = shuffle<1, 3, 1, 3>(y, z),
                 zx = shuffle<0, 2, 1, 3>(z, x);
    parts[0] = shuffle<0, 2, 0, 2>(xy, zx);
    parts[1] = shuffle<0, 2, 1, 3>(yz, xy);
    parts[2] = shuffle<1, 3, 1, 3>(zx, yz);
  }
  PYINTERP_UNROLL
  for (int at = 0; at < Axes * kPieces; ++at) {
    const auto* const piece =
        reinterpret_cast<const std::byte*>(parts + at % Axes) + at / Axes * kPieceBytes;
    __builtin_memcpy(points + at * kPieceBytes, piece, kPieceBytes);
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
