// The primitives that all x86-64 sets share.
#pragma once

namespace pyinterp::cpu::PYINTERP_ISA {

PYINTERP_INLINE void stream_piece(void* address, Piece piece) {
  _mm_stream_si128(static_cast<__m128i*>(address), __m128i(piece));
}
PYINTERP_INLINE void finish_streaming() { _mm_sfence(); }

}  // namespace pyinterp::cpu::PYINTERP_ISA
