// Writes a row of any length in whole vectors, with no masks and no scalar tail.
//
// A row is given by compute(i, values), which fills an array of vectors with the items from i on.
// It may be asked for an item twice.
#pragma once

#include "cpu/simd/codec.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Calls body(i) for blocks that cover `width >= Size` items. The last overlaps the one before.
template <int Size, class Body>
PYINTERP_INLINE void for_each_block(Index width, Body body) {
  for (Index i = 0;; i = min(i + Size, width - Size)) {
    body(i);
    if (i == width - Size) return;
  }
}

// Writes the items from `i` to `end`, which are at least one vector.
template <class Codec, class Compute>
PYINTERP_INLINE void write_row(std::byte* row, Index i, Index end, Compute compute) {
  for (; i + 4 * Codec::lanes <= end; i += 4 * Codec::lanes) {
    typename Codec::Value values[4];
    compute(i, values);
    write_vectors<Codec, 4>(row + i * Codec::item, values);
  }
  for (; i < end; i += Codec::lanes) {
    typename Codec::Value value[1];
    compute(min(i, end - Codec::lanes), value);
    Codec::write(row + min(i, end - Codec::lanes) * Codec::item, value[0]);
  }
}

// Stores the pieces from `first` on past the caches.
PYINTERP_INLINE void stream_pieces(std::byte* address, Bytes values, Index first) {
  PYINTERP_UNROLL
  for (int p = 0; p < kPieces; ++p) {
    if (p >= first || p == kPieces - 1)
      stream_piece(address + p * kPieceBytes, piece_of(values, p));
  }
}

// As write_row(), but past the caches, which saves reading the row's old contents from memory. The
// row is either made of aligned pieces or at least four cache lines long. finish_streaming() must
// follow.
template <class Codec, class Compute>
PYINTERP_INLINE void stream_row(std::byte* row, Index width, Compute compute) {
  constexpr Index kItem = Codec::item, kStep = Codec::lanes;
  const auto address = static_cast<Index>(reinterpret_cast<std::uintptr_t>(row));
  Index i = 0, end = width;
  if ((address | width * kItem) % kPieceBytes != 0) {
    // The ends get ordinary stores, on cache lines of their own: mixing the two kinds is slow.
    i = (kVectorBytes + (-(address + kVectorBytes) & (kCacheLine - 1))) / kItem;
    end -= (kVectorBytes + ((address + width * kItem - kVectorBytes) & (kCacheLine - 1))) / kItem;
    for (int side = 0; side < 2; ++side) {
      write_row<Codec>(row, side ? end : 0, side ? width : i, compute);
    }
  }
  for (; i + 4 * kStep <= end; i += 4 * kStep) {
    typename Codec::Value values[4];
    compute(i, values);
    PYINTERP_UNROLL
    for (int k = 0; k < 4; ++k) stream_pieces(row + (i + k * kStep) * kItem, Bytes(values[k]), 0);
  }
  for (; i < end; i += kStep) {
    const Index start = min(i, end - kStep);
    typename Codec::Value value[1];
    compute(start, value);
    stream_pieces(row + start * kItem, Bytes(value[0]), (i - start) * kItem / kPieceBytes);
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
