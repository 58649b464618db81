// The linear map from affine matrices to grids of positions between -1 and 1, and its transpose.
#pragma once

#include <cstdint>
#include <vector>

#include "pyinterp/dtype.hpp"

namespace pyinterp {

// With d lengths, matrices are (batch, d, d + 1) and a grid is (batch, *lengths, d), both packed.
// The matrices' first column is for the last axis. Sums are made in float64. Both methods throw
// std::invalid_argument.
struct AffineGrid {
  std::int64_t batch;
  std::vector<std::int64_t> lengths;
  bool aligns_corners;
  DType dtype;  // of the grid: float32 or float64

  void from_matrices(const double* matrices, void* grid) const;
  void to_matrices(const void* grid, double* matrices) const;
};

}  // namespace pyinterp
