// Convolution for depthwise and few-channel layers, which would leave most of a tile empty. A
// thread makes a run of channels at one position, and threads go in the order of the output's
// memory.
#pragma once

#include "device/convolution/terms.hpp"

namespace pyinterp::device {

template <class Real, class Item, class Index, bool SharesInput>
struct ConvolveRuns {
  using Items = ConvolvedItems<Real, Item, Index>;
  static constexpr int kThreads = kConvolutionThreads;
  static constexpr int kResidentGroups = resident_groups_for<Item>(8);

  ConvolveJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread) const {
    Index number = item_number<Index>(thread, *this);
    if (number >= static_cast<Index>(job.tasks)) return;
    Index run = job.channels_innermost ? take_digit(number, job.column_parts) : 0;
    OutputPosition<Index> at;
    PYINTERP_UNROLL
    for (int a = kMaxConvolvedAxes - 1; a >= 0; --a) {
      Index step = take_digit(number, job.axes[a].output_size);
      const Index phase = take_digit(step, job.axes[a].period);
      at.set_axis(job, a, step, phase);
    }
    if (!job.channels_innermost) run = take_digit(number, job.column_parts);
    at.set_batch(job, number);

    Index groups[kRun], channels[kRun], inputs[kRun];
    PYINTERP_UNROLL
    for (int k = 0; k < kRun; ++k) {
      groups[k] = run * kRun + (SharesInput ? 0 : k);
      channels[k] = take_digit(groups[k], job.group_columns) + (SharesInput ? k : 0);
      // The last run may reach past the last group.
      inputs[k] = lesser(groups[k], static_cast<Index>(job.groups) - 1) *
                  static_cast<Index>(job.input.group_stride);
    }

    const Items items{job};
    Real sums[kRun] = {};
    at.for_each_tap(job, 0, run * kRun, [&](Index input, Index weights) {
      if constexpr (SharesInput) {
        add_shared_input(items, input + inputs[0], weights, sums);
      } else {
        add_separate_inputs(items, input, inputs, weights, sums);
      }
    });

    PYINTERP_UNROLL
    for (int k = 0; k < kRun; ++k) sums[k] += items.bias(groups[k], channels[k]);
    if (items.writes_runs())
      return items.write_run(at.output + items.output_offset(groups[0], channels[0]), sums);
    PYINTERP_UNROLL
    for (int k = 0; k < kRun; ++k) {
      if (!items.has_channel(groups[k], channels[k])) continue;
      items.write(at.output + items.output_offset(groups[k], channels[k]), sums[k]);
    }
  }

  // Takes a run of input channels at a time, to have that many loads in flight.
  PYINTERP_DEVICE void add_shared_input(const Items& items, Index input, Index weights,
                                        Real* sums) const {
    const auto count = static_cast<Index>(job.input_channels);
    const auto stride = static_cast<Index>(job.input.channel_stride);
    const auto add = [&](Index channel, Real value) {
      const Run<Real> run =
          load_run(items.weights() + (weights + channel * static_cast<Index>(job.columns)));
      PYINTERP_UNROLL
      for (int k = 0; k < kRun; ++k) sums[k] = math::fma(value, run.items[k], sums[k]);
    };
    Index channel = 0;
    PYINTERP_KEEP_LOOP
    for (; channel + kRun <= count; channel += kRun) {
      Real values[kRun];
      if (items.reads_runs()) {
        items.read_run(input + channel, values);
      } else {
        PYINTERP_UNROLL
        for (int k = 0; k < kRun; ++k) values[k] = items.read(input + (channel + k) * stride);
      }
      PYINTERP_UNROLL
      for (int k = 0; k < kRun; ++k) add(channel + k, values[k]);
    }
    PYINTERP_KEEP_LOOP
    for (; channel < count; ++channel) add(channel, items.read(input + channel * stride));
  }

  PYINTERP_DEVICE void add_separate_inputs(const Items& items, Index input, const Index* inputs,
                                           Index weights, Real* sums) const {
    PYINTERP_KEEP_LOOP
    for (Index channel = 0; channel < static_cast<Index>(job.input_channels); ++channel) {
      const Index first = input + channel * static_cast<Index>(job.input.channel_stride);
      Real values[kRun];
      if (items.reads_runs()) {
        items.read_run(first + inputs[0], values);
      } else {
        PYINTERP_UNROLL
        for (int k = 0; k < kRun; ++k) values[k] = items.read(first + inputs[k]);
      }
      const Run<Real> run =
          load_run(items.weights() + (weights + channel * static_cast<Index>(job.columns)));
      PYINTERP_UNROLL
      for (int k = 0; k < kRun; ++k) sums[k] = math::fma(values[k], run.items[k], sums[k]);
    }
  }
};

// Lays the weights out so that both convolution kernels read them in aligned runs.
template <class Real>
struct PackWeights {
  static constexpr int kThreads = 256;

  PackWeightsJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread) const {
    const auto item = item_number<std::int64_t>(thread, *this);
    if (item >= job.items) return;
    std::int64_t number = item;
    std::int64_t group = take_digit(number, job.columns);
    const std::int64_t output = take_digit(group, job.group_columns);
    const std::int64_t input = take_digit(number, job.rows);
    Real value = 0;
    if (group < job.groups && output < job.output_channels && input < job.input_channels) {
      std::int64_t offset =
          group * job.group_stride + input * job.input_stride + output * job.output_stride;
      PYINTERP_UNROLL
      for (int a = kMaxConvolvedAxes - 1; a >= 0; --a)
        offset += take_digit(number, job.kernel[a]) * job.tap_strides[a];
      value = load_item<Real>(job.weight, job.dtype, offset);
    }
    static_cast<Real*>(job.packed)[item] = value;
  }
};

}  // namespace pyinterp::device
