// Fetching memory behind the arithmetic of a product.
#pragma once

#include "cpu/convolution/kernels.hpp"
#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// The share of the upcoming lines that is due in the time of so many multiply-adds.
class DueLines {
 public:
  PYINTERP_INLINE DueLines(Index multiplies, UpcomingLines& lines) : next_(lines.next) {
    const Index due = (multiplies * lines.rate >> UpcomingLines::kRateBits) + 1;
    end_ = lines.next += min(due, lines.end - next_);
  }

  // A burst would fill the queue of misses, and stop the arithmetic until it had drained.
  PYINTERP_INLINE void fetch_some() {
    if (next_ == end_) return;
    const std::byte* const entry = *next_++;
    PYINTERP_UNROLL
    for (Index at = 0; at < UpcomingLines::kEntryBytes; at += kCacheLine)
      __builtin_prefetch(entry + at, 0, 2);
  }

  PYINTERP_INLINE void fetch_rest() {
    while (next_ != end_) fetch_some();
  }

 private:
  const std::byte *const *next_, *const *end_;
};

// Calls add(i) for each i below `count`, with the lines fetched in between. Narrow vectors need
// fewer lines, and have less time to spare for the test.
template <int Unrolled, class Add>
PYINTERP_INLINE void repeat_fetching(Index count, DueLines& lines, Add add) {
  if constexpr (kVectorBytes < kCacheLine) lines.fetch_rest();
  Index i = 0;
#pragma GCC unroll 1
  for (; i + Unrolled <= count; i += Unrolled) {
    if constexpr (kVectorBytes == kCacheLine) lines.fetch_some();
    PYINTERP_UNROLL
    for (int k = 0; k < Unrolled; ++k) add(i + k);
  }
#pragma GCC unroll 1
  for (; i < count; ++i) add(i);
}

PYINTERP_INLINE void prefetch_during(Index multiplies, UpcomingLines& lines) {
  if (lines.next != lines.end) DueLines(multiplies, lines).fetch_rest();
}

// Stores that wait for their lines would hold up the arithmetic behind them.
PYINTERP_INLINE void prefetch_ahead_of(std::byte* address, Index bytes) {
  constexpr Index kAhead = 2048;
  for (Index at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(address + kAhead + at, 1);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
