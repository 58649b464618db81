// Walking a weight table, one target row at a time.
#pragma once

#include "cpu/separable/kernels.hpp"
#include "cpu/simd/row_writer.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

PYINTERP_INLINE const std::byte* source_of(const PassJob& job, Index b) {
  return job.source + (job.batch_sources ? job.batch_sources[b] : b) * job.source_batch_stride;
}

template <class Weight>
struct RowTaps {
  const std::byte* source;
  Index stride;
  const std::int32_t* sources;
  const Weight* weights;
  int count;

  PYINTERP_INLINE const std::byte* row(int tap) const { return source + sources[tap] * stride; }
  PYINTERP_INLINE RowTaps part(int first, int end) const {
    return {source, stride, sources + first, weights + first, end - first};
  }
};

// Calls blend(taps, target_row, t) for each target row t of the job.
template <class Weight, class Blend>
PYINTERP_INLINE void for_each_row(const PassJob& shared_job, const Weight* weights, Blend blend) {
  const PassJob job = shared_job;  // a copy, which no store can alias
  for (Index b = 0; b < job.batch; ++b) {
    const std::byte* const source = source_of(job, b);
    std::byte* target = job.target + b * job.target_batch_stride;
    for (int t = 0; t < job.table.targets; ++t, target += job.target_stride) {
      const int first = job.table.begin[t], end = job.table.begin[t + 1];
      blend(RowTaps<Weight>{source, job.source_stride, job.table.sources + first, weights + first,
                            end - first},
            target, t);
    }
  }
}

// Sums vectors from item `i` on. Every kernel adds its taps in this order, and so they all agree.
template <class From>
struct AnyFilter {
  using Value = typename From::Value;
  RowTaps<typename From::Real> taps;

  template <int Count>
  PYINTERP_INLINE void operator()(Index i, Value (&sums)[Count]) const {
    PYINTERP_UNROLL
    for (int k = 0; k < Count; ++k) sums[k] = Value{};
    add(i, sums);
  }

  template <int Count>
  PYINTERP_INLINE void add(Index i, Value (&sums)[Count]) const {
    for (int tap = 0; tap < taps.count; ++tap) {
      const std::byte* const row = taps.row(tap) + i * From::item;
      const Value weight = broadcast<Value>(taps.weights[tap]);
      PYINTERP_UNROLL
      for (int k = 0; k < Count; ++k) {
        sums[k] = multiply_add(weight, From::read(row + k * From::lanes * From::item), sums[k]);
      }
    }
  }
};

// For more than plan::kMaxRunningSum taps.
template <class From>
struct LongFilter {
  using Value = typename From::Value;
  RowTaps<typename From::Real> taps;

  template <int Count>
  [[gnu::noinline]] void operator()(Index i, Value (&sums)[Count]) const {
    constexpr int kGroup = 32;
    AnyFilter<From>{taps.part(0, kGroup)}(i, sums);
    for (int first = kGroup; first < taps.count; first += kGroup) {
      Value group[Count];
      AnyFilter<From>{taps.part(first, min(first + kGroup, taps.count))}(i, group);
      PYINTERP_UNROLL
      for (int k = 0; k < Count; ++k) sums[k] += group[k];
    }
  }
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
