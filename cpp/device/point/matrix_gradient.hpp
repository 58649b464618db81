// From the gradients of the positions to that of the matrix, summed in a fixed order.
#pragma once

#include "device/lanes.hpp"
#include "device/point/positions.hpp"

namespace pyinterp::device {

// A group takes one slice of the points, one row of the matrix, and a block of its terms. Term d
// goes with the index of point dim d, and the one after those is the offset.
struct MatrixGradient {
  static constexpr int kThreads = MatrixGradientJob::kThreads;
  static constexpr int kResidentGroups = 3;  // which leaves 80 registers for its doubles
  static constexpr int kBlock = 4;           // a whole row, for a volume

  struct Shared {
    double sums[kBlock][kThreads];
  };

  MatrixGradientJob job;

  PYINTERP_INLINE int rows() const { return job.geometry.axis_count + job.geometry.is_projective; }
  PYINTERP_INLINE int blocks() const { return job.geometry.dim_count / kBlock + 1; }

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const PointGeometry& geometry = job.geometry;
    const auto group = static_cast<int>(thread.group);
    const int row = group % rows(), first_term = group / rows() % blocks() * kBlock;
    const int slice = group / rows() / blocks();

    double sums[kBlock] = {};
    for (int p = slice * kThreads + thread.index; p < geometry.point_count;
         p += job.slices * kThreads) {
      const double gradient = gradient_of_product(row, p);
      const auto add = [&](int term, std::int64_t index) {
        const double addend = gradient * static_cast<double>(index);
        PYINTERP_UNROLL
        for (int k = 0; k < kBlock; ++k) sums[k] += first_term + k == term ? addend : 0;
      };
      for_each_index(geometry, geometry.first_point + p, add);
      add(geometry.dim_count, 1);
    }

    PYINTERP_UNROLL
    for (int k = 0; k < kBlock; ++k) shared.sums[k][thread.index] = sums[k];
    sum_lanes(thread, Lane(thread, LaneLayout::at_most(kThreads, true), kThreads), shared.sums,
              kBlock);
    if (thread.index > 0) return;
    double* const entries = job.sums + (slice * rows() + row) * (geometry.axis_count + 1);
    for (int term = first_term; term < lesser(first_term + kBlock, geometry.dim_count + 1);
         ++term) {
      const int column =
          term < geometry.dim_count ? geometry.dims[term].column : geometry.axis_count;
      entries[column] += shared.sums[term - first_term][0];
    }
  }

  PYINTERP_DEVICE double gradient_of_position(int component, int p) const {
    const std::int64_t at = component * job.geometry.point_count + p;
    return job.dtype == DType::float32 ? static_cast<const float*>(job.position_gradient)[at]
                                       : static_cast<const double*>(job.position_gradient)[at];
  }

  // Of a row's product with the point's index.
  PYINTERP_DEVICE double gradient_of_product(int row, int p) const {
    const PointGeometry& geometry = job.geometry;
    if (!geometry.is_projective) return gradient_of_position(row, p);
    const std::int64_t point = geometry.first_point + p;
    const double divisor = matrix_product(geometry, geometry.axis_count, point);
    double sum = 0;
    for (int k = 0; k < geometry.axis_count; ++k) {
      if (row != k && row != geometry.axis_count) continue;
      // A point on the horizon has no gradient, and must not turn that into NaN.
      const double gradient = gradient_of_position(k, p);
      if (gradient == 0) continue;
      sum += gradient / divisor * (row == k ? 1 : -matrix_product(geometry, k, point) / divisor);
    }
    return sum;
  }
};

}  // namespace pyinterp::device
