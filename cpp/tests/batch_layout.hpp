// Lays out a dense (N, C, *spatial) array, for the tests and the benchmarks.
#pragma once

#include <algorithm>
#include <vector>

#include "pyinterp/array.hpp"

inline pyinterp::ArrayLayout batch_layout(pyinterp::DType dtype, std::vector<std::int64_t> shape,
                                          bool channels_last) {
  if (!channels_last) return pyinterp::ArrayLayout::packed(dtype, shape);
  std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  pyinterp::ArrayLayout layout = pyinterp::ArrayLayout::packed(dtype, shape);
  std::rotate(layout.shape.begin() + 1, layout.shape.end() - 1, layout.shape.end());
  std::rotate(layout.strides.begin() + 1, layout.strides.end() - 1, layout.strides.end());
  return layout;
}
