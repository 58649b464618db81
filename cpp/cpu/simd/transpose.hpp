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

// Lane l gets lane source(l) of `a` followed by `b`. One instruction on AVX-512.
template <class V, class Source>
PYINTERP_INLINE V mix(V a, V b, Source source) {
  constexpr int kCount = sizeof a / sizeof a[0];
#ifdef __clang__
  V mixed;
  PYINTERP_UNROLL
  for (int l = 0; l < kCount; ++l) mixed[l] = (source(l) < kCount ? a : b)[source(l) % kCount];
  return mixed;
#else
  decltype(a < b) indices{};
  PYINTERP_UNROLL
  for (int l = 0; l < kCount; ++l) indices[l] = source(l);
  return __builtin_shuffle(a, b, indices);
#endif
}

// Item `first + Step * l` of the `Step` vectors in `parts`, for each lane l. The last of them
// starts `overlap` items early.
template <int Step, class V>
PYINTERP_INLINE V every_nth(const V* parts, int first, int overlap) {
  constexpr int kCount = sizeof(V) / sizeof parts[0][0], kLast = (Step - 1) * kCount;
  const auto item = [&](int l) PYINTERP_LAMBDA { return first + Step * l; };
  const auto from_last = [&](int l) PYINTERP_LAMBDA { return item(l) - kLast + overlap + kCount; };
  if constexpr (Step == 2) {
    return mix(parts[0], parts[1],
               [&](int l) PYINTERP_LAMBDA { return item(l) < kLast ? item(l) : from_last(l); });
  } else {
    const V early = mix(parts[0], parts[1], [&](int l) PYINTERP_LAMBDA { return item(l) % kLast; });
    return mix(early, parts[2],
               [&](int l) PYINTERP_LAMBDA { return item(l) < kLast ? l : from_last(l); });
  }
}

// Items that lie `Step` apart, which is 1 to 3. Nothing past the last one is read.
template <class Real, int Step>
PYINTERP_INLINE Vector<Real> load_spaced(const std::byte* first) {
  Vector<Real> parts[Step];
  PYINTERP_UNROLL
  for (int k = 0; k < Step; ++k)
    parts[k] = load<Vector<Real>>(first + k * kVectorBytes - (k == Step - 1) * k * sizeof(Real));
  if constexpr (Step == 1)
    return parts[0];
  else
    return every_nth<Step>(parts, 0, Step - 1);
}

// A vector of points of two or three packed floats, as a vector for each component.
template <int Axes>
PYINTERP_INLINE void load_interleaved(const std::byte* points, Floats* components) {
  if constexpr (kPieces > 2) {
    Floats parts[Axes];
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) parts[k] = load<Floats>(points + k * kVectorBytes);
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) components[k] = every_nth<Axes>(parts, k, 0);
    return;
  }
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

// The inverse, for either kind of real.
template <int Axes, class V>
PYINTERP_INLINE void store_mixed(std::byte* points, const V* components) {
  constexpr int kCount = sizeof(V) / sizeof components[0][0];
  PYINTERP_UNROLL
  for (int part = 0; part < Axes; ++part) {
    const auto axis = [&](int l) PYINTERP_LAMBDA { return (part * kCount + l) % Axes; };
    const auto point = [&](int l) PYINTERP_LAMBDA { return (part * kCount + l) / Axes; };
    V items = mix(components[0], components[1],
                  [&](int l) PYINTERP_LAMBDA { return point(l) + (axis(l) == 1) * kCount; });
    if constexpr (Axes == 3) {
      items = mix(items, components[2],
                  [&](int l) PYINTERP_LAMBDA { return axis(l) == 2 ? kCount + point(l) : l; });
    }
    store(points + part * kVectorBytes, items);
  }
}

template <int Axes>
PYINTERP_INLINE void store_interleaved(std::byte* points, const Doubles* components) {
  store_mixed<Axes>(points, components);
}

template <int Axes>
PYINTERP_INLINE void store_interleaved(std::byte* points, const Floats* components) {
  if constexpr (kPieces > 2) return store_mixed<Axes>(points, components);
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
