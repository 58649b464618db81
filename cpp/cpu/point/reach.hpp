// Bounds a tile's taps on the first sampled axis, along which the threads of a splat share the
// source.
#pragma once

#include "cpu/point/positions.hpp"
#include "cpu/point/tile_kernels.hpp"
#include "cpu/point/wide_sums.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// NaN is left out.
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
  Bounds bounds{__builtin_inf(), -__builtin_inf()};
  for (int l = 0; l < kLanes<double>; ++l) {
    if (low[l] > high[l]) continue;
    const double first = scale_coord(low[l], axis.scale, axis.offset, kMultiplyAdd);
    const double last = scale_coord(high[l], axis.scale, axis.offset, kMultiplyAdd);
    bounds = {min(min(first, last), bounds.low), max(max(first, last), bounds.high)};
  }
  return bounds;
}

template <class Real>
Range tile_reach(const TileJob& job) {
  const Tile<Real> tile{job};
  const plan::PointSchedule& s = tile.schedule;
  const SampledAxis& axis = s.axes[0];
  Bounds all[kMaxSampledAxes];
  Bounds& bounds = all[axis.component] = {-job.shifts[axis.component], -job.shifts[axis.component]};
  if (s.terms.has_matrix) bounds_of(job.mapping, s.axis_count, job.shape, nullptr, all);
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
  const TapTraits traits = traits_of(axis.boundary.taps);
  if (traits.wraps || traits.is_irregular() || axis.boundary.positions == PositionRule::cycled) {
    if (low < margin || high > size - margin) return {0, axis.size};
  } else if (traits.mirrors) {
    low = min(low, 2 * (size - 1) - bounds.high), high = max(high, -bounds.low);
  }
  return {static_cast<std::int64_t>(max(min(low, size) - margin, 0.0)),
          static_cast<std::int64_t>(min(max(high, 0.0) + margin + 1, size))};
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
