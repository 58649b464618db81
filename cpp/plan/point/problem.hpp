// What the point engine is asked to do, as plain data. Strides are in bytes.
//
// `data` is the array that is sampled, and `values` has an item for each point and carried index.
#pragma once

#include <cstdint>

#include "plan/missing.hpp"
#include "pyinterp/boundary.hpp"
#include "pyinterp/dtype.hpp"
#include "pyinterp/filter.hpp"

namespace pyinterp {

inline constexpr int kMaxSampledAxes = 12;
inline constexpr int kMaxTapsPerPoint = 100'000;
inline constexpr int kMaxPointDims = 34;
inline constexpr int kMaxDerivative = 3;

// A point lies at (matrix row `component`) . index + coords[component] * scale + offset. A
// projective matrix first divides that product by the one with its last row.
struct SampledAxis {
  std::int64_t size, stride;
  Boundary boundary;
  int component;
  double scale, offset;
  int derivative;  // of the filter, with respect to the position
  int number = 0;  // in the array: of equally near labels, the last in C order wins a tie
};

// A dim of both arrays that is only carried along.
struct CarriedDim {
  std::int64_t size, data_stride, values_stride;
};

struct PointDim {
  std::int64_t size;
  bool is_batch;  // each index has data of its own
  std::int64_t data_stride, values_stride, coords_stride, gradient_stride;
  int column;  // of the matrix
};

// Each list goes from the outermost to the innermost in memory, or is slow. Batch dims come first.
struct PointProblem {
  DType data_dtype, values_dtype;
  bool data_swapped, values_swapped;
  int axis_count, carried_count, point_dim_count;
  SampledAxis axes[kMaxSampledAxes];
  CarriedDim carried[kMaxPointDims];
  PointDim points[kMaxPointDims];

  bool has_coords;
  DType coords_dtype;  // float32 or float64, and that of their gradient
  std::int64_t coords_component_stride, gradient_component_stride;
  int matrix_rows;  // 0, axis_count, or one more if projective

  // For speed only: the matrix column that mostly moves along the last sampled axis.
  int inner_column;

  Filter filter;
  double cubic_a;
  PositionRule positions;
  int tail;  // of a spline, as in PrefilterAxis
  // For even and odd indices of the last carried dim: the parts of a complex item, or equal.
  DoubleDouble fill[2];
  // PyTorch's conventions: nearest breaks ties to even, and linear has no slope on an end sample
  // unless the boundary is constant or wraps.
  bool follows_torch;
  bool omits_nan, rounds_away;  // as in ResizeProblem
  bool transposed;              // the plan is for splat or position_gradient, which read the values
  double min_weight = 0.5;      // as in ResizeProblem, as is the next
  bool is_precise = false;
  // If the data are a window of a larger array, the size of that one's longest sampled axis.
  std::int64_t whole_size = 0;

  // The rest are for sample() on the CPU, and not for wide sums or a vote.
  Marks marks{};
  // In place of `fill`, one for each index of the carried dims, in C order. The plan copies them.
  const DoubleDouble* fills = nullptr;
  // Whether the last channel of the last carried dim weighs the others. The colours of a fill must
  // be multiplied by its alpha already. Not with `omits_nan` or marks.
  bool has_alpha = false;
};

struct PointSource {
  const void* coords = nullptr;
  const double* matrix = nullptr;  // in C order, with axis_count + 1 columns
  // For a part of a larger warp, on the CPU: the index of its first point, for each column of the
  // matrix. Positions then have the bits that they have in the whole. The part must be longer than
  // 1 on each dim on which the whole is.
  const std::int64_t* first_index = nullptr;
};

}  // namespace pyinterp
