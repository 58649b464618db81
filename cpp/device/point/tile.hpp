// A group's points, for any stencil. Each is weighed once, into shared memory, and then the group's
// threads sweep points and channels in whichever order the arrays lie in.
#pragma once

#include "device/lanes.hpp"
#include "device/point/point.hpp"
#include "device/point/positions.hpp"

namespace pyinterp::device {

template <class Kind, bool HasSlopes>
class PointTile {
 public:
  using Real = Kind::Real;
  using Index = Kind::Index;
  using Tap = Kind::Tap;
  static constexpr int kTaps = Kind::kTaps, kSlots = tap_capacity(sizeof(Tap) == 8);
  // Any filter to any derivative takes up to 168 registers, and the others 64.
  static constexpr int kResidentGroups = kTaps == 0 || sizeof(Real) == 8 ? 3 : 8;

  // Points change fastest, so that neighbouring threads use different banks.
  struct Shared {
    Tap taps[kSlots];
    PointPlace<Index> places[kPointThreads];
    Real fill_weights[kPointThreads];
    Real slopes[HasSlopes ? kSlots : 1];
    Real outside_slopes[HasSlopes ? kSlots / 2 : 1];  // for each axis
  };

  struct Point {
    const PointTile& tile;
    int p;
    bool exists;
    PointPlace<Index> place;
    Real fill_weight;

    PYINTERP_DEVICE Tap tap(int axis, int t) const {
      return tile.shared_.taps[tile.slot(p, axis, t)];
    }
    PYINTERP_DEVICE Real slope(int axis, int t) const {
      return tile.shared_.slopes[tile.slot(p, axis, t)];
    }
    PYINTERP_DEVICE Real outside_slope(int axis) const {
      return tile.shared_.outside_slopes[axis * tile.job_.tile_points + p];
    }

    template <class Read, class Use>
    PYINTERP_DEVICE void for_each_channel(Read read, Use use) const {
      const PointJob& job = tile.job_;
      PYINTERP_KEEP_LOOP
      for (Index channel = tile.lane.index; channel < static_cast<Index>(job.channels);
           channel += tile.lane.count) {
        ChannelPlace<Index> at{channel, place.source, place.target};
        const auto move = [&](const PointJob::Carried& dim, Index index) {
          at.source += index * static_cast<Index>(dim.source_stride);
          at.target += index * static_cast<Index>(dim.target_stride);
        };
        Index rest = channel;
        PYINTERP_KEEP_LOOP
        for (int d = job.carried_count - 1; d > 0; --d) {
          move(job.carried[d], take_digit(rest, job.carried[d].size));
        }
        move(job.carried[0], rest);
        use(at, read(at));
      }
    }
  };

  const Lane lane;

  PYINTERP_DEVICE PointTile(const PointJob& job, const Thread& thread, Shared& shared)
      : lane(thread, job.lanes, kPointThreads), job_(job), thread_(thread), shared_(shared) {}

  // The whole group must call it, and all its threads visit equally often.
  template <class Visit>
  PYINTERP_DEVICE void for_each_point(Visit visit) const {
    const Index first = static_cast<Index>(thread_.group) * job_.tile_points;
    const auto count = static_cast<int>(
        lesser<Index>(job_.tile_points, static_cast<Index>(job_.geometry.point_count) - first));
    if (thread_.index < count) weigh_point(thread_.index, first + thread_.index);
    thread_.barrier();
    for (int done = 0; done < count; done += kPointThreads >> job_.lanes.log2_lanes) {
      const int p = lesser(done + lane.item, count - 1);
      visit(Point{*this, p, done + lane.item < count, shared_.places[p], shared_.fill_weights[p]});
    }
  }

 private:
  PYINTERP_DEVICE int slot(int p, int axis, int t) const {
    return (axis * Kind{job_}.taps() + t) * job_.tile_points + p;
  }

  template <int Order>
  PYINTERP_DEVICE AxisShares<Real> weigh_axis(int p, int axis, double position) const {
    const int at = slot(p, axis, 0);
    return typename Kind::template Weigher<Order>(job_, job_.geometry.axes[axis], shared_.taps + at,
                                                  shared_.slopes + (HasSlopes ? at : 0),
                                                  job_.tile_points)
        .weigh(position);
  }

  PYINTERP_DEVICE void weigh_point(int p, Index number) const {
    const PointLocator<Index> locator(job_.geometry,
                                      static_cast<Index>(job_.geometry.first_point) + number);
    FillWeight<Real> fill;
    PYINTERP_KEEP_LOOP
    for (int axis = 0; axis < job_.geometry.axis_count; ++axis) {
      const double position = locator.position_on(job_.geometry.axes[axis]);
      AxisShares<Real> shares;
      if constexpr (HasSlopes) {
        shares = weigh_axis<1>(p, axis, position);
        shared_.outside_slopes[axis * job_.tile_points + p] = shares.outside_slope;
      } else if (kTaps == 0 && job_.geometry.axes[axis].derivative > 0) {
        shares = weigh_axis<kTaps == 0 ? kMaxDerivative : 0>(p, axis, position);
        fill.outside = 0;
      } else {
        shares = weigh_axis<0>(p, axis, position);
      }
      fill.add_axis(shares);
    }
    shared_.places[p] = {number, locator.source, locator.target, locator.gradient};
    shared_.fill_weights[p] = fill.total(job_.has_derivatives);
  }

  const PointJob& job_;
  const Thread& thread_;
  Shared& shared_;
};

}  // namespace pyinterp::device
