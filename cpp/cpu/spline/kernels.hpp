// The prefilter's kernels of one instruction set. Plain data only.
#pragma once

#include <cstddef>

#include "pyinterp/dtype.hpp"

namespace pyinterp::cpu {

// A tile whose rows are those of a banded system, with a right-hand side in each lane.
struct SweepJob {
  // Swept side by side, to hide the latency of the recursion. A row is a multiple of this.
  static constexpr int kVectors = 4;

  std::byte* tile;
  std::ptrdiff_t row_stride, row_bytes;
  const void* rows;  // plan::SweepRow
  std::ptrdiff_t row_count;
  DType compute;
  int poles;
};

struct SplineKernels {
  void (*sweep_lines)(const SweepJob&);
};

}  // namespace pyinterp::cpu
