// What the weight gradient's kernels share: its terms, each a coarse position and a column.
#pragma once

#include "device/convolution/terms.hpp"

namespace pyinterp::device {

// A position and a column each give a part of the fine item's offset and indices.
template <class Index>
struct alignas(16) FinePart {
  Index offset, indices[kMaxConvolvedAxes];
};

// Item is that of both arrays, or AnyItem.
template <class Real, class Item, class Index>
struct WeightTerms {
  struct Position {
    Index coarse;
    FinePart<Index> fine;
  };

  const WeightGradientJob& job;
  Index column_part, channel_part, slice;
  Index begin, end;  // the slice's positions

  PYINTERP_DEVICE WeightTerms(const WeightGradientJob& weight_job, const Thread& thread)
      : job(weight_job), slice(static_cast<Index>(thread.group)) {
    column_part = take_digit(slice, job.column_parts);
    channel_part = take_digit(slice, job.channel_parts);
    begin = slice * static_cast<Index>(job.slice_positions);
    end = begin + lesser(static_cast<Index>(job.slice_positions),
                         static_cast<Index>(job.positions) - begin);
  }

  PYINTERP_DEVICE Position position(Index group, Index number) const {
    Position at{group * static_cast<Index>(job.coarse.group_stride),
                {group * static_cast<Index>(job.fine.group_stride), {}}};
    PYINTERP_UNROLL
    for (int a = kMaxConvolvedAxes - 1; a >= 0; --a) {
      const Index index = take_digit(number, job.axes[a].coarse_size);
      at.coarse += index * static_cast<Index>(job.coarse.strides[a]);
      at.fine.indices[a] = index * static_cast<Index>(job.axes[a].stride);
      at.fine.offset += at.fine.indices[a] * static_cast<Index>(job.fine.strides[a]);
    }
    at.coarse += number * static_cast<Index>(job.coarse.batch_stride);
    at.fine.offset += number * static_cast<Index>(job.fine.batch_stride);
    return at;
  }

  // One beyond the last column lies outside at every position.
  PYINTERP_DEVICE FinePart<Index> column(Index number) const {
    FinePart<Index> part{};
    if (number >= static_cast<Index>(job.columns)) {
      part.indices[0] = static_cast<Index>(job.axes[0].fine_size);
      return part;
    }
    const Index inner_channel = job.channels_innermost ? take_digit(number, job.fine_channels) : 0;
    PYINTERP_UNROLL
    for (int a = kMaxConvolvedAxes - 1; a >= 0; --a) {
      const WeightGradientJob::Axis& axis = job.axes[a];
      part.indices[a] = take_digit(number, axis.kernel) * static_cast<Index>(axis.dilation) -
                        static_cast<Index>(axis.padding);
      part.offset += part.indices[a] * static_cast<Index>(job.fine.strides[a]);
    }
    part.offset += (inner_channel + number) * static_cast<Index>(job.fine.channel_stride);
    return part;
  }

  PYINTERP_DEVICE bool exists(const Position& at, const FinePart<Index>& part) const {
    bool is_inside = true;
    PYINTERP_UNROLL
    for (int a = 0; a < kMaxConvolvedAxes; ++a) {
      is_inside &= is_within(at.fine.indices[a] + part.indices[a], job.axes[a].fine_size);
    }
    return is_inside;
  }

  PYINTERP_DEVICE Real coarse(const Position& at, Index channel) const {
    return load_item<Real, Item>(
        job.coarse.items, job.coarse.dtype,
        at.coarse + channel * static_cast<Index>(job.coarse.channel_stride));
  }

  PYINTERP_DEVICE Real fine(const Position& at, const FinePart<Index>& part) const {
    return load_item<Real, Item>(job.fine.items, job.fine.dtype, at.fine.offset + part.offset);
  }

  // The slice's sums for one coarse channel.
  PYINTERP_DEVICE Real* sums_of(Index group, Index channel) const {
    return static_cast<Real*>(job.partial_sums) +
           ((slice * job.groups + group) * job.coarse_channels.divisor + channel) * job.columns;
  }
};

}  // namespace pyinterp::device
