// What AVX2 and AVX-512 share.
#pragma once

#include "cpu/simd/x86.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

PYINTERP_INLINE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
PYINTERP_INLINE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
PYINTERP_INLINE __m128 multiply_add(__m128 a, __m128 b, __m128 c) { return _mm_fmadd_ps(a, b, c); }
PYINTERP_INLINE __m128d multiply_add(__m128d a, __m128d b, __m128d c) {
  return _mm_fmadd_pd(a, b, c);
}

// The byte shuffle from four items of each channel to four pixels.
template <int Channels>
PYINTERP_INLINE __m128i pixel_order() {
  return Channels == 4 ? _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15)
                       : _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
