// A block of sums in registers, which all the convolution kernels are built on.
#pragma once

#include "cpu/convolution/kernels.hpp"
#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Three quarters of the registers hold sums, and the rest the factors.
inline constexpr int kSumRegisters = kVectorRegisters * 3 / 4;
inline constexpr int kBlockVectors = kSumRegisters / kBlockRows;

// Calls use.operator()<count>(), for a count from 1 to Most.
template <int Most, class Use>
PYINTERP_INLINE void with_constant(Index count, Use use) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, use);
  }
  use.template operator()<Most>();
}

// The next of the near-equal blocks, of at most `most`, into which `left` is split. A very short
// last block would wait on the latency of its few sums.
PYINTERP_INLINE Index even_share(Index left, Index most) {
  return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

template <class Real, int Rows, int Columns>
struct Sums {
  using V = Vector<Real>;
  V sums[Rows][Columns];

  // Calls visit(sum, row, column).
  template <class Visit>
  PYINTERP_INLINE void for_each(Visit visit) {
    PYINTERP_UNROLL
    for (int r = 0; r < Rows; ++r) {
      PYINTERP_UNROLL
      for (int c = 0; c < Columns; ++c) visit(sums[r][c], r, c);
    }
  }

  PYINTERP_INLINE Sums() {
    for_each([](V& sum, int, int) PYINTERP_LAMBDA { sum = V{}; });
  }

  // Adds row(r) * column(c) to each. The shorter side stays in registers while the other passes.
  template <class Row, class Column>
  PYINTERP_INLINE void add_products(Row row, Column column) {
    constexpr bool kHoldsRows = Rows < Columns;
    constexpr int kHeld = kHoldsRows ? Rows : Columns, kPassing = Rows + Columns - kHeld;
    V held[kHeld];
    PYINTERP_UNROLL
    for (int h = 0; h < kHeld; ++h) held[h] = kHoldsRows ? row(h) : column(h);
    PYINTERP_UNROLL
    for (int p = 0; p < kPassing; ++p) {
      V passing = kHoldsRows ? column(p) : row(p);
      if constexpr (kHeld > 1) passing = in_register(passing);
      PYINTERP_UNROLL
      for (int h = 0; h < kHeld; ++h) {
        V& sum = kHoldsRows ? sums[h][p] : sums[p][h];
        sum = multiply_add(held[h], passing, sum);
      }
    }
  }

  // Stores each row at target(r), added to the one at start(r). A vector is at column(c) in both.
  template <class Target, class Start, class Column>
  PYINTERP_INLINE void add_to(Target target, Start start, Column column) {
    PYINTERP_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const std::byte* const from = start(r);
      std::byte* const to = target(r);
      PYINTERP_UNROLL
      for (int c = 0; c < Columns; ++c)
        store(to + column(c), load<V>(from + column(c)) + sums[r][c]);
    }
  }
};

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

template <class Real>
PYINTERP_INLINE Vector<Real> load_broadcast(const std::byte* address) {
  return broadcast<Vector<Real>>(load<Real>(address));
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
