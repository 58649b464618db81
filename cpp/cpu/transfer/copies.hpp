// Copies and transpositions between arrays and tiles.
#pragma once

#include "cpu/simd/row_writer.hpp"
#include "cpu/simd/transpose.hpp"
#include "cpu/transfer/kernels.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Calls copy(source, target) for each iteration of the outer loops.
template <class Copy>
PYINTERP_INLINE void for_each_outer(const CopyJob& job, Copy copy) {
  Index counters[CopyJob::kMaxLoops] = {};
  const std::byte* source = job.source;
  std::byte* target = job.target;
  for (int d; true; source += job.outer[d].source_stride, target += job.outer[d].target_stride) {
    copy(source, target);
    for (d = job.outer_count - 1; d >= 0 && ++counters[d] == job.outer[d].size; --d) {
      counters[d] = 0;
      source -= (job.outer[d].size - 1) * job.outer[d].source_stride;
      target -= (job.outer[d].size - 1) * job.outer[d].target_stride;
    }
    if (d < 0) return;
  }
}

template <class Real, int Lanes = kLanes<Real>>
void copy_rows(const CopyJob& job) {
  using V = Vector<Real, Lanes>;
  const StridedLoop across = job.across, along = job.along;
  if constexpr (Lanes > 1) {
    if (along.size < Lanes) return copy_rows<Real, Lanes / 2>(job);
  }
  for_each_outer(job, [&](const std::byte* source, std::byte* target) PYINTERP_LAMBDA {
    for (Index row = 0; row < across.size; ++row) {
      const std::byte* const from = source + row * across.source_stride;
      std::byte* const to = target + row * across.target_stride;
      const V repeated = broadcast<V>(load<Real>(from));
      for_each_block<Lanes>(along.size, [&](Index i) PYINTERP_LAMBDA {
        store(to + i * sizeof(Real),
              along.source_stride ? load<V>(from + i * sizeof(Real)) : repeated);
      });
    }
  });
}

// Covers a job with blocks of `Across` by `Along` items, for copy(source, target).
template <int Across, int Along, bool FollowsSource, class Copy>
PYINTERP_INLINE void for_each_patch(const CopyJob& job, Copy copy) {
  constexpr int kOuter = FollowsSource ? Along : Across, kInner = FollowsSource ? Across : Along;
  const StridedLoop outer = FollowsSource ? job.along : job.across;
  const StridedLoop inner = FollowsSource ? job.across : job.along, between = job.between;
  // A patch uses part of each of the tile's cache lines, which must stay in L1 for the next ones.
  constexpr Index kMostLines = 256;
  const Index longest = outer.size > kOuter ? kMostLines : inner.size;
  for_each_outer(job, [&](const std::byte* source, std::byte* target) PYINTERP_LAMBDA {
    for (Index first = 0, count; first < inner.size; first += count) {
      count = inner.size - first < longest + kInner ? inner.size - first : longest;
      for_each_block<kOuter>(outer.size, [&](Index i) PYINTERP_LAMBDA {
        const std::byte* from = source + i * outer.source_stride + first * inner.source_stride;
        std::byte* to = target + i * outer.target_stride + first * inner.target_stride;
        for (Index k = 0; k < between.size;
             ++k, from += between.source_stride, to += between.target_stride) {
          for_each_block<kInner>(count, [&](Index j) PYINTERP_LAMBDA {
            copy(from + j * inner.source_stride, to + j * inner.target_stride);
          });
        }
      });
    }
  });
}

// Two or three lines of floats into one, as the phases of a row or the channels of its pixels.
template <int Lines>
void interleave(const CopyJob& job) {
  const Index line = job.along.source_stride;
  for_each_patch<kLanes<float>, Lines, true>(
      job, [&](const std::byte* from, std::byte* to) PYINTERP_LAMBDA {
        Floats lines[Lines];
        PYINTERP_UNROLL
        for (int l = 0; l < Lines; ++l) lines[l] = load<Floats>(from + l * line);
        store_interleaved<Lines>(to, lines);
      });
}

template <int Lines>
void deinterleave(const CopyJob& job) {
  const Index line = job.across.target_stride;
  for_each_patch<Lines, kLanes<float>, false>(
      job, [&](const std::byte* from, std::byte* to) PYINTERP_LAMBDA {
        Floats lines[Lines];
        load_interleaved<Lines>(from, lines);
        PYINTERP_UNROLL
        for (int l = 0; l < Lines; ++l) store(to + l * line, lines[l]);
      });
}

// The same for runs that are shorter than a vector, and for squares of one piece.
template <int Across, int Along>
void transpose_short_runs(const CopyJob& job) {
  using V = Vector<float, 4>;
  const Index line = job.along.source_stride, row = job.across.target_stride;
  for_each_patch<Across, Along, Along != 4>(
      job, [&](const std::byte* from, std::byte* to) PYINTERP_LAMBDA {
        const auto in = [&](int i) PYINTERP_LAMBDA {
          return load<V>(from + i * (Across == 4 ? line : kPieceBytes));
        };
        const auto out = [&](int i, V value) PYINTERP_LAMBDA {
          store(to + i * (Along == 4 ? row : kPieceBytes), value);
        };
        const V a = in(0), b = in(1);
        const V low = __builtin_shufflevector(a, b, 0, 4, 1, 5),
                high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
        if constexpr (Across == 2) {
          out(0, __builtin_shufflevector(a, b, 0, 2, 4, 6));
          out(1, __builtin_shufflevector(a, b, 1, 3, 5, 7));
        } else if constexpr (Along == 2) {
          out(0, low), out(1, high);
        } else if constexpr (Along == 3) {
          const V c = in(2);
          out(0, __builtin_shufflevector(low, c, 0, 1, 4, 2));
          out(1, __builtin_shufflevector(__builtin_shufflevector(low, c, 3, 3, 5, 5), high, 0, 2, 4,
                                         5));
          out(2, __builtin_shufflevector(high, c, 6, 2, 3, 7));
        } else {
          const V c = in(2), d = in(3);
          const V next_low = __builtin_shufflevector(c, d, 0, 4, 1, 5),
                  next_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
          out(0, __builtin_shufflevector(low, next_low, 0, 1, 4, 5));
          out(1, __builtin_shufflevector(low, next_low, 2, 3, 6, 7));
          out(2, __builtin_shufflevector(high, next_high, 0, 1, 4, 5));
          out(3, __builtin_shufflevector(high, next_high, 2, 3, 6, 7));
        }
      });
}

template <class Real, bool FollowsSource>
void transpose(const CopyJob& job) {
  using V = Vector<Real>;
  constexpr int kLong = kLanes<Real>, kShort = kPieceLanes<Real>;
  const Index lines = job.along.size, line = job.along.source_stride;
  const Index rows = job.across.size, row = job.across.target_stride;
  if (lines >= kLong && rows >= kShort) {
    return for_each_patch<kShort, kLong, FollowsSource>(job, [&](const std::byte* from,
                                                                 std::byte* to) PYINTERP_LAMBDA {
      V items[kShort];
      load_transposed<Real>([&](int lane) PYINTERP_LAMBDA { return from + lane * line; }, items);
      PYINTERP_UNROLL
      for (int r = 0; r < kShort; ++r) store(to + r * row, items[r]);
    });
  }
  if (lines >= kShort && rows >= kLong) {
    return for_each_patch<kLong, kShort, FollowsSource>(
        job, [&](const std::byte* from, std::byte* to) PYINTERP_LAMBDA {
          V items[kShort];
          PYINTERP_UNROLL
          for (int l = 0; l < kShort; ++l) items[l] = load<V>(from + l * line);
          store_transposed<Real>([&](int lane) PYINTERP_LAMBDA { return to + lane * row; }, items);
        });
  }
  if constexpr (kSame<Real, float>) {
    if (rows >= kLong && row == lines * 4)
      return lines == 2 ? interleave<2>(job) : interleave<3>(job);
    if (lines >= kLong && line == rows * 4)
      return rows == 2 ? deinterleave<2>(job) : deinterleave<3>(job);
    if constexpr (kLong > kShort) {
      if (lines >= 4 && rows >= 4) return transpose_short_runs<4, 4>(job);
      if (lines >= 4 && rows == 2 && line == 8) return transpose_short_runs<2, 4>(job);
      if (rows >= 4 && row == lines * 4)
        return lines == 2 ? transpose_short_runs<4, 2>(job) : transpose_short_runs<4, 3>(job);
    }
  }
  const auto copy_item = [](const std::byte* from, std::byte* to)
                             PYINTERP_LAMBDA { store(to, load<Real>(from)); };
  rows > lines ? for_each_patch<1, 1, true>(job, copy_item)
               : for_each_patch<1, 1, false>(job, copy_item);
}

template <class Real>
inline constexpr CopyKernels kCopyKernels{copy_rows<Real>, transpose<Real, true>,
                                          transpose<Real, false>};

}  // namespace pyinterp::cpu::PYINTERP_ISA
