// The weight's gradient, summed over one slice of the positions.
#pragma once

#include "device/convolution/weight_terms.hpp"
#include "device/lanes.hpp"

namespace pyinterp::device {

// As a matrix product of columns by coarse channels.
template <class Real, class Item, int Width>
struct WeightTiles {
  using Product = TileProduct<Real, Width>;
  using Terms = WeightTerms<Real, Item, int>;
  static constexpr int kThreads = kConvolutionThreads;
  static constexpr int kResidentGroups = resident_groups_for<Item>(Width == kWideTile ? 3 : 5);
  // The threads that fetch for one position.
  static constexpr int kFetchers = kThreads / kTileDepth;

  struct Shared {
    typename Product::Operands buffers[2];
    FinePart<int> columns[kTileLength];
  };

  WeightGradientJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Terms terms(job, thread);
    const int channels = static_cast<int>(job.coarse_channels.divisor);
    const int tiles_in_group = (channels + Width - 1) / Width;
    const int group = terms.channel_part / tiles_in_group;
    const int first_channel = terms.channel_part % tiles_in_group * Width;
    const int first_column = terms.column_part * kTileLength;
    shared.columns[thread.index] = terms.column(first_column + thread.index);
    thread.barrier();

    // Neighbouring threads fetch neighbouring channels or positions, whichever are so in memory.
    const int depth = job.channels_innermost ? thread.index / kFetchers : thread.index % kTileDepth;
    const int first_place =
        job.channels_innermost ? thread.index % kFetchers : thread.index / kTileDepth;
    int next = terms.begin + depth;
    Real fine[kTileLength / kFetchers], coarse[Width / kFetchers];
    const auto fetch = [&] {
      const bool is_in_slice = next < terms.end;
      const auto at = terms.position(group, is_in_slice ? next : 0);
      next += kTileDepth;
      PYINTERP_UNROLL
      for (int n = 0; n < kTileLength / kFetchers; ++n) {
        const FinePart<int> column = shared.columns[first_place + n * kFetchers];
        fine[n] = is_in_slice && terms.exists(at, column) ? terms.fine(at, column) : 0;
      }
      PYINTERP_UNROLL
      for (int n = 0; n < Width / kFetchers; ++n) {
        const int channel = first_channel + first_place + n * kFetchers;
        coarse[n] = is_in_slice && channel < channels ? terms.coarse(at, channel) : 0;
      }
    };
    const auto stash = [&](typename Product::Operands& operands) {
      PYINTERP_UNROLL
      for (int n = 0; n < kTileLength / kFetchers; ++n)
        operands.along[depth][first_place + n * kFetchers] = fine[n];
      PYINTERP_UNROLL
      for (int n = 0; n < Width / kFetchers; ++n)
        operands.across[depth][first_place + n * kFetchers] = coarse[n];
    };
    Product product(thread);
    product.accumulate(shared.buffers, (terms.end - terms.begin + kTileDepth - 1) / kTileDepth,
                       fetch, stash);

    const int columns = static_cast<int>(job.columns);
    const int channels_left = channels - first_channel, columns_left = columns - first_column;
    Real* const sums = terms.sums_of(group, first_channel) + first_column;
    PYINTERP_UNROLL
    for (int j = 0; j < Product::kShortSums; ++j) {
      PYINTERP_UNROLL
      for (int i = 0; i < Product::kLongSums; ++i) {
        const int channel = product.short_place(j), column = product.long_place(i);
        if (channel < channels_left && column < columns_left)
          sums[channel * columns + column] = product.sums[i][j];
      }
    }
    product.for_each_suspect([&](int column, int channel) {
      if (channel >= channels_left || column >= columns_left) return;
      sums[channel * columns + column] =
          sum_existing_terms(terms, group, first_channel + channel, shared.columns[column]);
    });
  }

  PYINTERP_DEVICE static Real sum_existing_terms(const Terms& terms, int group, int channel,
                                                 const FinePart<int>& column) {
    Real sum = 0;
    PYINTERP_KEEP_LOOP
    for (int number = terms.begin; number < terms.end && sum == sum; ++number) {
      const auto at = terms.position(group, number);
      if (terms.exists(at, column))
        sum = math::fma(terms.coarse(at, channel), terms.fine(at, column), sum);
    }
    return sum;
  }
};

// For depthwise and few-channel layers. Lanes share the positions of one coarse channel, and each
// keeps a block of columns in registers.
template <class Real, class Item, class Index>
struct WeightLanes {
  using Terms = WeightTerms<Real, Item, Index>;
  static constexpr int kThreads = kConvolutionThreads, kColumns = WeightGradientJob::kThreadColumns;
  static constexpr int kResidentGroups = resident_groups_for<Item>(3);

  struct Shared {
    FinePart<Index> columns[kColumns];
    Real sums[kColumns][kThreads];
  };

  WeightGradientJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Terms terms(job, thread);
    const Index first_column = terms.column_part * kColumns;
    if (thread.index < kColumns)
      shared.columns[thread.index] = terms.column(first_column + thread.index);
    thread.barrier();

    const Lane lane(thread, job.lanes, kThreads);
    Index group = terms.channel_part * (kThreads >> job.lanes.log2_lanes) + lane.item;
    const Index channel = take_digit(group, job.coarse_channels);
    const bool has_channel = group < static_cast<Index>(job.groups);
    Real sums[kColumns] = {};
    PYINTERP_KEEP_LOOP
    for (Index number = terms.begin + lane.index; has_channel && number < terms.end;
         number += lane.count) {
      const auto at = terms.position(group, number);
      const Real coarse = terms.coarse(at, channel);
      // All the loads come before their first use, to be in flight at once.
      bool exists[kColumns];
      Real fine[kColumns];
      PYINTERP_UNROLL
      for (int n = 0; n < kColumns; ++n) {
        exists[n] = terms.exists(at, shared.columns[n]);
        fine[n] = exists[n] ? terms.fine(at, shared.columns[n]) : 0;
      }
      PYINTERP_UNROLL
      for (int n = 0; n < kColumns; ++n)
        sums[n] = math::fma(exists[n] ? coarse : 0, fine[n], sums[n]);
    }

    PYINTERP_UNROLL
    for (int n = 0; n < kColumns; ++n) shared.sums[n][thread.index] = sums[n];
    const int count =
        static_cast<int>(lesser<Index>(kColumns, static_cast<Index>(job.columns) - first_column));
    sum_lanes(thread, lane, shared.sums, count);
    if (!has_channel || lane.index > 0) return;
    for (int n = 0; n < count; ++n)
      terms.sums_of(group, channel)[first_column + n] = shared.sums[n][thread.index];
  }
};

}  // namespace pyinterp::device
