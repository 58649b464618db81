// The gradient of the positions. The channels are summed first, into one "moment" for each tap, so
// that the filters' slopes are applied once however many channels there are.
#pragma once

#include "device/point/tile.hpp"

namespace pyinterp::device {

template <class Kind>
struct DifferentiatePoints {
  using Tile = PointTile<Kind, true>;
  using Real = Tile::Real;
  using Index = Tile::Index;
  static constexpr int kThreads = kPointThreads, kResidentGroups = Kind::kResidentGroups;
  static constexpr int kAxes = Tile::kAxes, kTaps = Tile::kTaps;
  // The rows whose moments one sweep over the channels makes, where taps are counted when
  // compiling.
  static constexpr int kRows = kAxes == 3 ? kTaps * kTaps : kAxes == 2 ? kTaps : 1;

  struct Shared {
    typename Tile::Shared tile;
    Real gradients[kAxes ? kAxes : kMaxSampledAxes][kThreads];
  };

  PointJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Tile tile(job, thread, shared.tile);
    for (int first = 0; first < tile.count; first += tile.points_at_once()) {
      const int p = first + tile.lane.item;
      const auto gradient = [&](int axis) -> Real& { return shared.gradients[axis][thread.index]; };
      for (int axis = 0; axis < tile.axes(); ++axis) gradient(axis) = 0;
      if (p < tile.count) {
        repeat<kAxes != 0>(tile.rows() / kRows,
                           [&](int sweep) { add_rows(tile, p, sweep * kRows, gradient); });
        if (job.fill[0] != 0 || job.fill[1] != 0) add_fill(tile, p, gradient);
      }
      sum_lanes(thread, tile.lane, shared.gradients, tile.axes());
      if (p < tile.count && tile.lane.index == 0) write(tile, p, gradient);
      thread.barrier();
    }
  }

  PYINTERP_DEVICE Real cotangent(Index offset) const {
    return load_item<Real>(job.values, job.values_dtype, offset);
  }

  // Of Count taps in one sweep. Taps are numbered row by row.
  template <int Count>
  PYINTERP_DEVICE void find_moments(const Tile& tile, int p, int first_tap,
                                    Real (&moments)[Count]) const {
    Index offsets[Count] = {};
    repeat<true>(Count, [&](int m) {
      moments[m] = 0;
      tile.for_each_factor(tile.axes(), first_tap + m,
                           [&](int axis, int t) { offsets[m] += tile.tap(p, axis, t).offset; });
    });
    // A cotangent of zero hides even NaN, so that a loss can mask what it does not want.
    tile.for_each_channel(tile.point(p), [&](auto, auto at) {
      const Real factor = cotangent(at.values);
      repeat<true>(Count, [&](int m) {
        moments[m] = add_product(factor, tile.load_data(at.data + offsets[m]), moments[m]);
      });
    });
  }

  // Each row is summed before it is weighed, so that slopes cancel before they are rounded again.
  template <class Gradient>
  PYINTERP_DEVICE void add_rows(const Tile& tile, int p, int first_row, Gradient gradient) const {
    const int last = tile.axes() - 1;
    Real moments[kTaps ? kRows * kTaps : 1];
    if (kTaps > 0) find_moments(tile, p, first_row * kTaps, moments);
    repeat<true>(kRows, [&](int r) {
      Real weighed = 0, sloped = 0;
      repeat<kTaps != 0>(tile.taps(), [&](int t) {
        if (kTaps == 0) find_moments(tile, p, first_row * tile.taps() + t, moments);
        const Real moment = moments[kTaps ? r * kTaps + t : 0];
        weighed = add_product(tile.tap(p, last, t).weight, moment, weighed);
        sloped = add_product(tile.slope(p, last, t), moment, sloped);
      });
      repeat<kAxes != 0>(tile.axes(), [&](int moved) {
        Real weight = 1;
        tile.for_each_factor(last, first_row + r, [&](int axis, int t) {
          weight *= axis == moved ? tile.slope(p, axis, t) : tile.tap(p, axis, t).weight;
        });
        gradient(moved) = add_product(weight, moved == last ? sloped : weighed, gradient(moved));
      });
    });
  }

  // Moving along an axis trades weight with the fill value, as far as the other axes are inside.
  template <class Gradient>
  PYINTERP_DEVICE void add_fill(const Tile& tile, int p, Gradient gradient) const {
    repeat<false>(tile.axes(), [&](int moved) {
      Real slope = tile.outside_slope(p, moved);
      if (slope == 0) return;
      repeat<false>(tile.axes(), [&](int axis) {
        Real inside = 0;
        for (int t = 0; t < tile.taps(); ++t) inside += tile.tap(p, axis, t).weight;
        if (axis != moved) slope *= inside;
      });
      Real moment = 0;
      tile.for_each_channel(tile.point(p), [&](auto channel, auto at) {
        moment = add_product(cotangent(at.values), tile.fill(channel), moment);
      });
      gradient(moved) = add_product(slope, moment, gradient(moved));
    });
  }

  template <class Gradient>
  PYINTERP_DEVICE void write(const Tile& tile, int p, Gradient gradient) const {
    repeat<kAxes != 0>(tile.axes(), [&](int index) {
      const SampledAxis& axis = job.geometry.axes[index];
      if (job.position_gradient) {
        const Index at =
            axis.component * static_cast<Index>(job.geometry.point_count) + tile.first + p;
        static_cast<Real*>(job.position_gradient)[at] = gradient(index);
      }
      if (!job.coords_gradient) return;
      const Index at = tile.point(p).gradient +
                       axis.component * static_cast<Index>(job.gradient_component_stride);
      const Real scaled = gradient(index) * static_cast<Real>(axis.scale);
      if (job.geometry.coords_dtype == DType::float32) {
        static_cast<float*>(job.coords_gradient)[at] = static_cast<float>(scaled);
      } else {
        static_cast<double*>(job.coords_gradient)[at] = scaled;
      }
    });
  }
};

}  // namespace pyinterp::device
