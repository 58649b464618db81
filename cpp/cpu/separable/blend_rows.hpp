// A pass along an outer axis: each target row is a weighted sum of source rows.
#pragma once

#include "cpu/separable/kernels.hpp"
#include "cpu/separable/prefetcher.hpp"
#include "cpu/separable/row_taps.hpp"
#include "cpu/simd/row_writer.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// A filter short enough to keep its weights and addresses in registers for the whole row.
template <class From, int Taps>
struct ShortFilter {
  using Value = typename From::Value;
  const std::byte* rows[Taps];
  Value weights[Taps];

  PYINTERP_INLINE explicit ShortFilter(const RowTaps<typename From::Real>& taps) {
    PYINTERP_UNROLL
    for (int tap = 0; tap < Taps; ++tap) {
      rows[tap] = taps.row(tap);
      weights[tap] = broadcast<Value>(taps.weights[tap]);
    }
  }

  template <int Count>
  PYINTERP_INLINE void operator()(Index i, Value (&sums)[Count]) const {
    PYINTERP_UNROLL
    for (int k = 0; k < Count; ++k) {
      const Index offset = (i + k * From::lanes) * From::item;
      sums[k] = weights[0] * From::read(rows[0] + offset);
      PYINTERP_UNROLL
      for (int tap = 1; tap < Taps; ++tap) {
        sums[k] = multiply_add(weights[tap], From::read(rows[tap] + offset), sums[k]);
      }
    }
  }
};

template <class From, class To, bool Streams>
void blend_rows_as(const PassJob& job) {
  using Real = typename From::Real;
  const Index width = job.width;
  const auto* const weights = static_cast<const Real*>(job.table.weights);
  Prefetcher prefetcher(*job.lookahead);
  for_each_row(job, weights,
               [&](const RowTaps<Real>& taps, std::byte* target, int) PYINTERP_LAMBDA {
                 const auto write = [&](const auto& filter) PYINTERP_LAMBDA {
                   const auto fetching = [&]<int Count>(Index i, typename From::Value(&sums)[Count])
                                             PYINTERP_LAMBDA {
                                               if (Count > 1) prefetcher.step();
                                               filter(i, sums);
                                             };
                   if constexpr (Streams) {
                     stream_row<To>(target, width, fetching);
                   } else {
                     write_row<To>(target, 0, width, fetching);
                   }
                 };
                 if (taps.count == 2) return write(ShortFilter<From, 2>(taps));
                 if (taps.count == 3) return write(ShortFilter<From, 3>(taps));
                 if (taps.count == 4) return write(ShortFilter<From, 4>(taps));
                 if (taps.count > plan::kMaxRunningSum) return write(LongFilter<From>{taps});
                 write(AnyFilter<From>{taps});
               });
}

// How many of a's last taps are also b's first.
template <class Real>
PYINTERP_INLINE int shared_taps(const RowTaps<Real>& a, const RowTaps<Real>& b) {
  int first = 0;
  while (b.count > 0 && first < a.count && a.sources[first] != b.sources[0]) ++first;
  const int shared = a.count - first;
  if (shared > b.count) return 0;
  for (int tap = 0; tap < shared; ++tap) {
    if (a.sources[first + tap] != b.sources[tap]) return 0;
  }
  return shared;
}

// The taps of two neighbouring targets, in one list: a's own, those of both, and then b's own.
template <class From>
struct RowPair {
  using Real = typename From::Real;
  using Value = typename From::Value;
  static constexpr int kBlock = 4 * From::lanes;
  RowTaps<Real> a, b;
  int shared = shared_taps(a, b), own = a.count - shared, count = own + b.count;

  // Adds the taps from `first` to `end` to the blocks from item `i` to item `last` of both rows.
  [[gnu::noinline]] void add(int first, int end, Index i, Index last, std::byte* a_row,
                             std::byte* b_row, Lookahead& lookahead) const {
    const auto within = [&](int tap) PYINTERP_LAMBDA { return min(max(tap, first), end); };
    const AnyFilter<From> a_only{a.part(first, within(own))};
    const AnyFilter<From> b_only{b.part(within(a.count) - own, end - own)};
    const RowTaps<Real> both = a.part(within(own), within(a.count));
    const Real* const b_weights = b.weights + (within(own) - own);
    Prefetcher prefetcher(lookahead);
    for (; i < last; i += kBlock) {
      Value a_sums[4] = {}, b_sums[4] = {};
      PYINTERP_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (first == 0) break;
        a_sums[k] = load<Value>(a_row + (i + k * From::lanes) * sizeof(Real));
        b_sums[k] = load<Value>(b_row + (i + k * From::lanes) * sizeof(Real));
      }
      if (first == 0) prefetcher.step(), prefetcher.step();
      a_only.add(i, a_sums);
      for (int tap = 0; tap < both.count; ++tap) {
        const std::byte* const row = both.row(tap) + i * From::item;
        const Value a_weight = broadcast<Value>(both.weights[tap]);
        const Value b_weight = broadcast<Value>(b_weights[tap]);
        PYINTERP_UNROLL
        for (int k = 0; k < 4; ++k) {
          const Value values = From::read(row + k * From::lanes * From::item);
          a_sums[k] = multiply_add(a_weight, values, a_sums[k]);
          b_sums[k] = multiply_add(b_weight, values, b_sums[k]);
        }
      }
      b_only.add(i, b_sums);
      write_vectors<Plain<Real>, 4>(a_row + i * sizeof(Real), a_sums);
      write_vectors<Plain<Real>, 4>(b_row + i * sizeof(Real), b_sums);
    }
  }
};

// DoubleDouble filters are bound by loads from L2, so two targets at a time share the rows they
// both read. The rows are four vectors or more.
template <class From>
void blend_row_pairs(const PassJob& job) {
  using Real = typename From::Real;
  // The hardware prefetcher and the TLB can follow this many rows at once.
  constexpr int kRows = 24, kBlock = RowPair<From>::kBlock;
  const Index width = job.width, whole = width - width % kBlock;
  const int last = job.table.targets - 1;
  RowTaps<Real> a{};
  const auto blend = [&](const RowTaps<Real>& b, std::byte* target, int t) PYINTERP_LAMBDA {
    if (t % 2 == 0) {
      a = b;
      if (t == last) write_row<Plain<Real>>(target, 0, width, AnyFilter<From>{a});
      return;
    }
    const RowPair<From> pair{a, b};
    std::byte* const before = target - job.target_stride;
    int first = 0;
    do pair.add(first, min(first + kRows, pair.count), 0, whole, before, target, *job.lookahead);
    while ((first += kRows) < pair.count);
    if (whole < width)
      pair.add(0, pair.count, width - kBlock, width, before, target, *job.lookahead);
  };
  for_each_row(job, static_cast<const Real*>(job.table.weights), blend);
}

// From any codec to the compute type, on rows of one vector or more.
template <class From>
void blend_whole_vectors(const PassJob& job) {
  const bool overlaps = job.table.most_taps > 5 && job.table.most_taps <= plan::kMaxRunningSum;
  if (overlaps && job.width >= 4 * From::lanes) return blend_row_pairs<From>(job);
  blend_rows_as<From, Plain<typename From::Real>, false>(job);
}

template <class Real>
void blend_plain_rows(const PassJob& job) {
  using Whole = Plain<Real>;
  using Short = Plain<Real, kLanes<Real> / kPieces>;
  if (job.streams) return blend_rows_as<Whole, Whole, true>(job);
  if (job.width >= Whole::lanes) return blend_whole_vectors<Whole>(job);
  if (job.width >= Short::lanes) return blend_rows_as<Short, Short, false>(job);
  blend_rows_as<Plain<Real, 1>, Plain<Real, 1>, false>(job);
}

// One side may have a dtype that needs converting, if the rows have 2 * kVectorBytes items or more.
inline void blend_rows(const PassJob& job) {
  if (job.source_dtype == DType::float64) {
    if (job.target_dtype == DType::float64) return blend_plain_rows<double>(job);
    return blend_rows_as<Plain<double>, ThroughDoubles, false>(job);
  }
  if (job.target_dtype == DType::float64) return blend_whole_vectors<ThroughDoubles>(job);
  if (job.times_alpha) {
    return job.source_dtype == DType::uint8 ? blend_whole_vectors<TimesAlpha<UInt8>>(job)
                                            : blend_whole_vectors<TimesAlpha<UInt16>>(job);
  }
  if (job.source_dtype != DType::float32) {
    return with_codec(job.source_dtype, [&]<class From>(From) { blend_whole_vectors<From>(job); });
  }
  if (job.target_dtype != DType::float32) {
    return with_codec(job.target_dtype,
                      [&]<class To>(To) { blend_rows_as<Plain<float>, To, false>(job); });
  }
  blend_plain_rows<float>(job);
}

// From uint8 to float32, by 16-bit multiply-adds. The rows have 2 * kVectorBytes items or more.
inline void blend_bytes(const PassJob& job) {
  const Index width = job.width;
  const float* const scales = job.table.fixed_scales;
  Prefetcher prefetcher(*job.lookahead);
  const auto blend = [&](const RowTaps<std::int16_t>& taps, std::byte* target,
                         int t) PYINTERP_LAMBDA {
    const Floats scale = broadcast<Floats>(scales[t]);
    for_each_block<2 * kVectorBytes>(width, [&](Index i) PYINTERP_LAMBDA {
      ByteSums sums[2];
      int tap = 0;
      for (; tap + 1 < taps.count; tap += 2) {
        const std::byte *const a = taps.row(tap) + i, *const b = taps.row(tap + 1) + i;
        sums[0].add(load<Bytes>(a), load<Bytes>(b), taps.weights + tap);
        sums[1].add(load<Bytes>(a + kVectorBytes), load<Bytes>(b + kVectorBytes),
                    taps.weights + tap);
      }
      if (tap < taps.count) {
        sums[0].add(load<Bytes>(taps.row(tap) + i), Bytes{}, taps.weights + tap);
        sums[1].add(load<Bytes>(taps.row(tap) + i + kVectorBytes), Bytes{}, taps.weights + tap);
      }
      PYINTERP_UNROLL
      for (int k = 0; k < 8; ++k) {
        if (k % 4 == 0) prefetcher.step();
        store(target + i * sizeof(float) + k * kVectorBytes,
              __builtin_convertvector(sums[k / 4].quarter(k % 4), Floats) * scale);
      }
    });
  };
  for_each_row(job, job.table.fixed_weights, blend);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
