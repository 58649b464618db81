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
  // The moments that one sweep over the channels makes: all of them, a row, or one.
  static constexpr int kMoments = kAxes == 3   ? kTaps * kTaps * kTaps
                                  : kAxes == 2 ? kTaps * kTaps
                                  : kTaps > 0  ? kTaps
                                               : 1;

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
        repeat<kAxes != 0>(tile.rows() * tile.taps() / kMoments,
                           [&](int sweep) { add_taps(tile, p, sweep * kMoments, gradient); });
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

  template <class Gradient>
  PYINTERP_DEVICE void add_taps(const Tile& tile, int p, int first_tap, Gradient gradient) const {
    Index offsets[kMoments] = {};
    Real moments[kMoments] = {};
    repeat<true>(kMoments, [&](int m) {
      tile.for_each_factor(tile.axes(), first_tap + m,
                           [&](int axis, int t) { offsets[m] += tile.tap(p, axis, t).offset; });
    });
    // A cotangent of zero hides even NaN, so that a loss can mask what it does not want.
    tile.for_each_channel(tile.point(p), [&](auto, auto at) {
      const Real factor = cotangent(at.values);
      repeat<true>(kMoments, [&](int m) {
        moments[m] = add_product(factor, tile.load_data(at.data + offsets[m]), moments[m]);
      });
    });
    repeat<kAxes != 0>(tile.axes(), [&](int moved) {
      Real sum = gradient(moved);
      repeat<true>(kMoments, [&](int m) {
        Real weight = 1;
        tile.for_each_factor(tile.axes(), first_tap + m, [&](int axis, int t) {
          weight *= axis == moved ? tile.slope(p, axis, t) : tile.tap(p, axis, t).weight;
        });
        sum = add_product(weight, moments[m], sum);
      });
      gradient(moved) = sum;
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
