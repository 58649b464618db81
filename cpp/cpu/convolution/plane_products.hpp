// Convolutions of stride 1 between planes, with positions in the lanes. Source and target have the
// same row pitch, so a slice is one run of vectors and a tap is one offset.
#pragma once

#include "cpu/convolution/registers.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Calls use(source, target) for each slice.
template <class Use>
PYINTERP_INLINE void for_each_slice(const PlaneJob& job, Use use) {
  const PlaneLoop outer = job.slices[0], inner = job.slices[1];
  for (Index i = 0; i < outer.count; ++i) {
    for (Index j = 0; j < inner.count; ++j) {
      use(job.source + i * outer.source_stride + j * inner.source_stride,
          job.target + i * outer.target_stride + j * inner.target_stride);
    }
  }
}

// Takes `Vectors` at a time, and what is left with half as many.
template <class Real, int Rows, int Vectors>
PYINTERP_INLINE void multiply_slice(const PlaneJob& job, const PlaneBlock& block,
                                    const std::byte* source, std::byte* target, Index vectors) {
  using V = Vector<Real>;
  constexpr Index kRowBytes = Rows * sizeof(Real);
  const std::byte* const first_weights =
      job.weights + block.weights + job.first_channel * block.taps * kRowBytes;
  const std::int32_t *const first = block.places, *const last = first + job.channels * block.taps;
  const bool starts = job.first_channel == 0;
  for (; vectors >= Vectors; vectors -= Vectors) {
    prefetch_during(Rows * Vectors * (last - first), *job.upcoming);
    Sums<Real, Rows, Vectors> sums;
    if (starts && job.bias) {
      sums.for_each([&](V& sum, int r, int) PYINTERP_LAMBDA {
        sum = load_broadcast<Real>(job.bias + block.channels[r] * sizeof(Real));
      });
    }
    const std::byte* weights = first_weights;
    for (const std::int32_t* place = first; place != last; ++place, weights += kRowBytes) {
      const std::byte* const run = source + *place;
      sums.add_products(
          [&](int r) PYINTERP_LAMBDA { return load_broadcast<Real>(weights + r * sizeof(Real)); },
          [&](int v) PYINTERP_LAMBDA { return load<V>(run + v * kVectorBytes); });
    }
    std::byte* planes[Rows];
    PYINTERP_UNROLL
    for (int r = 0; r < Rows; ++r) planes[r] = target + block.planes[r];
    if (starts) {
      sums.for_each([&](V& sum, int r, int v)
                        PYINTERP_LAMBDA { store(planes[r] + v * kVectorBytes, sum); });
    } else {
      sums.add_to([&](int r) PYINTERP_LAMBDA { return planes[r]; });
    }
    source += Vectors * kVectorBytes;
    target += Vectors * kVectorBytes;
  }
  if constexpr (Vectors > 1) {
    if (vectors > 0) multiply_slice<Real, Rows, Vectors / 2>(job, block, source, target, vectors);
  }
}

template <class Real>
void multiply_planes(const PlaneJob& job) {
  for (const PlaneBlock* block = job.blocks; block != job.blocks + job.block_count; ++block) {
    with_constant<kBlockRows>(block->rows, [&]<int Rows>() {
      constexpr int kVectors = Rows == 1 ? 8 : kSumRegisters / Rows;
      for_each_slice(job, [&](const std::byte* source, std::byte* target) PYINTERP_LAMBDA {
        multiply_slice<Real, Rows, kVectors>(job, *block, source, target, job.vectors);
      });
    });
  }
}

template <class Real, int Rows, int Columns>
void correlate_slices(const PlaneJob& job, const PlaneBlock& block, Index first, Index columns) {
  using V = Vector<Real>;
  constexpr Index kVectorsPerPrefetch = 16;
  Sums<Real, Rows, Columns> sums;
  for_each_slice(job, [&](const std::byte* source, const std::byte* target) PYINTERP_LAMBDA {
    const std::byte *rows[Rows], *runs[Columns];
    PYINTERP_UNROLL
    for (int r = 0; r < Rows; ++r) rows[r] = opaque(target + block.planes[r]);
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
  std::byte* const gradient = job.weights + block.weights + first * sizeof(Real);
  sums.for_each([&](V& sum, int r, int c) PYINTERP_LAMBDA {
    std::byte* const total = gradient + (r * columns + c) * sizeof(Real);
    store(total, load<Real>(total) + sum_of_lanes(sum));
  });
}

template <class Real>
void correlate_planes(const PlaneJob& job) {
  for (const PlaneBlock* block = job.blocks; block != job.blocks + job.block_count; ++block) {
    with_constant<kCorrelatedRows>(block->rows, [&]<int Rows>() {
      constexpr int kColumns = Rows == 1 ? 8 : 12 / Rows;
      const Index columns = job.channels * block->taps;
      for (Index done = 0, share; done < columns; done += share) {
        share = even_share(columns - done, kColumns);
        with_constant<kColumns>(share, [&]<int Columns>() PYINTERP_LAMBDA {
          correlate_slices<Real, Rows, Columns>(job, *block, done, columns);
        });
      }
    });
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
