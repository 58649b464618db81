// Convolution as a matrix product for each phase, of positions by channels. The inputs are gathered
// as the product goes, so there is no column buffer and no inserted zero.
#pragma once

#include "device/convolution/terms.hpp"

namespace pyinterp::device {

template <class Real, class Item, int Width>
struct ConvolveTiles {
  using Product = TileProduct<Real, Width>;
  using Items = ConvolvedItems<Real, Item, int>;
  using Position = OutputPosition<int>;
  static constexpr int kThreads = kConvolutionThreads;
  static constexpr int kResidentGroups = resident_groups_for<Item>(Width == kWideTile ? 3 : 5);
  static_assert(kThreads == kTileLength, "each thread fetches the inputs of one position");

  struct Shared {
    typename Product::Operands buffers[2];
    int outputs[kTileLength];
    bool exists[kTileLength], is_padded[kTileLength];
  };
  struct Tile {
    int first_column, group, first_channel, phases[kMaxConvolvedAxes], first_position;
  };

  ConvolveJob job;

  // A thread's sums are for runs of places. With positions dealt to places in this way,
  // neighbouring threads write neighbouring positions.
  PYINTERP_DEVICE static int place_of(int position) {
    constexpr int kSpan = Product::kLongThreads * kRun;
    return position / kSpan * kSpan + position % Product::kLongThreads * kRun +
           position % kSpan / Product::kLongThreads;
  }
  PYINTERP_DEVICE static int position_at(int place) {
    constexpr int kSpan = Product::kLongThreads * kRun;
    return place / kSpan * kSpan + place % kRun * Product::kLongThreads + place % kSpan / kRun;
  }

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    // The tiles that read the same inputs, and write between each other, run together and meet in
    // L2.
    auto number = static_cast<int>(thread.group);
    Tile tile;
    tile.group = tile.first_column = take_digit(number, job.column_parts) * Width;
    tile.first_channel = take_digit(tile.group, job.group_columns);
    PYINTERP_UNROLL
    for (int a = kMaxConvolvedAxes - 1; a >= 0; --a)
      tile.phases[a] = take_digit(number, job.axes[a].period);
    tile.first_position = number * kTileLength;

    Product product(thread);
    multiply(thread, tile, shared, product);
    write(tile, shared, product);
    product.for_each_suspect([&](int place, int column) {
      if (shared.exists[place] && shared.is_padded[place]) redo(tile, position_at(place), column);
    });
  }

  // Returns whether the position exists. If not, `at` is a valid one.
  PYINTERP_DEVICE bool locate(const Tile& tile, int position, Position& at) const {
    int number = tile.first_position + position;
    bool exists = true;
    PYINTERP_UNROLL
    for (int a = kMaxConvolvedAxes - 1; a >= 0; --a) {
      const PhasedAxis& axis = job.axes[a];
      const int step = take_digit(number, axis.steps);
      exists &= is_within(step * static_cast<int>(axis.period.divisor) + tile.phases[a],
                          axis.output_size.divisor);
      at.set_axis(job, a, exists ? step : 0, tile.phases[a]);
    }
    exists &= is_within(number, job.batch);
    at.set_batch(job, exists ? number : 0);
    return exists;
  }

  PYINTERP_DEVICE void multiply(const Thread& thread, const Tile& tile, Shared& shared,
                                Product& product) const {
    const Items items{job};
    Position at;
    const int place = place_of(thread.index);
    const bool exists = shared.exists[place] = locate(tile, thread.index, at);
    shared.outputs[place] = at.output;
    shared.is_padded[place] = false;

    const int channels = static_cast<int>(job.input_channels),
              columns = static_cast<int>(job.columns);
    const int channel_stride = static_cast<int>(job.input.channel_stride);
    const int weight_row = thread.index / (Width / kRun),
              weight_place = thread.index % (Width / kRun) * kRun;
    int taps[kMaxConvolvedAxes] = {}, channel = 0, input = 0, weights = 0;
    bool has_input = false;
    Real inputs[kTileDepth];
    Run<Real> weight_run;

    const auto start_tap = [&] {
      input = at.input + tile.group * static_cast<int>(job.input.group_stride);
      weights = at.first_weights + tile.first_column + weight_row * columns + weight_place;
      has_input = exists;
      PYINTERP_UNROLL
      for (int a = 0; a < kMaxConvolvedAxes; ++a)
        has_input &= at.take_tap(job, a, taps[a], input, weights);
      if (!has_input) shared.is_padded[place] = true;
      if (++taps[2] < at.taps[2]) return;
      taps[2] = 0;
      if (++taps[1] < at.taps[1]) return;
      taps[1] = 0;
      ++taps[0];
    };
    const auto fetch = [&] {
      if (channel == 0) start_tap();
      const int count = has_input ? channels - channel : 0;
      PYINTERP_UNROLL
      for (int k = 0; k < kTileDepth; ++k) inputs[k] = 0;
      if (items.reads_runs()) {
        PYINTERP_UNROLL
        for (int k = 0; k < kTileDepth; k += kRun) {
          if (k < count) items.read_run(input + channel + k, inputs + k);
        }
      } else {
        PYINTERP_UNROLL
        for (int k = 0; k < kTileDepth; ++k) {
          if (k < count) inputs[k] = items.read(input + (channel + k) * channel_stride);
        }
      }
      if (weight_row < kTileDepth)
        weight_run = load_run(items.weights() + weights + channel * columns);
      channel = channel + kTileDepth < channels ? channel + kTileDepth : 0;
    };
    const auto stash = [&](typename Product::Operands& operands) {
      PYINTERP_UNROLL
      for (int k = 0; k < kTileDepth; ++k) operands.along[k][place] = inputs[k];
      if (weight_row < kTileDepth)
        store_run(&operands.across[weight_row][weight_place], weight_run);
    };
    const int steps_in_tap = (channels + kTileDepth - 1) / kTileDepth;
    product.accumulate(shared.buffers, at.taps[0] * at.taps[1] * at.taps[2] * steps_in_tap, fetch,
                       stash);
  }

  PYINTERP_DEVICE void write(const Tile& tile, const Shared& shared, const Product& product) const {
    const Items items{job};
    PYINTERP_UNROLL
    for (int j = 0; j < Product::kShortSums; j += kRun) {
      const int channel = tile.first_channel + product.short_place(j);
      const int count = static_cast<int>(job.output_channels) - channel;
      if (count <= 0) continue;
      Real biases[kRun];
      PYINTERP_UNROLL
      for (int k = 0; k < kRun; ++k) biases[k] = items.bias(tile.group, channel + k);
      PYINTERP_UNROLL
      for (int i = 0; i < Product::kLongSums; ++i) {
        if (!shared.exists[product.long_place(i)]) continue;
        const int output =
            shared.outputs[product.long_place(i)] + items.output_offset(tile.group, channel);
        Real values[kRun];
        PYINTERP_UNROLL
        for (int k = 0; k < kRun; ++k) values[k] = product.sums[i][j + k] + biases[k];
        if (items.writes_runs()) {
          items.write_run(output, values);
          continue;
        }
        PYINTERP_UNROLL
        for (int k = 0; k < kRun; ++k) {
          if (k < count) items.write(output + items.output_offset(0, k), values[k]);
        }
      }
    }
  }

  // From the terms that exist alone.
  PYINTERP_DEVICE void redo(const Tile& tile, int position, int column) const {
    const Items items{job};
    const int channel = tile.first_channel + column;
    if (!items.has_channel(tile.group, channel)) return;
    Position at;
    locate(tile, position, at);
    Real sum = 0;
    const int first_input = tile.group * static_cast<int>(job.input.group_stride);
    at.for_each_tap(job, first_input, tile.first_column + column, [&](int input, int weights) {
      PYINTERP_KEEP_LOOP
      for (int c = 0; c < job.input_channels && sum == sum; ++c) {
        sum = math::fma(items.read(input + c * static_cast<int>(job.input.channel_stride)),
                        items.weights()[weights + c * static_cast<int>(job.columns)], sum);
      }
    });
    items.write(at.output + items.output_offset(tile.group, channel),
                sum + items.bias(tile.group, channel));
  }
};

}  // namespace pyinterp::device
