// The copying kernels of one instruction set and compute type. Plain data; strides are in bytes.
#pragma once

#include <cstddef>

#include "plan/strided_loop.hpp"

namespace pyinterp::cpu {

using plan::StridedLoop;

// A nest of loops around a copy whose two innermost are `across` and `along`.
struct CopyJob {
  static constexpr int kMaxLoops = 9;

  const std::byte* source;
  std::byte* target;
  StridedLoop outer[kMaxLoops];
  int outer_count;
  StridedLoop across, along;
  StridedLoop between{1, 0, 0};  // runs between those two in a transposition
};

struct CopyKernels {
  // `along` is contiguous in the target. In the source it is contiguous too, or has no stride.
  void (*copy_rows)(const CopyJob&);
  // `across` is contiguous in the source, and `along` in the target. The inner loop follows
  // the memory of the side that is named, which should be the one that is not in cache.
  void (*transpose_from_source)(const CopyJob&);
  void (*transpose_to_target)(const CopyJob&);
};

}  // namespace pyinterp::cpu
