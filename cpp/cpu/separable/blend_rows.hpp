// A pass along an outer axis: each target row is a weighted sum of source rows.
#pragma once

#include "cpu/kernels.hpp"
#include "cpu/simd/codec.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// The taps of one target row.
template <class Real>
struct RowTaps {
  const std::byte* source;
  Index stride;
  const std::int32_t* sources;
  const Real* weights;
  int count;

  PYINTERP_INLINE const std::byte* row(int tap) const { return source + sources[tap] * stride; }
};

// Calls blend(taps, target_row, t) for each target row t of the job.
template <class Real, class Blend>
PYINTERP_INLINE void for_each_row(const PassJob& shared_job, const Real* weights, Blend blend) {
  const PassJob job = shared_job;  // a copy, which no store can alias
  for (Index b = 0; b < job.batch; ++b) {
    const std::byte* const source = job.source + b * job.source_batch_stride;
    std::byte* target = job.target + b * job.target_batch_stride;
    for (int t = 0; t < job.table.targets; ++t, target += job.target_stride) {
      const int first = job.table.begin[t];
      blend(RowTaps<Real>{source, job.source_stride, job.table.sources + first, weights + first,
                          job.table.begin[t + 1] - first},
            target, t);
    }
  }
}

// Calls block(i) for blocks that cover `width >= Size` items. The last overlaps the one before.
template <int Size, class Body>
PYINTERP_INLINE void for_each_block(Index width, Body block) {
  for (Index i = 0;; i = min(i + Size, width - Size)) {
    block(i);
    if (i == width - Size) return;
  }
}

// Sums `Count` vectors from item `i` on. Every kernel adds its taps in this order, and so agrees.
template <class From, class To, int Count>
PYINTERP_INLINE void blend_vectors(const RowTaps<typename From::Real>& taps, std::byte* target,
                                   Index i) {
  using Value = typename From::Value;
  constexpr int kStep = From::lanes * From::item;
  Value sums[Count] = {};
  for (int tap = 0; tap < taps.count; ++tap) {
    const std::byte* const row = taps.row(tap) + i * From::item;
    const Value weight = broadcast<Value>(taps.weights[tap]);
    PYINTERP_UNROLL
    for (int k = 0; k < Count; ++k) {
      sums[k] = multiply_add(weight, From::read(row + k * kStep), sums[k]);
    }
  }
  write_vectors<To, Count>(target + i * To::item, sums);
}

// A whole row with its few weights and addresses held in registers.
template <class From, class To, int Taps, int Count>
PYINTERP_INLINE void blend_short_filter(const RowTaps<typename From::Real>& taps, std::byte* target,
                                        Index width) {
  using Value = typename From::Value;
  const std::byte* rows[Taps];
  Value weights[Taps];
  PYINTERP_UNROLL
  for (int tap = 0; tap < Taps; ++tap) {
    rows[tap] = taps.row(tap);
    weights[tap] = broadcast<Value>(taps.weights[tap]);
  }
  for_each_block<Count * From::lanes>(width, [&](Index i) {
    Value sums[Count] = {};
    PYINTERP_UNROLL
    for (int k = 0; k < Count; ++k) {
      PYINTERP_UNROLL
      for (int tap = 0; tap < Taps; ++tap) {
        const Value values = From::read(rows[tap] + (i + k * From::lanes) * From::item);
        sums[k] = multiply_add(weights[tap], values, sums[k]);
      }
    }
    write_vectors<To, Count>(target + i * To::item, sums);
  });
}

// Needs rows of at least `Count` vectors.
template <class From, class To, int Count>
void blend_rows_as(const PassJob& job) {
  using Real = typename From::Real;
  const Index width = job.width;
  const auto* const weights = static_cast<const Real*>(job.table.weights);
  for_each_row(job, weights, [&](const RowTaps<Real>& taps, std::byte* target, int) {
    if (taps.count == 2) return blend_short_filter<From, To, 2, Count>(taps, target, width);
    if (taps.count == 4) return blend_short_filter<From, To, 4, Count>(taps, target, width);
    for_each_block<Count * From::lanes>(
        width, [&](Index i) { blend_vectors<From, To, Count>(taps, target, i); });
  });
}

template <class Real>
void blend_plain_rows(const PassJob& job) {
  using Whole = Plain<Real>;
  using Piece = Plain<Real, kLanes<Real> / kPieces>;
  if (job.width >= 4 * Whole::lanes) return blend_rows_as<Whole, Whole, 4>(job);
  if (job.width >= Whole::lanes) return blend_rows_as<Whole, Whole, 1>(job);
  if (job.width >= Piece::lanes) return blend_rows_as<Piece, Piece, 1>(job);
  blend_rows_as<Plain<Real, 1>, Plain<Real, 1>, 1>(job);
}

// Calls `use` with the codec of a dtype that plan::blends_directly() accepts, other than float32.
template <class Use>
PYINTERP_INLINE void with_codec(DType dtype, Use use) {
  if (dtype == DType::uint8) return use(UInt8{});
  if (dtype == DType::uint16) return use(UInt16{});
  if (dtype == DType::int16) return use(Int16{});
  use(Float16{});
}

// One side may have a dtype that needs converting, if the rows have at least kVectorBytes items.
inline void blend_rows(const PassJob& job) {
  if (job.source_dtype == DType::float64) return blend_plain_rows<double>(job);
  if (job.source_dtype != DType::float32) {
    return with_codec(job.source_dtype,
                      [&]<class From>(From) { blend_rows_as<From, Plain<float>, 4>(job); });
  }
  if (job.target_dtype != DType::float32) {
    return with_codec(job.target_dtype,
                      [&]<class To>(To) { blend_rows_as<Plain<float>, To, 4>(job); });
  }
  blend_plain_rows<float>(job);
}

// From uint8 to float32, by 16-bit multiply-adds. The rows have at least kVectorBytes items.
inline void blend_bytes(const PassJob& job) {
  const Index width = job.width;
  const float* const scales = job.table.fixed_scales;
  const auto blend = [&](const RowTaps<std::int16_t>& taps, std::byte* target, int t) {
    const Floats scale = broadcast<Floats>(scales[t]);
    for_each_block<kVectorBytes>(width, [&](Index i) {
      ByteSums sums;
      int tap = 0;
      for (; tap + 1 < taps.count; tap += 2) {
        sums.add(load<Bytes>(taps.row(tap) + i), load<Bytes>(taps.row(tap + 1) + i),
                 taps.weights + tap);
      }
      if (tap < taps.count) sums.add(load<Bytes>(taps.row(tap) + i), Bytes{}, taps.weights + tap);
      PYINTERP_UNROLL
      for (int k = 0; k < 4; ++k) {
        store(target + i * sizeof(float) + k * kVectorBytes,
              __builtin_convertvector(sums.quarter(k), Floats) * scale);
      }
    });
  };
  for_each_row(job, job.table.fixed_weights, blend);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
