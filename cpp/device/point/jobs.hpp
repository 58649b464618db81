// What the host asks of the point kernels. Strides count items.
#pragma once

#include <cstdint>

#include "device/divider.hpp"
#include "device/lane_layout.hpp"
#include "pyinterp/point_problem.hpp"

namespace pyinterp::device {

inline constexpr int kPointThreads = 128;
// After merging. More would not fit in a kernel's arguments.
inline constexpr int kMaxDevicePointDims = kMaxSampledAxes + 1;
inline constexpr int kMaxDeviceCarriedDims = 8;

// The taps that a group keeps in shared memory. The narrow kernels' hold a full group of tricubic
// points, and the wide ones' leave room for slopes within 48 KB.
constexpr int tap_capacity(bool is_narrow) { return is_narrow ? 12 * kPointThreads : 1024; }

// Points are numbered in the order of their dims, the last changing fastest.
struct PointGeometry {
  int axis_count, dim_count;
  SampledAxis axes[kMaxSampledAxes];
  struct Dim {
    Divider inner_points;  // for each index of this dim
    std::int64_t data_stride, values_stride, coords_stride, gradient_stride;
    int column;
  } dims[kMaxDevicePointDims];

  const void* coords;  // or null
  DType coords_dtype;
  std::int64_t coords_component_stride;

  // An image's or a volume's matrix travels in the job, because an upload waits for the device.
  static constexpr int kSmallMatrix = 16;
  bool has_matrix, is_projective;
  double small_matrix[kSmallMatrix];
  const double* large_matrix;  // or null

  // The points of this launch.
  std::int64_t first_point, point_count;
};

struct PointJob {
  static constexpr char kName[] = "points";
  enum class Operation { sample, copy, splat, differentiate } operation;

  PointGeometry geometry;
  Filter filter;
  Divider taps;  // on one axis
  int tap_rows;  // a point's taps, but for the last axis
  double cubic_a;
  bool follows_torch, has_derivatives;

  // Channels are the indices of all the carried dims, the last changing fastest.
  int carried_count;
  struct Carried {
    Divider size;
    std::int64_t data_stride, values_stride;
  } carried[kMaxDeviceCarriedDims];
  std::int64_t channels;

  void *data, *values;
  DType data_dtype, values_dtype;  // unsigned ones, to copy
  bool is_narrow;                  // float and int32 are enough
  double fill[2], nan_result;
  std::uint64_t fill_bits[2], nan_bits[2];

  int tile_points;   // of a group
  LaneLayout lanes;  // share a point's channels

  // Where to differentiate to. Either may be null.
  void* coords_gradient;
  std::int64_t gradient_component_stride;
  void* position_gradient;  // packed (component, point), in the type of the arithmetic
};

// Adds to each slice's sums its share of the points' position gradients.
struct MatrixGradientJob {
  static constexpr char kName[] = "matrix_gradient";
  static constexpr int kThreads = 256;

  PointGeometry geometry;
  const void* position_gradient;
  DType dtype;
  int slices;
  double* sums;  // packed (slice, row, column)
};

}  // namespace pyinterp::device
