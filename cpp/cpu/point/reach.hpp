// Bounds a tile's taps on the first sampled axis, along which the threads of a splat share the
// data.
#pragma once

#include "cpu/point/positions.hpp"
#include "cpu/point/tile_kernels.hpp"
#include "cpu/point/wide_sums.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// The lowest and highest of some numbers, leaving NaN out.
struct Bounds {
  double low = __builtin_inf(), high = -__builtin_inf();

  PYINTERP_INLINE void add(double value) { low = min(value, low), high = max(value, high); }
};

template <class Real>
Bounds coords_bounds(const Tile<Real>& tile, const SampledAxis& axis) {
  const TileJob& job = tile.job;
  const Index count = tile.per_row * tile.lanes;
  Doubles low = Doubles{} + __builtin_inf(), high = -low;
  for (const TileRow* row = job.rows; row < job.rows + job.row_count; ++row) {
    read_coords(job, *row, axis.component, 0, count, tile.lanes, tile.coords);
    for (Index i = 0; i < count; i += kLanes<double>) {
      const auto part = load<Doubles>(tile.coords + i);
      low = min(part, low), high = max(part, high);
    }
  }
  Bounds bounds;
  for (int l = 0; l < kLanes<double>; ++l) {
    if (low[l] > high[l]) continue;
    bounds.add(low[l] * axis.scale + axis.offset);
    bounds.add(high[l] * axis.scale + axis.offset);
  }
  return bounds;
}

// Along a row a product only grows or only falls, unless its divisor passes 0.
inline Bounds product_bounds(const TileJob& job, int k) {
  const int divisor = job.schedule->axis_count;
  const bool is_projective = job.schedule->matrix_rows > divisor;
  Bounds bounds;
  for (const TileRow* row = job.rows; row < job.rows + job.row_count; ++row) {
    double divisors[2];
    for (int end = 0; end < 2; ++end) {
      const double index = double(job.first + end * (job.width - 1));
      divisors[end] =
          is_projective ? multiply_add(index, job.slopes[divisor], row->origin[divisor]) : 1;
      const double product = multiply_add(index, job.slopes[k], row->origin[k]) / divisors[end];
      if (product != product) divisors[end] = 0;
      bounds.add(product);
    }
    if (!(divisors[0] * divisors[1] > 0)) return {-__builtin_inf(), __builtin_inf()};
  }
  return bounds;
}

template <class Real>
Range tile_reach(const TileJob& job) {
  const Tile<Real> tile{job};
  const plan::PointSchedule& s = tile.schedule;
  const SampledAxis& axis = s.axes[0];
  Bounds bounds = s.matrix_rows ? product_bounds(job, axis.component) : Bounds{0, 0};
  if (s.has_coords) {
    const Bounds coords = coords_bounds(tile, axis);
    bounds = {bounds.low + coords.low, bounds.high + coords.high};
  }
  // Near an end, taps fold back by less than their number, and a position may be rounded.
  // If no other axis is longer than 1, cells of wide sums lie along this one, and a thread must
  // see all the points of each cell that touches its slab.
  bool has_cells = true;
  for (int k = 1; k < s.axis_count; ++k) has_cells &= s.axes[k].size == 1;
  const double size = double(axis.size);
  const double margin = s.taps + 1 + (has_cells ? WideSums::kMaxCellWidth : 0);
  double low = bounds.low, high = bounds.high;
  if (!(low <= high)) return {0, axis.size};
  if (axis.boundary == Boundary::wrap || s.positions == PositionRule::cycled) {
    if (low < margin || high > size - margin) return {0, axis.size};
  } else if (boundary_period(axis.boundary, axis.size) > 0) {
    low = min(low, 2 * (size - 1) - bounds.high), high = max(high, -bounds.low);
  }
  return {static_cast<std::int64_t>(max(min(low, size) - margin, 0.0)),
          static_cast<std::int64_t>(min(max(high, 0.0) + margin + 1, size))};
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
