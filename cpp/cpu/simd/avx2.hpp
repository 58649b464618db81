// The primitives of vector.hpp for AVX2 with FMA and F16C.
#pragma once

namespace pyinterp::cpu::PYINTERP_ISA {

PYINTERP_INLINE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
PYINTERP_INLINE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
PYINTERP_INLINE __m128 multiply_add(__m128 a, __m128 b, __m128 c) { return _mm_fmadd_ps(a, b, c); }
PYINTERP_INLINE __m128d multiply_add(__m128d a, __m128d b, __m128d c) {
  return _mm_fmadd_pd(a, b, c);
}
PYINTERP_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
PYINTERP_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm256_fmadd_pd(a, b, c);
}

template <class Address>
PYINTERP_INLINE Bytes load_pieces(Address address) {
  const __m256 low = _mm256_castps128_ps256(load<__m128>(address(0)));
  return Bytes(_mm256_insertf128_ps(low, load<__m128>(address(1)), 1));
}

PYINTERP_INLINE void stream_pieces(void* address, Bytes values, Index first) {
  auto* const pieces = static_cast<__m128i*>(address);
  if (first == 0) _mm_stream_si128(pieces, _mm256_castsi256_si128(__m256i(values)));
  _mm_stream_si128(pieces + 1, _mm256_extracti128_si256(__m256i(values), 1));
}
PYINTERP_INLINE void finish_streaming() { _mm_sfence(); }

inline constexpr bool kPicksBytes = true;
PYINTERP_INLINE Bytes pick(Bytes from, Bytes indices) {
  return Bytes(_mm256_shuffle_epi8(__m256i(from), __m256i(indices)));
}

// The integer forms run on two ports on Intel, the float forms on one.
PYINTERP_INLINE Floats zip_low(Floats a, Floats b) {
  return Floats(_mm256_unpacklo_epi32(__m256i(a), __m256i(b)));
}
PYINTERP_INLINE Floats zip_high(Floats a, Floats b) {
  return Floats(_mm256_unpackhi_epi32(__m256i(a), __m256i(b)));
}
PYINTERP_INLINE Doubles zip_low(Doubles a, Doubles b) { return _mm256_unpacklo_pd(a, b); }
PYINTERP_INLINE Doubles zip_high(Doubles a, Doubles b) { return _mm256_unpackhi_pd(a, b); }

PYINTERP_INLINE Ints round_to_ints(Floats values) { return Ints(_mm256_cvtps_epi32(values)); }

template <class T>
PYINTERP_INLINE Ints widen(const void* address) {
  constexpr bool is_signed = T(-1) < 0;
  if constexpr (sizeof(T) == 1) {
    const __m128i items = _mm_loadl_epi64(static_cast<const __m128i*>(address));
    return Ints(is_signed ? _mm256_cvtepi8_epi32(items) : _mm256_cvtepu8_epi32(items));
  } else {
    const __m128i items = load<__m128i>(address);
    return Ints(is_signed ? _mm256_cvtepi16_epi32(items) : _mm256_cvtepu16_epi32(items));
  }
}

template <class T>
PYINTERP_INLINE void narrow(void* address, Ints values) {
  constexpr bool is_signed = T(-1) < 0;
  const __m128i low = _mm256_castsi256_si128(__m256i(values));
  const __m128i high = _mm256_extracti128_si256(__m256i(values), 1);
  const __m128i shorts = is_signed ? _mm_packs_epi32(low, high) : _mm_packus_epi32(low, high);
  if constexpr (sizeof(T) == 1) {
    store(address,
          (is_signed ? _mm_packs_epi16(shorts, shorts) : _mm_packus_epi16(shorts, shorts))[0]);
  } else {
    store(address, shorts);
  }
}

PYINTERP_INLINE void store_saturated_bytes(void* address, const Floats* values) {
  // NaN passes through this minimum and converts to the lowest int, which packs to 0.
  const auto ints = [&](int k) {
    return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(255), values[k]));
  };
  const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(ints(0), ints(1)),
                                            _mm256_packs_epi32(ints(2), ints(3)));
  store(address, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

PYINTERP_INLINE Floats load_halves(const void* address) {
  return _mm256_cvtph_ps(load<__m128i>(address));
}

PYINTERP_INLINE void store_halves(void* address, Floats values) {
  store(address, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

class ByteSums {
 public:
  PYINTERP_INLINE void add(Bytes a, Bytes b, const std::int16_t* two_weights) {
    const __m256i weights = _mm256_set1_epi32(load<std::int32_t>(two_weights));
    const __m256i low = _mm256_unpacklo_epi8(__m256i(a), __m256i(b));
    const __m256i high = _mm256_unpackhi_epi8(__m256i(a), __m256i(b));
    sums_[0] += Ints(_mm256_madd_epi16(_mm256_unpacklo_epi8(low, __m256i{}), weights));
    sums_[1] += Ints(_mm256_madd_epi16(_mm256_unpackhi_epi8(low, __m256i{}), weights));
    sums_[2] += Ints(_mm256_madd_epi16(_mm256_unpacklo_epi8(high, __m256i{}), weights));
    sums_[3] += Ints(_mm256_madd_epi16(_mm256_unpackhi_epi8(high, __m256i{}), weights));
  }

  // Unpacking works within pieces, so the first 16 sums are in the low pieces.
  PYINTERP_INLINE Ints quarter(int k) const {
    const auto a = __m256i(sums_[k % 2 * 2]), b = __m256i(sums_[k % 2 * 2 + 1]);
    return Ints(k < 2 ? _mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1)
                      : _mm256_permute2x128_si256(a, b, 0x31));
  }

 private:
  Ints sums_[4] = {};
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
