// Describes a point problem on packed arrays, for the tests and the benchmarks.
#pragma once

#include <vector>

#include "cpu/point/points.hpp"
#include "pyinterp/array.hpp"

// Samples `channels` arrays of the shape `input` at the points of `output`. Coords are float32.
inline pyinterp::PointProblem image_problem(pyinterp::DType dtype, std::vector<std::int64_t> input,
                                            std::vector<std::int64_t> output, std::int64_t channels,
                                            bool channels_last, pyinterp::FilterKind filter,
                                            pyinterp::TapRule boundary, bool by_matrix) {
  using namespace pyinterp;
  const int rank = input.size(), first = channels_last ? 0 : 1, carried = channels_last ? rank : 0;
  const auto strides = [&](DType type, std::vector<std::int64_t> shape, int at, std::int64_t size) {
    shape.insert(shape.begin() + at, size);
    return ArrayLayout::packed(type, shape).strides;
  };
  const auto source = strides(dtype, input, carried, channels),
             target = strides(dtype, output, carried, channels);
  const auto coords = strides(DType::float32, output, rank, rank);

  PointProblem problem{};
  problem.source_dtype = problem.target_dtype = dtype;
  problem.axis_count = problem.point_dim_count = rank;
  for (int d = 0; d < rank; ++d) {
    problem.axes[d] = {input[d], source[first + d], filter, boundary, d, 1, 0, 0};
    problem.points[d] = {output[d], false, 0, target[first + d], coords[d], coords[d], d};
  }
  problem.carried_count = 1;
  problem.carried[0] = {channels, source[carried], target[carried]};
  problem.has_coords = !by_matrix;
  problem.coords_dtype = DType::float32;
  problem.coords_component_stride = problem.gradient_component_stride = sizeof(float);
  problem.matrix_rows = by_matrix ? rank : 0;
  problem.inner_column = rank - 1;
  return problem;
}
