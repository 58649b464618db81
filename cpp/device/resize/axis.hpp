// Resizes one axis whose rows of taps are too long for a tile, or whose indices need 64 bits.
#pragma once

#include "device/indexing.hpp"
#include "device/lanes.hpp"
#include "device/resize/values.hpp"

namespace pyinterp::device {

template <class Value>
struct ResizeOneAxis {
  using Row = TableRow<Value>;
  using Tap = TableTap<Value, std::int64_t>;
  static constexpr int kThreads = ResizeAxisJob::kThreads;

  struct Shared {
    Value sums[1][kThreads];
  };

  ResizeAxisJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Lane lane(thread, job.lanes, kThreads);
    std::int64_t number = thread.group * (kThreads >> job.lanes.log2_lanes) + lane.item;
    const bool exists = number < job.targets;
    std::int64_t source = 0, target = 0;
    Row row{};
    for (int d = job.dim_count - 1; exists && d >= 0; --d) {
      const std::int64_t index = take_digit(number, job.dims[d].size);
      target += index * job.dims[d].target_stride;
      if (d == job.axis) {
        row = static_cast<const Row*>(job.table.rows)[index];
      } else {
        source += index * job.dims[d].source_stride;
      }
    }

    shared.sums[0][thread.index] = sum_taps(lane, row, source);
    sum_lanes(thread, lane, shared.sums);
    if (!exists || lane.index > 0) return;
    with_items<Value, AnyItem>(job.arrays.target_dtype, [&](auto item) {
      using Item = decltype(item);
      static_cast<Item*>(job.arrays.target)[target] =
          to_item<Item>(shared.sums[0][thread.index], job.arrays);
    });
  }

  // This lane's share, in runs that are short enough not to drift.
  PYINTERP_DEVICE Value sum_taps(const Lane& lane, const Row& row, std::int64_t source) const {
    const std::int64_t stride = job.dims[job.axis].source_stride;
    Value total = lane.index == 0 ? row.start : Value(0);
    with_items<Value, AnyItem>(job.arrays.source_dtype, [&](auto item) {
      const auto* const items = static_cast<const decltype(item)*>(job.arrays.source) + source;
      for (int t = row.begin + lane.index; t < row.end;) {
        Value sum = 0;
        for (const int end = lesser(row.end, t + kMaxShortRow * lane.count); t < end;
             t += lane.count) {
          const Tap tap = static_cast<const Tap*>(job.table.taps)[t];
          sum = add_tap(sum, tap.weight * source_scale<Value>(job.arrays),
                        decode<Value>(items[tap.index * stride]));
        }
        total = add_tap(total, Value(1), sum);
      }
    });
    return total;
  }
};

}  // namespace pyinterp::device
