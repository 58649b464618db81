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

template <class Real>
PYINTERP_INLINE Vector<Real> load_broadcast(const std::byte* address) {
  return broadcast<Vector<Real>>(load<Real>(address));
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
