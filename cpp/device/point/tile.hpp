// A group's points. Each is weighed once, into shared memory, and then the group's threads sweep
// points and channels in whichever order the arrays lie in.
#pragma once

#include "device/items.hpp"
#include "device/lanes.hpp"
#include "device/point/axis_taps.hpp"
#include "device/point/positions.hpp"

namespace pyinterp::device {

// What a kernel is compiled for. Axes and Taps are 0 where they are counted at run time; where they
// are not, the loops unroll.
template <class RealType, class IndexType, class ItemType, int Axes, int Taps>
struct PointKind {
  using Real = RealType;
  using Index = IndexType;
  using Item = ItemType;  // of the data
  static constexpr int kAxes = Axes, kTaps = Taps;
  // Any filter to any derivative takes up to 168 registers, and the others 64.
  static constexpr int kResidentGroups = Taps == 0 || sizeof(Real) == 8 ? 3 : 8;
};

// A weight of zero hides even NaN. It picks the value and not the sum, so that loads stay out of
// branches and can all be in flight at once.
template <class Real>
PYINTERP_DEVICE Real add_product(Real weight, Real value, Real sum) {
  return math::fma(weight, weight != 0 ? value : Real(0), sum);
}

template <class Kind, bool HasSlopes = false>
class PointTile {
 public:
  using Real = Kind::Real;
  using Index = Kind::Index;
  using Tap = PointTap<Real, Index>;
  static constexpr int kAxes = Kind::kAxes, kTaps = Kind::kTaps;
  static constexpr int kSlots =
      kAxes ? kAxes * kTaps * kPointThreads : tap_capacity(sizeof(Tap) == 8);

  struct Point {
    Index data, values, gradient;
    Real fill_weight;  // NaN if the position is
  };
  struct Offsets {
    Index data, values;
  };
  // Points change fastest, so that neighbouring threads use different banks.
  struct Shared {
    Tap taps[kSlots];
    Point points[kPointThreads];
    Real slopes[HasSlopes ? kSlots : 1];
    Real outside_slopes[HasSlopes ? kSlots / 2 : 1];  // for each axis
  };

  const Index first;  // within the launch
  const int count;
  const Lane lane;

  // The whole group must make it.
  PYINTERP_DEVICE PointTile(const PointJob& job, const Thread& thread, Shared& shared)
      : first(static_cast<Index>(thread.group) * job.tile_points),
        count(static_cast<int>(
            lesser<Index>(job.tile_points, static_cast<Index>(job.geometry.point_count) - first))),
        lane(thread, job.lanes, kPointThreads),
        job_(job),
        shared_(shared) {
    if (thread.index < count) weigh_point(thread.index);
    thread.barrier();
  }

  PYINTERP_DEVICE int axes() const { return kAxes ? kAxes : job_.geometry.axis_count; }
  PYINTERP_DEVICE int taps() const { return kTaps ? kTaps : static_cast<int>(job_.taps.divisor); }
  PYINTERP_DEVICE int rows() const {
    return kAxes == 2 ? kTaps : kAxes == 3 ? kTaps * kTaps : job_.tap_rows;
  }
  PYINTERP_DEVICE int points_at_once() const { return kPointThreads >> job_.lanes.log2_lanes; }

  PYINTERP_DEVICE Point point(int p) const { return shared_.points[p]; }
  PYINTERP_DEVICE Tap tap(int p, int axis, int t) const { return shared_.taps[slot(p, axis, t)]; }
  PYINTERP_DEVICE Real slope(int p, int axis, int t) const {
    return shared_.slopes[slot(p, axis, t)];
  }
  PYINTERP_DEVICE Real outside_slope(int p, int axis) const {
    return shared_.outside_slopes[axis * pitch() + p];
  }

  // Calls visit(axis, tap) for the first `axis_count` axes, whose taps `number` counts through.
  template <class Visit>
  PYINTERP_DEVICE void for_each_factor(int axis_count, int number, Visit visit) const {
    repeat<kAxes != 0>(axis_count, [&](int done) {
      const int t = kTaps ? number % greater(kTaps, 1) : take_digit(number, job_.taps);
      if (kTaps) number /= greater(kTaps, 1);
      visit(axis_count - 1 - done, t);
    });
  }

  // Calls visit(channel, offsets) for this thread's share of a point's channels.
  template <class Visit>
  PYINTERP_DEVICE void for_each_channel(const Point& at, Visit visit) const {
    PYINTERP_KEEP_LOOP
    for (Index channel = lane.index; channel < static_cast<Index>(job_.channels);
         channel += lane.count) {
      Offsets offsets{at.data, at.values};
      const auto move = [&](const PointJob::Carried& dim, Index index) {
        offsets.data += index * static_cast<Index>(dim.data_stride);
        offsets.values += index * static_cast<Index>(dim.values_stride);
      };
      Index rest = channel;
      PYINTERP_KEEP_LOOP
      for (int d = job_.carried_count - 1; d > 0; --d) {
        move(job_.carried[d], take_digit(rest, job_.carried[d].size));
      }
      move(job_.carried[0], rest);
      visit(channel, offsets);
    }
  }

  PYINTERP_DEVICE Real load_data(Index offset) const {
    return load_item<Real, typename Kind::Item>(job_.data, job_.data_dtype, offset);
  }

  PYINTERP_DEVICE Real fill(Index channel) const {
    return static_cast<Real>(job_.fill[channel & 1]);
  }

 private:
  PYINTERP_DEVICE int pitch() const { return kAxes ? kPointThreads : job_.tile_points; }
  PYINTERP_DEVICE int slot(int p, int axis, int t) const {
    return (axis * taps() + t) * pitch() + p;
  }

  template <int Order>
  PYINTERP_DEVICE AxisShares<Real> weigh_axis(int p, int axis, double position) const {
    const int at = slot(p, axis, 0);
    return AxisTaps<Real, Index, kTaps, Order>(job_, job_.geometry.axes[axis], shared_.taps + at,
                                               shared_.slopes + (HasSlopes ? at : 0), pitch())
        .weigh(position);
  }

  PYINTERP_DEVICE void weigh_point(int p) const {
    const PointLocator<Index> locator(job_.geometry,
                                      static_cast<Index>(job_.geometry.first_point) + first + p);
    Real inside = 1, outside = 0;
    PYINTERP_KEEP_LOOP
    for (int axis = 0; axis < axes(); ++axis) {
      const double position = locator.position_on(job_.geometry.axes[axis]);
      AxisShares<Real> shares;
      if constexpr (HasSlopes) {
        shares = weigh_axis<1>(p, axis, position);
        shared_.outside_slopes[axis * pitch() + p] = shares.outside_slope;
      } else if (kTaps == 0 && job_.geometry.axes[axis].derivative > 0) {
        shares = weigh_axis<kTaps == 0 ? kMaxDerivative : 0>(p, axis, position);
        outside = 0;
      } else {
        shares = weigh_axis<0>(p, axis, position);
      }
      outside += inside * shares.outside;
      inside *= shares.inside;
    }
    // All the weights sum to one, and their derivatives to zero.
    const Real fill_weight = inside != inside ? inside
                             : inside == 0    ? Real(!job_.has_derivatives)
                                              : outside;
    shared_.points[p] = {locator.data, locator.values, locator.gradient, fill_weight};
  }

  const PointJob& job_;
  Shared& shared_;
};

}  // namespace pyinterp::device
