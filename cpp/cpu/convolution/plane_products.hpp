// Convolutions of stride 1 between planes, with positions in the lanes. A tap is one offset.
#pragma once

#include "cpu/convolution/doubling_products.hpp"
#include "cpu/convolution/plane_stores.hpp"
#include "cpu/convolution/prefetching.hpp"
#include "cpu/convolution/registers.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, int Rows, int Vectors>
PYINTERP_INLINE Sums<Real, Rows, Vectors> sum_taps(const PlaneJob& job, const PlaneBlock& block,
                                                   const std::byte* const* sources) {
  using V = Vector<Real>;
  constexpr Index kRowBytes = Rows * sizeof(Real);
  Sums<Real, Rows, Vectors> sums;
  PYINTERP_UNROLL
  for (int r = 0; r < Rows; ++r) {
    const V bias =
        job.bias ? load_broadcast<Real>(job.bias + block.channels[r] * sizeof(Real)) : V{};
    PYINTERP_UNROLL
    for (int v = 0; v < Vectors; ++v) sums.sums[r][v] = bias;
  }
  const std::byte* weights =
      job.weights + block.weights + job.first_channel * block.taps * kRowBytes;
  const std::int32_t* const last = block.places + job.channels * block.taps;
#pragma GCC unroll 2
  for (const std::int32_t* place = block.places; place != last; ++place, weights += kRowBytes) {
    const Index at = *place;
    sums.add_products(
        [&](int r) PYINTERP_LAMBDA { return load_broadcast<Real>(weights + r * sizeof(Real)); },
        [&](int v) PYINTERP_LAMBDA { return load<V>(sources[v] + at); });
  }
  return sums;
}

// The job's blocks take turns, so that the rows of a plane are written in their order.
template <class Real, int Rows>
[[gnu::noinline]] void multiply_rows(const PlaneJob& job) {
  using V = Vector<Real>;
  constexpr int kVectors = kSumRegisters / Rows < kMostSpots ? kSumRegisters / Rows : kMostSpots;
  const int weaves = job.weaves;
  std::byte* const target = job.target;
  const bool adds = job.first_channel > 0;
  const auto write_any = weaves == 1   ? write_spots<Real, 1>
                         : weaves == 2 ? write_spots<Real, 2>
                         : weaves == 4 ? write_spots<Real, 4>
                                       : write_spots<Real, 8>;
  const PlaneBlock* const last_block = job.blocks + job.block_count;
  Index multiplies = 0;
  bool are_plain = weaves <= 2;
  for (const PlaneBlock* block = job.blocks; block != last_block; ++block) {
    multiplies += Rows * kVectors * job.channels * block->taps;
    are_plain &= block->channels[Rows - 1] < job.target_channels;
  }
  const PlaneSpot* const last_spot = job.spots + job.spot_count;
  for (const PlaneSpot* spots = job.spots; spots < last_spot; spots += kVectors) {
    prefetch_during(multiplies, *job.upcoming);
    const std::byte* sources[kVectors];
    PYINTERP_UNROLL
    for (int v = 0; v < kVectors; ++v) sources[v] = opaque(job.source + spots[v].source);
    for (const PlaneBlock* block = job.blocks; block != last_block; block += weaves) {
      V held[kVectors][Rows][kMostWoven];
      unsigned unwritten = 0;  // a bit for each spot
#pragma GCC unroll 1
      for (int p = 0; p < weaves; ++p) {
        // Were it const, GCC would keep it in memory.
        auto sums = sum_taps<Real, Rows, kVectors>(job, block[p], sources);
        const bool writes = are_plain && p + 1 == weaves;
        PYINTERP_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const auto for_each_row = [&](auto use) PYINTERP_LAMBDA {
            PYINTERP_UNROLL
            for (int r = 0; r < Rows; ++r) use(sums.sums[r][v], r);
          };
          if (!writes || !spots[v].is_whole) {
            for_each_row([&](V sum, int r) PYINTERP_LAMBDA { held[v][r][p] = sum; });
            if (p + 1 == weaves) unwritten |= 1 << v;
            continue;
          }
          std::byte* const spot = target + spots[v].target;
          if (p == 0) {
            for_each_row([&](V sum, int r) PYINTERP_LAMBDA {
              std::byte* const to = spot + block->planes[r];
              if (v % 2 == 0) prefetch_ahead_of(to, 2 * kVectorBytes);
              store(to, adds ? sum + load<V>(to) : sum);
            });
          } else {
            for_each_row([&](V odd, int r) PYINTERP_LAMBDA {
              V phases[2] = {held[v][r][0], odd};
              store_woven<2>(spot + block->planes[r], phases);
            });
          }
        }
      }
      if (unwritten != 0) write_any(job, *block, spots, unwritten, held[0][0]);
    }
  }
}

// Takes together the blocks that make other phases of the same channels.
template <class Real>
void multiply_planes(const PlaneJob& job) {
  if (double_rows<Real>(job)) return;
  const PlaneBlock* const end = job.blocks + job.block_count;
  for (PlaneJob part = job; part.blocks != end && part.blocks->channels[0] < job.target_channels;
       part.blocks += part.block_count) {
    const PlaneBlock* const first = part.blocks;
    const PlaneBlock* last = first + 1;
    while (last != end && last->rows == first->rows && last->channels[0] == first->channels[0])
      ++last;
    part.block_count = last - first;
    with_constant<kBlockRows>(first->rows,
                              [&]<int Rows>() PYINTERP_LAMBDA { multiply_rows<Real, Rows>(part); });
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
