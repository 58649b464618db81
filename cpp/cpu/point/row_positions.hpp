// The mapping along one row of a tile, for any instruction set and for none.
#pragma once

#include "cpu/point/kernels.hpp"

namespace pyinterp::cpu {

// Of a row of the matrix, at indices on the last point dim. Real is double or a vector of them.
template <class Real, class MultiplyAdd>
PYINTERP_INLINE Real product_at(const TileJob& job, const TileRow& row, int matrix_row, Real index,
                                MultiplyAdd multiply_add) {
  // Subtracting zero broadcasts, and compiles to no arithmetic.
  return add_inner_index(row.origin[matrix_row] - Real{}, job.slopes[matrix_row] - Real{}, index,
                         multiply_add);
}

// `coord()` is called if there are coords.
template <class Real, class Coord, class MultiplyAdd>
PYINTERP_INLINE Real position_at(const TileJob& job, const TileRow& row, const SampledAxis& axis,
                                 Real index, Coord coord, MultiplyAdd multiply_add) {
  const plan::PointSchedule& s = *job.schedule;
  return position_from(
      s.terms,
      [&]() PYINTERP_LAMBDA { return product_at(job, row, axis.component, index, multiply_add); },
      [&]() PYINTERP_LAMBDA { return product_at(job, row, s.axis_count, index, multiply_add); },
      [&]() PYINTERP_LAMBDA {
        return scale_coord(coord(), axis.scale - Real{}, axis.offset - Real{}, multiply_add);
      },
      job.shifts[axis.component] - Real{});
}

// Of the row's point with this number.
template <class MultiplyAdd>
PYINTERP_INLINE double position_of_point(const TileJob& job, const TileRow& row,
                                         const SampledAxis& axis, int point,
                                         MultiplyAdd multiply_add) {
  const auto coord = [&]() PYINTERP_LAMBDA {
    const plan::PointSchedule& s = *job.schedule;
    const std::byte* const item = job.coords + row.coords +
                                  point * s.points[s.point_dim_count - 1].coords_stride +
                                  axis.component * s.coords_component_stride;
    const auto read = [&](auto number) PYINTERP_LAMBDA {
      __builtin_memcpy(&number, item, sizeof number);
      return double{number};
    };
    return s.coords_dtype == DType::float32 ? read(float{}) : read(double{});
  };
  return position_at(job, row, axis, static_cast<double>(job.first + point), coord, multiply_add);
}

}  // namespace pyinterp::cpu
