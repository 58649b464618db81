// Sampling, and copying the nearest sample.
#pragma once

#include "device/point/patch.hpp"
#include "plan/overflow.hpp"

namespace pyinterp::device {

// Calls Action::visit(kind, point) for each point.
template <class Kind, class Action>
struct VisitPoints {
  using Points = GroupPoints<Kind>;
  using Shared = Points::Shared;
  static constexpr int kThreads = kPointThreads, kResidentGroups = Points::kResidentGroups;

  Kind::Job job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Kind kind{job};
    Points(job, thread, shared).for_each_point([&](const auto& point) {
      if (!point.exists) return;
      Action::visit(kind, point);
    });
  }
};

struct Sample {
  template <class Kind, class Point>
  PYINTERP_DEVICE static void visit(const Kind& kind, const Point& point) {
    using Real = Kind::Real;
    const auto sum_taps = [&](auto at) {
      constexpr auto kScale = Real(kDeviceScale);
      Real total = kind.stand_in(point.fill_weight, at.channel, kScale);
      repeat<Kind::kAxes != 0>(kind.rows(), [&](int r) {
        const auto row = kind.row(point, r);
        Real sum = 0;
        repeat<Kind::kTaps != 0>(kind.taps(), [&](int t) {
          const auto tap = point.tap(kind.axes() - 1, t);
          sum = add_product(tap.weight,
                            kind.load_source(at.source, row.offset + tap.offset) * kScale, sum);
        });
        total = add_product(row.weight, sum, total);
      });
      return scaled_back<Real, true>(total);
    };
    point.for_each_channel(sum_taps,
                           [&](auto at, Real total) { kind.store_target(at.target, total); });
  }
};

struct Copy {
  template <class Kind, class Point>
  PYINTERP_DEVICE static void visit(const Kind& kind, const Point& point) {
    const auto& job = kind.job;
    const auto tap = kind.row(point, 0).offset + point.tap(kind.axes() - 1, 0).offset;
    const auto* const stand_ins =
        point.fill_weight == point.fill_weight ? job.fill_bits : job.nan_bits;
    with_item_bits(job.source_dtype, [&](auto bits) {
      using Bits = decltype(bits);
      point.for_each_channel(
          [&](auto at) { return static_cast<const Bits*>(job.source)[at.source + tap]; },
          [&](auto at, Bits sample) {
            static_cast<Bits*>(job.target)[at.target] =
                point.fill_weight == 0 ? sample : static_cast<Bits>(stand_ins[at.channel & 1]);
          });
    });
  }
};

template <class Kind>
using SamplePoints = VisitPoints<Kind, Sample>;
template <class Kind>
using CopyPoints = VisitPoints<Kind, Copy>;

}  // namespace pyinterp::device
