// The weight's gradient between planes, with positions in the lanes.
#pragma once

#include "cpu/convolution/prefetching.hpp"
#include "cpu/convolution/registers.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Calls use(source, target) for each slice.
template <class Use>
PYINTERP_INLINE void for_each_slice(const PlaneGradientJob& job, Use use) {
  const StridedLoop outer = job.slices[0], inner = job.slices[1];
  for (Index i = 0; i < outer.size; ++i) {
    for (Index j = 0; j < inner.size; ++j) {
      use(job.source + i * outer.source_stride + j * inner.source_stride,
          job.target + i * outer.target_stride + j * inner.target_stride);
    }
  }
}

template <class Real, int Rows, int Columns>
void correlate_slices(const PlaneGradientJob& job, const PlaneBlock* blocks, Index first,
                      Index columns) {
  using V = Vector<Real>;
  constexpr Index kVectorsPerPrefetch = 16;
  const PlaneBlock& block = *blocks;
  Sums<Real, Rows, Columns> sums;
  for_each_slice(job, [&](const std::byte* source, const std::byte* target) PYINTERP_LAMBDA {
    const std::byte *rows[Rows], *runs[Columns];
    PYINTERP_UNROLL
    for (int r = 0; r < Rows; ++r)
      rows[r] = opaque(target + blocks[r / kCorrelatedRows].planes[r % kCorrelatedRows]);
    PYINTERP_UNROLL
    for (int c = 0; c < Columns; ++c) runs[c] = opaque(source + block.places[first + c]);
    for (Index at = 0; at < job.vectors * kVectorBytes; at += kVectorBytes) {
      if (at % (kVectorsPerPrefetch * kVectorBytes) == 0) {
        prefetch_during(Rows * Columns * kVectorsPerPrefetch, *job.upcoming);
      }
      sums.add_products([&](int r) PYINTERP_LAMBDA { return load<V>(rows[r] + at); },
                        [&](int c) PYINTERP_LAMBDA { return load<V>(runs[c] + at); });
    }
  });
  std::byte* const gradient = job.gradient + block.weights + first * sizeof(Real);
  sums.for_each([&](V& sum, int r, int c) PYINTERP_LAMBDA {
    std::byte* const total = gradient + (r * columns + c) * sizeof(Real);
    store(total, load<Real>(total) + sum_of_lanes(sum));
  });
}

template <class Real, int Rows>
void correlate_rows(const PlaneGradientJob& job, const PlaneBlock* blocks) {
  constexpr int kColumns = Rows == 1 ? 8 : Rows == 2 ? 6 : 4;
  const Index columns = job.channels * blocks->taps;
  for (Index done = 0, share; done < columns; done += share) {
    share = even_share(columns - done, kColumns);
    with_constant<kColumns>(share, [&]<int Columns>() PYINTERP_LAMBDA {
      correlate_slices<Real, Rows, Columns>(job, blocks, done, columns);
    });
  }
}

template <class Real>
void correlate_planes(const PlaneGradientJob& job) {
  const PlaneBlock *block = job.blocks, *const end = block + job.block_count;
  // Only the last block can be short, and 32 registers hold two of the others.
  if constexpr (kSumRegisters >= 24) {
    for (; end - block > 1 && block[1].rows == kCorrelatedRows; block += 2)
      correlate_rows<Real, 2 * kCorrelatedRows>(job, block);
  }
  for (; block != end; ++block) {
    with_constant<kCorrelatedRows>(
        block->rows, [&]<int Rows>() PYINTERP_LAMBDA { correlate_rows<Real, Rows>(job, block); });
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
