// What the wider instruction sets do to a whole vector in fewer steps than to its pieces.
#pragma once

#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Past the caches, to an address that is aligned for a vector.
PYINTERP_INLINE void stream_vector(std::byte* address, Bytes values) {
#if PYINTERP_VECTOR_BYTES == 64
  _mm512_stream_si512(reinterpret_cast<__m512i*>(address), __m512i(values));
#elif PYINTERP_VECTOR_BYTES == 32
  _mm256_stream_si256(reinterpret_cast<__m256i*>(address), __m256i(values));
#else
  stream_piece(address, values);
#endif
}

// Two vectors of values up to 65535 to uint16. Negative ones become 0.
PYINTERP_INLINE void store_unsigned_shorts(std::byte* address, Ints first, Ints second) {
#if PYINTERP_VECTOR_BYTES == 64
  const __m512i by_piece = _mm512_packus_epi32(__m512i(first), __m512i(second));
  store(address, _mm512_permutexvar_epi64(__m512i{0, 2, 4, 6, 1, 3, 5, 7}, by_piece));
#elif PYINTERP_VECTOR_BYTES == 32
  const __m256i by_piece = _mm256_packus_epi32(__m256i(first), __m256i(second));
  store(address, _mm256_permute4x64_epi64(by_piece, 0xd8));
#else
  narrow<std::uint16_t>(address, max(first, Ints{}));
  narrow<std::uint16_t>(address + kVectorBytes / 2, max(second, Ints{}));
#endif
}

inline constexpr bool kPicksWords = kVectorBytes == 64;
#if PYINTERP_VECTOR_BYTES == 64
// The 32-bit words of `from` by index. A negative index gives zero.
PYINTERP_INLINE Bytes pick_words(Bytes from, Bytes indices) {
  const __mmask16 is_used = _mm512_cmpge_epi32_mask(__m512i(indices), __m512i{});
  return Bytes(_mm512_maskz_permutexvar_epi32(is_used, __m512i(indices), __m512i(from)));
}
#else
Bytes pick_words(Bytes from, Bytes indices);
#endif

}  // namespace pyinterp::cpu::PYINTERP_ISA
