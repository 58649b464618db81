// Sampling's transpose.
#pragma once

#include "device/point/patch.hpp"

namespace pyinterp::device {

template <class Kind>
struct SplatPoints {
  using Points = GroupPoints<Kind>;
  using Shared = Points::Shared;
  using Real = Kind::Real;
  using Index = Kind::Index;
  static constexpr int kThreads = kPointThreads, kResidentGroups = Points::kResidentGroups;

  Kind::Job job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Points points(job, thread, shared);
    points.for_each_point([&](const auto& point) {
      if (!point.exists) return;
      if (job.tallies && points.lane.index == 0) tally(point);
      spread(point);
    });
  }

  // Points with no weight, such as those outside, add nothing and do not count.
  template <class Point>
  PYINTERP_DEVICE void tally(const Point& point) const {
    const Kind kind{job};
    Index window = point.place.source;
    bool has_weight = true;
    repeat<Kind::kAxes != 0>(kind.axes(), [&](int axis) {
      bool weighs = false;
      repeat<Kind::kTaps != 0>(kind.taps(),
                               [&](int t) { weighs |= point.tap(axis, t).weight != 0; });
      has_weight &= weighs;
      window += point.tap(axis, 0).offset;
    });
    if (!has_weight) return;
    // The higher bits are folded in, so that a column or a channel's stride spreads out too.
    const auto bits = static_cast<std::uint32_t>(window);
    const std::uint32_t mask = (1u << job.log2_tallies) - 1;
    atomic_add(job.tallies + ((bits + (bits >> job.log2_tallies)) & mask), 1.0f);
  }

  template <class Point>
  PYINTERP_DEVICE void spread(const Point& point) const {
    const Kind kind{job};
    const auto add_taps = [&](auto at, Real value) {
      repeat<Kind::kAxes != 0>(kind.rows(), [&](int r) {
        const auto row = kind.row(point, r);
        repeat<Kind::kTaps != 0>(kind.taps(), [&](int t) {
          const auto tap = point.tap(kind.axes() - 1, t);
          const Real weight = row.weight * tap.weight;
          if (weight != 0) add(at.source + row.offset + tap.offset, weight * value);
        });
      });
    };
    point.for_each_channel([&](auto at) { return kind.load_target(at.target); }, add_taps);
  }

  PYINTERP_DEVICE void add(Index offset, Real addend) const {
    if (job.has_wide_sums) {
      atomic_add(static_cast<double*>(job.source) + offset, static_cast<double>(addend));
    } else {
      atomic_add(static_cast<float*>(job.source) + offset, static_cast<float>(addend));
    }
  }
};

}  // namespace pyinterp::device
