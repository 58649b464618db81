// The second step of a sum that groups made in slices. Unlike atomics, it gives the same bits on
// every run.
#pragma once

#include <cstdint>

#include "device/divider.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::device {

struct SumSlicesJob {
  static constexpr char kName[] = "sum_slices";
  static constexpr int kThreads = 256;
  static constexpr int kMaxDims = 6;  // of a volume's weights, with groups

  const void* partial_sums;  // packed (slice, *dims)
  DType compute;
  int slices;

  void* result;
  DType result_dtype;
  int dim_count;
  struct Dim {
    Divider size;
    std::int64_t stride;  // in items
  } dims[kMaxDims];
  std::int64_t items;
};

}  // namespace pyinterp::device
