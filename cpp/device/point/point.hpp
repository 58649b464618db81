// What the point kernels see of a point, whether it comes from a PointPatch or a PointTile:
//
//   exists, place, fill_weight       the rest is valid only if it exists
//   tap(axis, t), slope(axis, t), outside_slope(axis)
//   for_each_channel(read, use)      calls use(at, read(at)) for this thread's share of channels
#pragma once

#include "device/items.hpp"
#include "device/point/axis_taps.hpp"

namespace pyinterp::device {

// What a kernel is compiled for. Axes and Taps are 0 where they are counted at run time; where they
// are not, the loops unroll.
template <class RealType, class IndexType, class ItemType, int Axes, int Taps,
          bool IsSpline = false>
struct PointKind {
  using Real = RealType;
  using Index = IndexType;
  using Item = ItemType;  // of the source
  using Tap = PointTap<Real, Index>;
  template <int Order>
  using Weigher = AxisTaps<Real, Index, Taps, IsSpline, Order>;
  using Job = std::conditional_t<Axes != 0, PatchJob, PointJob>;
  static constexpr int kAxes = Axes, kTaps = Taps;
  // Of a fixed stencil. A row runs along the last axis.
  static constexpr int kRows = Axes == 3 ? Taps * Taps : Axes == 2 ? Taps : 1;

  const Job& job;

  PYINTERP_DEVICE int axes() const { return Axes ? Axes : job.geometry.axis_count; }
  PYINTERP_DEVICE int taps() const { return Taps ? Taps : static_cast<int>(job.taps.divisor); }
  PYINTERP_DEVICE int rows() const { return Axes ? kRows : job.tap_rows; }

  // Calls visit(axis, tap) for the first `axis_count` axes, whose taps `number` counts through.
  template <class Visit>
  PYINTERP_DEVICE void for_each_factor(int axis_count, int number, Visit visit) const {
    repeat<Axes != 0>(axis_count, [&](int done) {
      const int t = Taps ? number % greater(Taps, 1) : take_digit(number, job.taps);
      if (Taps) number /= greater(Taps, 1);
      visit(axis_count - 1 - done, t);
    });
  }

  // The product of one tap from each axis but the last.
  template <class Point>
  PYINTERP_DEVICE Tap row(const Point& point, int number) const {
    Tap product{0, 1};
    for_each_factor(axes() - 1, number, [&](int axis, int t) {
      const Tap factor = point.tap(axis, t);
      product = {product.offset + factor.offset, product.weight * factor.weight};
    });
    return product;
  }

  PYINTERP_DEVICE Real load_source(Index channel, Index tap) const {
    return load_item<Real, Item>(job.source, job.source_dtype, channel + tap);
  }

  PYINTERP_DEVICE Real load_target(Index offset) const {
    return load_item<Real>(job.target, job.target_dtype, offset);
  }

  // A patch kernel's target is of its source's dtype, or float32.
  PYINTERP_DEVICE void store_target(Index offset, Real value) const {
    if constexpr (Axes == 0) {
      store_item(job.target, job.target_dtype, offset,
                 job.rounds_away ? math::round(value) : value);
    } else if (std::is_same_v<Item, float> || job.target_dtype == DType::float32) {
      store_item<float>(job.target, job.target_dtype, offset, value);
    } else {
      store_item<Item>(job.target, job.target_dtype, offset, value);
    }
  }

  PYINTERP_DEVICE Real fill(Index channel) const {
    if constexpr (Axes != 0) return job.geometry.fill;
    return static_cast<Real>(job.fill[channel & 1]);
  }

  // What a sample is before its taps are added, times `scale`.
  PYINTERP_DEVICE Real stand_in(Real fill_weight, Index channel, Real scale) const {
    if (fill_weight == 0) return 0;
    if (fill_weight == fill_weight) return fill_weight * scale * fill(channel);
    if constexpr (Axes != 0) return scale * job.geometry.nan_result;
    return scale * static_cast<Real>(job.nan_result);
  }
};

// A point's number within the launch, and its offsets.
template <class Index>
struct PointPlace {
  Index number, source, target, gradient;
};

// `channel` is for its parity, which picks a fill value. Patches have only one.
template <class Index>
struct ChannelPlace {
  Index channel, source, target;
};

// Gathers the axes' shares into the weight of the fill value.
template <class Real>
struct FillWeight {
  Real inside = 1, outside = 0;

  PYINTERP_DEVICE void add_axis(const AxisShares<Real>& shares) {
    outside += inside * shares.outside;
    inside *= shares.inside;
  }

  // NaN if the position is. All the weights sum to one, and their derivatives to zero.
  PYINTERP_DEVICE Real total(bool has_derivatives) const {
    return inside != inside ? inside : inside == 0 ? Real(!has_derivatives) : outside;
  }
};

// A weight of zero hides even NaN.
template <class Real>
PYINTERP_DEVICE Real add_product(Real weight, Real value, Real sum) {
  const Real added = math::fma(weight, value, sum);
  return weight != 0 ? added : sum;
}

}  // namespace pyinterp::device
