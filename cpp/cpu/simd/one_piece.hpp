// The primitives that follow from the others where a vector is a single piece.
#pragma once

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Address>
PYINTERP_INLINE Bytes load_pieces(Address address) {
  return load<Bytes>(address(0));
}

template <int High>
PYINTERP_INLINE Floats words_of(Floats a, Floats b) {
  return shuffle<High, High + 2, High, High + 2>(a, b);
}

template <int Rows, class Offset>
PYINTERP_INLINE void load_pair_rows(const std::byte* const* rows, Offset offset, Floats* pairs) {
  PYINTERP_UNROLL
  for (int r = 0; r < Rows; ++r) pairs[r] = load_pairs([&](int k) { return rows[r] + offset(k); });
}

PYINTERP_INLINE void stream_vector(std::byte* address, Bytes values) {
  stream_piece(address, values);
}

inline constexpr bool kPicksWords = false;
Bytes pick_words(Bytes from, Bytes indices);

PYINTERP_INLINE void store_unsigned_shorts(std::byte* address, Ints first, Ints second) {
  narrow<std::uint16_t>(address, max(first, Ints{}));
  narrow<std::uint16_t>(address + kVectorBytes / 2, max(second, Ints{}));
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
