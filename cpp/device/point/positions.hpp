// The mapping at one point.
#pragma once

#include "device/indexing.hpp"
#include "device/point/jobs.hpp"

namespace pyinterp::device {

struct MultiplyAdd {
  PYINTERP_INLINE double operator()(double a, double b, double c) const {
    return math::fma(a, b, c);
  }
};

// Calls visit(dim, index), the outermost dim first.
template <class Index, class Visit>
PYINTERP_DEVICE void for_each_index(const PointGeometry& geometry, Index point, Visit visit) {
  PYINTERP_KEEP_LOOP
  for (int d = 0; d < geometry.dim_count; ++d) {
    const Index rest = take_digit(point, geometry.dims[d].inner_points);
    visit(d, point);
    point = rest;
  }
}

template <class Index>
PYINTERP_DEVICE double matrix_product(const PointGeometry& geometry, int row, Index point) {
  const auto entry_in = [&](int column) {
    const int at = row * (geometry.axis_count + 1) + column;
    return geometry.large_matrix ? geometry.large_matrix[at] : geometry.small_matrix[at];
  };
  double sum = entry_in(geometry.axis_count);
  for_each_index(geometry, point, [&](int d, Index index) {
    const double entry = entry_in(geometry.dims[d].column), at = static_cast<double>(index);
    sum = d + 1 < geometry.dim_count ? add_outer_index(sum, entry, at)
                                     : add_inner_index(sum, entry, at, MultiplyAdd{});
  });
  return sum;
}

template <class Index>
class PointLocator {
 public:
  Index source = 0, target = 0, gradient = 0;  // the point's offsets

  PYINTERP_DEVICE PointLocator(const PointGeometry& geometry, Index point)
      : geometry_(geometry), point_(point) {
    for_each_index(geometry, point, [&](int d, Index index) {
      const PointGeometry::Dim& dim = geometry.dims[d];
      source += index * static_cast<Index>(dim.source_stride);
      target += index * static_cast<Index>(dim.target_stride);
      gradient += index * static_cast<Index>(dim.gradient_stride);
      coords_ += index * static_cast<Index>(dim.coords_stride);
    });
    if (geometry.is_projective) divisor_ = matrix_product(geometry, geometry.axis_count, point);
  }

  PYINTERP_DEVICE double position_on(const PointAxis& axis) const {
    const auto scaled_coord = [&] {
      const Index at =
          coords_ + axis.component * static_cast<Index>(geometry_.coords_component_stride);
      const double coord = geometry_.coords_dtype == DType::float32
                               ? static_cast<const float*>(geometry_.coords)[at]
                               : static_cast<const double*>(geometry_.coords)[at];
      return scale_coord(coord, axis.scale, axis.offset, MultiplyAdd{});
    };
    return position_from(
        {geometry_.has_matrix, geometry_.is_projective, geometry_.coords != nullptr},
        [&] { return matrix_product(geometry_, axis.component, point_); }, [&] { return divisor_; },
        scaled_coord, 0.0);
  }

 private:
  const PointGeometry& geometry_;
  Index point_, coords_ = 0;
  double divisor_ = 1;
};

}  // namespace pyinterp::device
