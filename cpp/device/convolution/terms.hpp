// What the kernels of transposed and strided convolution share: an output's taps, and its items.
#pragma once

#include "device/convolution/product.hpp"
#include "device/indexing.hpp"

namespace pyinterp::device {

template <class Index>
PYINTERP_DEVICE bool is_within(Index index, std::int64_t size) {
  using Unsigned = std::make_unsigned_t<Index>;
  return static_cast<Unsigned>(index) < static_cast<Unsigned>(size);
}

// The taps of one position of the output.
template <class Index>
struct OutputPosition {
  Index input = 0, output = 0;  // the offsets of the batch, and of the position
  Index first_weights = 0;      // in the packed weights
  Index first_inputs[kMaxConvolvedAxes], taps[kMaxConvolvedAxes];

  PYINTERP_DEVICE void set_axis(const ConvolveJob& job, int a, Index step, Index phase_number) {
    const PhasedAxis& axis = job.axes[a];
    const AxisPhase& phase = axis.phases[phase_number];
    output += (step * static_cast<Index>(axis.period.divisor) + phase_number) *
              static_cast<Index>(job.output.strides[a]);
    first_weights += static_cast<Index>(phase.first_tap) * static_cast<Index>(axis.tap_stride);
    first_inputs[a] = step * static_cast<Index>(axis.input_step) + static_cast<Index>(phase.shift);
    taps[a] = static_cast<Index>(phase.taps);
  }

  PYINTERP_DEVICE void set_batch(const ConvolveJob& job, Index batch) {
    input = batch * static_cast<Index>(job.input.batch_stride);
    output += batch * static_cast<Index>(job.output.batch_stride);
  }

  // Moves the offsets by tap t of one axis, and returns whether that tap's input exists.
  PYINTERP_DEVICE bool take_tap(const ConvolveJob& job, int a, Index t, Index& input_offset,
                                Index& weights) const {
    const PhasedAxis& axis = job.axes[a];
    const Index index = first_inputs[a] + t * static_cast<Index>(axis.tap_shift);
    input_offset += index * static_cast<Index>(job.input.strides[a]);
    weights += t * static_cast<Index>(axis.tap_step) * static_cast<Index>(axis.tap_stride);
    return is_within(index, axis.input_size);
  }

  // Calls visit(input offset, weights offset) for each tap whose input exists.
  template <int Axis = 0, class Visit>
  PYINTERP_DEVICE void for_each_tap(const ConvolveJob& job, Index input_offset, Index weights,
                                    Visit visit) const {
    if constexpr (Axis == kMaxConvolvedAxes) {
      visit(input + input_offset, first_weights + weights);
    } else {
      PYINTERP_KEEP_LOOP
      for (Index t = 0; t < taps[Axis]; ++t) {
        Index moved_input = input_offset, moved_weights = weights;
        if (take_tap(job, Axis, t, moved_input, moved_weights)) {
          for_each_tap<Axis + 1>(job, moved_input, moved_weights, visit);
        }
      }
    }
  }
};

// Item is that of both the input and the output, or AnyItem, which knows no runs.
template <class Real, class Item, class Index>
struct ConvolvedItems {
  static constexpr bool kHasRuns = !std::is_same_v<Item, AnyItem>;

  const ConvolveJob& job;

  PYINTERP_DEVICE bool reads_runs() const { return kHasRuns && job.reads_runs; }
  PYINTERP_DEVICE bool writes_runs() const { return kHasRuns && job.writes_runs; }

  PYINTERP_DEVICE Real read(Index offset) const {
    return load_item<Real, Item>(job.input.items, job.input.dtype, offset);
  }

  PYINTERP_DEVICE void read_run(Index offset, Real* values) const {
    if constexpr (kHasRuns) {
      const Run<Item> run = load_run(static_cast<const Item*>(job.input.items) + offset);
      PYINTERP_UNROLL
      for (int k = 0; k < kRun; ++k) values[k] = decode<Real>(run.items[k]);
    }
  }

  PYINTERP_DEVICE void write(Index offset, Real value) const {
    store_item<Item>(job.output.items, job.output.dtype, offset, value);
  }

  PYINTERP_DEVICE void write_run(Index offset, const Real* values) const {
    if constexpr (kHasRuns) {
      Run<Item> run;
      PYINTERP_UNROLL
      for (int k = 0; k < kRun; ++k) run.items[k] = encode<Item>(values[k]);
      store_run(static_cast<Item*>(job.output.items) + offset, run);
    }
  }

  PYINTERP_DEVICE const Real* weights() const { return static_cast<const Real*>(job.packed); }

  PYINTERP_DEVICE bool has_channel(Index group, Index channel) const {
    return group < static_cast<Index>(job.groups) &&
           channel < static_cast<Index>(job.output_channels);
  }

  PYINTERP_DEVICE Index output_offset(Index group, Index channel) const {
    return group * static_cast<Index>(job.output.group_stride) +
           channel * static_cast<Index>(job.output.channel_stride);
  }

  PYINTERP_DEVICE Real bias(Index group, Index channel) const {
    if (!job.bias || !has_channel(group, channel)) return 0;
    Index number = group * static_cast<Index>(job.output_channels) + channel;
    take_digit(number, job.channels_per_bias);
    return static_cast<const Real*>(job.bias)[number];
  }
};

}  // namespace pyinterp::device
