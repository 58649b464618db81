// Sampling by vote, on the point engine's linear taps.
#pragma once

#include "device/label/vote.hpp"
#include "device/point/tile.hpp"

namespace pyinterp::device {

template <class Kind, class Key>
struct VotePoints {
  using Points = PointTile<Kind, false>;
  using Shared = Points::Shared;
  static constexpr int kThreads = kPointThreads, kResidentGroups = 4;

  VotePointsJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    Points(job.points, thread, shared).for_each_point([&](const auto& point) {
      if (!point.exists) return;
      point.for_each_channel(
          [&](auto at) { return vote(point, at.data); },
          [&](auto at, const Winner& winner) { write(point, at.values, winner); });
    });
  }

  PYINTERP_DEVICE Winner vote(const Points::Point& point, Kind::Index channel) const {
    if (point.fill_weight != point.fill_weight) return {Winner::is_fill, 0};
    const Kind kind{job.points};
    const plan::LabelRules rules = job.items->rules;
    const auto ballot = [&](auto visit) {
      repeat<false>(kind.rows(), [&](int r) {
        const auto row = kind.row(point, r);
        repeat<true>(2, [&](int t) {
          const auto tap = point.tap(kind.axes() - 1, t);
          const Label label =
              load_label<Key>(job.points.data, rules.item_size, channel + row.offset + tap.offset);
          if (row.weight * tap.weight > 0)
            visit(label, static_cast<float>(row.weight * tap.weight));
        });
      });
    };
    return Vote<Key, decltype(ballot)>(rules, ballot, static_cast<float>(point.fill_weight))
        .count_in_registers(INT32_MAX);
  }

  PYINTERP_DEVICE void write(const Points::Point& point, Kind::Index offset,
                             const Winner& winner) const {
    if (point.fill_weight != point.fill_weight) {
      store_bits(job.points.values, job.items->target_size, offset, job.points.nan_bits[0]);
    } else {
      store_winner<double>(*job.items, job.points.values, offset, winner);
    }
  }
};

}  // namespace pyinterp::device
