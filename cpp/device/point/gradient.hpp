// The gradient of the positions. The channels are summed first, into one "moment" for each tap, so
// that the filters' slopes are applied once however many channels there are.
#pragma once

#include "device/point/patch.hpp"

namespace pyinterp::device {

template <class Kind>
struct DifferentiatePoints {
  using Points = GroupPoints<Kind, true>;
  using Point = Points::Point;
  using Real = Kind::Real;
  using Index = Kind::Index;
  static constexpr int kThreads = kPointThreads, kResidentGroups = Points::kResidentGroups;
  // One sweep over the channels makes the moments of kRows rows, if kTaps is known.
  static constexpr int kAxes = Kind::kAxes, kTaps = Kind::kTaps, kRows = Kind::kRows;

  struct Shared {
    typename Points::Shared points;
    Real gradients[kAxes ? kAxes : kMaxSampledAxes][kThreads];
  };

  Kind::Job job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Kind kind{job};
    const Points points(job, thread, shared.points);
    points.for_each_point([&](const Point& point) {
      Real in_registers[kAxes ? kAxes : 1];
      const auto in_shared = [&](int axis) -> Real& {
        return shared.gradients[axis][thread.index];
      };
      const auto gradient = [&](int axis) -> Real& {
        return kAxes ? in_registers[axis] : in_shared(axis);
      };
      repeat<kAxes != 0>(kind.axes(), [&](int axis) { gradient(axis) = 0; });
      if (point.exists) {
        repeat<kAxes != 0>(kind.rows() / kRows,
                           [&](int sweep) { add_rows(point, sweep * kRows, gradient); });
        if (job.has_fill) add_fill(point, gradient);
      }
      if (points.lane.count > 1) {
        repeat<true>(kAxes, [&](int axis) { in_shared(axis) = gradient(axis); });
        sum_lanes(thread, points.lane, shared.gradients, kind.axes());
        repeat<true>(kAxes, [&](int axis) { gradient(axis) = in_shared(axis); });
        thread.barrier();
      }
      if (point.exists && points.lane.index == 0) write(point, gradient);
    });
  }

  // Of Count taps in one sweep. Taps are numbered row by row.
  template <int Count>
  PYINTERP_DEVICE void find_moments(const Point& point, int first_tap,
                                    Real (&moments)[Count]) const {
    struct Terms {
      Real cotangent, samples[Count];
    };
    const Kind kind{job};
    Index offsets[Count] = {};
    repeat<true>(Count, [&](int m) {
      moments[m] = 0;
      kind.for_each_factor(kind.axes(), first_tap + m,
                           [&](int axis, int t) { offsets[m] += point.tap(axis, t).offset; });
    });
    const auto read = [&](auto at) {
      Terms terms;
      repeat<true>(Count,
                   [&](int m) { terms.samples[m] = kind.load_source(at.source, offsets[m]); });
      terms.cotangent = kind.load_target(at.target);
      return terms;
    };
    // A cotangent of zero hides even NaN, so that a loss can mask what it does not want.
    point.for_each_channel(read, [&](auto, const Terms& terms) {
      repeat<true>(Count, [&](int m) {
        moments[m] = add_product(terms.cotangent, terms.samples[m], moments[m]);
      });
    });
  }

  // Each row is summed before it is weighed, so that slopes cancel before they are rounded again.
  template <class Gradient>
  PYINTERP_DEVICE void add_rows(const Point& point, int first_row, Gradient gradient) const {
    const Kind kind{job};
    const int last = kind.axes() - 1;
    Real moments[kTaps ? kRows * kTaps : 1];
    if (kTaps > 0) find_moments(point, first_row * kTaps, moments);
    repeat<true>(kRows, [&](int r) {
      Real weighed = 0, sloped = 0;
      repeat<kTaps != 0>(kind.taps(), [&](int t) {
        if (kTaps == 0) find_moments(point, first_row * kind.taps() + t, moments);
        const Real moment = moments[kTaps ? r * kTaps + t : 0];
        weighed = add_product(point.tap(last, t).weight, moment, weighed);
        sloped = add_product(point.slope(last, t), moment, sloped);
      });
      repeat<kAxes != 0>(kind.axes(), [&](int moved) {
        Real weight = 1;
        kind.for_each_factor(last, first_row + r, [&](int axis, int t) {
          weight *= axis == moved ? point.slope(axis, t) : point.tap(axis, t).weight;
        });
        gradient(moved) = add_product(weight, moved == last ? sloped : weighed, gradient(moved));
      });
    });
  }

  // Moving along an axis trades weight with the fill value, as far as the other axes are inside.
  template <class Gradient>
  PYINTERP_DEVICE void add_fill(const Point& point, Gradient gradient) const {
    const Kind kind{job};
    bool meets_fill = false;
    repeat<kAxes != 0>(kind.axes(),
                       [&](int axis) { meets_fill |= point.outside_slope(axis) != 0; });
    if (!meets_fill) return;
    Real moment = 0;
    point.for_each_channel([&](auto at) { return kind.load_target(at.target); },
                           [&](auto at, Real cotangent) {
                             moment = add_product(cotangent, kind.fill(at.channel), moment);
                           });
    repeat<kAxes != 0>(kind.axes(), [&](int moved) {
      Real slope = point.outside_slope(moved);
      if (slope == 0) return;
      repeat<kAxes != 0>(kind.axes(), [&](int axis) {
        Real inside = 0;
        repeat<kTaps != 0>(kind.taps(), [&](int t) { inside += point.tap(axis, t).weight; });
        if (axis != moved) slope *= inside;
      });
      gradient(moved) = add_product(slope, moment, gradient(moved));
    });
  }

  template <class Gradient>
  PYINTERP_DEVICE void write(const Point& point, Gradient gradient) const {
    repeat<kAxes != 0>(Kind{job}.axes(), [&](int index) {
      const PointAxis& axis = job.geometry.axes[index];
      if (job.position_gradient) {
        const Index at =
            axis.component * static_cast<Index>(job.geometry.point_count) + point.place.number;
        static_cast<Real*>(job.position_gradient)[at] = gradient(index);
      }
      if (!job.coords_gradient) return;
      const Index at =
          point.place.gradient + axis.component * static_cast<Index>(job.gradient_component_stride);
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
