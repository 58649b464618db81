// What the host asks of the elementwise and the reduction kernels.
#pragma once

#include <cstdint>

#include "device/divider.hpp"
#include "pyinterp/device_array.hpp"

namespace pyinterp::device {

// Counted after neighbours in memory have been merged.
inline constexpr int kMaxWalkDims = 16;

// A numbering of the indices that some arrays share, from the innermost dim outwards.
template <int kArrays>
struct Walk {
  std::int64_t count;
  int rank;
  Divider sizes[kMaxWalkDims];
  std::int64_t strides[kMaxWalkDims][kArrays];  // in items
};

struct Items {
  void* first;  // null for a scalar
  DType dtype;
  std::uint64_t scalar_bits;
};

struct ElementwiseJob {
  static constexpr const char* kName = "elementwise";
  Elementwise function;
  DType compute;
  Items arrays[4];  // the result, then the inputs
  Walk<4> walk;
};

// Each output is cut into `parts`, and a thread takes every parts-th term. With several parts, a
// thread writes at its own number, and another job reduces those results.
struct ReductionJob {
  static constexpr const char* kName = "reduction";
  Reduction reduction;
  DType compute;
  Items arrays[3];  // the result, then the factors, of which the second may be null
  Walk<3> outputs, terms;
  std::int64_t parts, divisor;
  bool parts_are_inner;  // in the threads' numbering, so that neighbours read neighbours
};

}  // namespace pyinterp::device
