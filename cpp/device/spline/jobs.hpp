// What the host asks of the prefilter's kernel. Strides count items.
#pragma once

#include <cstdint>

#include "device/divider.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::device {

// Either half of a plan::SweepRow: scale * x + addend + near * last + far * second_last.
template <class Real>
struct alignas(16) SweepStep {
  Real scale, addend, near, far;
};

// One plan::LineSet. Positions count from the first sample that is swept.
struct SweepLinesJob {
  static constexpr char kName[] = "sweep_lines";
  // A thread sweeps this many samples of a tile. A warp reads as many side by side.
  static constexpr int kPart = 32;
  static constexpr int kMaxLoops = 33;  // the other axes, the parts of a complex item, and segments
  // A tile is 32 KB.
  static constexpr int threads_for(int item_bytes) { return 1024 / item_bytes; }

  const void* source;
  void* target;
  DType source_dtype, target_dtype;

  struct Side {
    std::int64_t stride;  // along the axis
    bool has_adjacent_lines;
  } source_side, target_side;
  std::int64_t axis_size, first_sample;
  int swept, kept_begin, kept_end, halo;
  bool is_ring;  // what is kept is all of an axis that wraps

  // The positions from `settled_first` to `settled_last` share one step.
  const void *forward_steps, *backward_steps;
  int settled_first, settled_last;

  int loop_count;
  struct Loop {
    Divider size;
    std::int64_t source_stride, target_stride;
  } loops[kMaxLoops];
  std::int64_t lines;
  int log2_tile_lines;
};

}  // namespace pyinterp::device
