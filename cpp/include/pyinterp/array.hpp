// How an array lies in memory.
#pragma once

#include <cstdint>
#include <vector>

#include "pyinterp/dtype.hpp"

namespace pyinterp {

// Any strides are valid, and items need no alignment.
struct ArrayLayout {
  DType dtype = DType::float32;
  bool byte_swapped = false;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  // in bytes

  bool operator==(const ArrayLayout&) const = default;

  // In C order.
  static ArrayLayout packed(DType dtype, const std::vector<std::int64_t>& shape) {
    std::vector<std::int64_t> strides(shape.size(), item_size(dtype));
    for (std::size_t d = shape.size(); d-- > 1;) strides[d - 1] = strides[d] * shape[d];
    return {dtype, false, shape, strides};
  }
};

}  // namespace pyinterp
