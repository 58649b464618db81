// Sampling by vote, on the point engine's linear taps.
#pragma once

#include "device/label/vote.hpp"
#include "device/point/tile.hpp"

namespace pyinterp::device {

// The ballot of one channel of one point.
template <class Kind, class Key>
struct PointTaps {
  using Index = Kind::Index;

  const PointJob& job;
  const PointTile<Kind, false>::Point& point;
  Index channel;
  int item_size;

  template <class Visit>
  PYINTERP_DEVICE void for_each_weight(Visit visit) const {
    for_each_tap([&](int, Label label, float weight) { visit(label, weight); });
  }

  template <class Visit>
  PYINTERP_DEVICE Rank for_each_rank(Visit visit) const {
    const PointGeometry& geometry = job.geometry;
    const PointLocator<Index> locator(
        geometry, static_cast<Index>(geometry.first_point) + point.place.number);
    // Each tap finds its ranks again, as a table of them would not stay in registers.
    const auto ranks_on = [&](int axis) {
      return rank_axis(axis, locator.position_on(geometry.axes[axis]));
    };
    for_each_tap([&](int number, Label label, float) {
      Rank rank{};
      Kind{job}.for_each_factor(geometry.axis_count, number, [&](int axis, int t) {
        const AxisRanks ranks = ranks_on(axis);
        rank.order += t == 0 ? ranks.lower : ranks.upper;
      });
      visit(label, rank);
    });
    std::int32_t of_fill = plan::kLastShortRank;
    PYINTERP_KEEP_LOOP
    for (int axis = 0; axis < geometry.axis_count; ++axis) {
      of_fill = lesser(of_fill, ranks_on(axis).of_fill);
    }
    return {0, of_fill};
  }

  template <class Visit>
  PYINTERP_DEVICE void for_each_tap(Visit visit) const {
    const Kind kind{job};
    repeat<false>(kind.rows(), [&](int r) {
      const auto row = kind.row(point, r);
      repeat<true>(2, [&](int t) {
        const auto tap = point.tap(kind.axes() - 1, t);
        const Label label =
            load_label<Key>(job.source, item_size, channel + row.offset + tap.offset);
        if (row.weight * tap.weight > 0)
          visit(2 * r + t, label, static_cast<float>(row.weight * tap.weight));
      });
    });
  }

  // Short ranks, as on the CPU.
  struct AxisRanks {
    std::int32_t lower, upper, of_fill;
  };

  PYINTERP_DEVICE AxisRanks rank_axis(int index, double position) const {
    const PointAxis& axis = job.geometry.axes[index];
    const double whole = math::floor(position);
    const double fraction = position - whole >= 0 ? position - whole : 0;
    const bool is_up = fraction >= job.lowest_tie;
    const auto way = static_cast<std::int32_t>(
        math::rint((2 * static_cast<float>(fraction) - 1) * plan::kDistanceParts));
    const int step = plan::order_step(job.geometry.axes, job.geometry.axis_count, index);
    const std::int32_t lower = is_up ? way * plan::kShortOrders + step : 0;
    const std::int32_t upper = is_up ? 0 : greater(-way, 1) * plan::kShortOrders - step;

    std::int32_t alone = 0;  // of a tap that has all the weight inside
    std::int32_t of_fill = plan::kLastShortRank;
    const bool weighs_fill = traits_of(axis.boundary.taps).weighs_fill;
    if (weighs_fill && whole < 0) {
      alone = upper, of_fill = lower;
    } else if (weighs_fill && position > static_cast<double>(axis.size - 1)) {
      alone = lower, of_fill = upper;
    }
    const bool has_both = point.tap(index, 0).weight > 0 && point.tap(index, 1).weight > 0;
    return {has_both ? lower : alone, has_both ? upper : alone, of_fill};
  }
};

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
          [&](auto at) { return vote(point, at.source); },
          [&](auto at, const Winner& winner) { write(point, at.target, winner); });
    });
  }

  PYINTERP_DEVICE Winner vote(const Points::Point& point, Kind::Index channel) const {
    if (point.fill_weight != point.fill_weight) return {Winner::is_fill, 0};
    const plan::LabelRules rules = job.items->rules;
    const PointTaps<Kind, Key> ballot{job.points, point, channel, rules.item_size};
    return Vote<Key, PointTaps<Kind, Key>>(rules, ballot, static_cast<float>(point.fill_weight))
        .count_in_registers(INT32_MAX);
  }

  PYINTERP_DEVICE void write(const Points::Point& point, Kind::Index offset,
                             const Winner& winner) const {
    if (point.fill_weight != point.fill_weight) {
      store_bits(job.points.target, job.items->target_size, offset, job.points.nan_bits[0]);
    } else {
      store_winner<double>(*job.items, job.points.target, offset, winner);
    }
  }
};

}  // namespace pyinterp::device
