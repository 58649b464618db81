// Resizing by vote, with a thread for each target.
#pragma once

#include "device/indexing.hpp"
#include "device/label/vote.hpp"

namespace pyinterp::device {

// The ballot of one target.
template <class Key>
class TargetTaps {
 public:
  std::int64_t target = 0;
  float fill_weight = 0;

  PYINTERP_DEVICE TargetTaps(const ResizeLabelsJob& job, std::int64_t number)
      : job_(job), number_(number) {
    int resized = 0;
    for_each_dim([&](const ResizeLabelsJob::Dim& dim, std::int64_t index) {
      source_ += index * dim.source_stride;
      target += index * dim.target_stride;
      if (!dim.rows) return;
      const LabelRow row = dim.rows[index];
      fill_weight += (1 - fill_weight) * row.fill_weight;
      repeat<true>(kKeptRows, [&](int k) { rows_[k] = k == resized ? row : rows_[k]; });
      if (resized++ >= kKeptRows) outer_taps_ *= row.end - row.begin;
    });
    has_outer_rows_ = resized > kKeptRows;
  }

  template <class Visit>
  PYINTERP_DEVICE void for_each_weight(Visit visit) const {
    for_each_tap<false>([&](Label label, const Product& tap) { visit(label, tap.weight); });
  }

  template <class Visit>
  PYINTERP_DEVICE Rank for_each_rank(Visit visit) const {
    for_each_tap<true>([&](Label label, const Product& tap) { visit(label, tap.rank); });
    Rank of_fill = Rank::last();
    if (fill_weight == 0) return of_fill;
    for_each_dim([&](const ResizeLabelsJob::Dim& dim, std::int64_t index) {
      if (!dim.rows || dim.rows[index].fill_weight == 0) return;
      of_fill = of_fill.or_lower(job_.ranks[dim.rows[index].fill_rank]);
    });
    return of_fill;
  }

 private:
  static constexpr int kKeptRows = ResizeLabelsJob::kKeptRows;

  // Of a tap on each of some dims.
  struct Product {
    std::int64_t offset;
    float weight;
    Rank rank;
  };

  template <bool IsRanked>
  PYINTERP_DEVICE Product times(const Product& outer, std::int64_t t) const {
    const LabelTap tap = job_.taps[t];
    return {outer.offset + tap.offset, outer.weight * tap.weight,
            IsRanked ? outer.rank + job_.ranks[t] : Rank{}};
  }

  template <bool IsRanked, class Visit>
  PYINTERP_DEVICE void for_each_tap(Visit visit) const {
    PYINTERP_KEEP_LOOP
    for (std::int64_t n = 0; n < outer_taps_; ++n) {
      for_each_product<IsRanked, kKeptRows - 1>(outer_tap<IsRanked>(n), [&](const Product& tap) {
        visit(load_label<Key>(job_.source, job_.items.rules.item_size, tap.offset), tap);
      });
    }
  }

  // The innermost first.
  template <class Visit>
  PYINTERP_DEVICE void for_each_dim(Visit visit) const {
    std::int64_t rest = number_;
    PYINTERP_KEEP_LOOP
    for (int d = job_.dim_count - 1; d >= 0; --d) {
      visit(job_.dims[d], take_digit(rest, job_.dims[d].size));
    }
  }

  template <bool IsRanked, int Row, class Visit>
  PYINTERP_DEVICE void for_each_product(const Product& outer, Visit visit) const {
    PYINTERP_KEEP_LOOP
    for (int t = rows_[Row].begin; t < rows_[Row].end; ++t) {
      if constexpr (Row == 0) {
        visit(times<IsRanked>(outer, t));
      } else {
        for_each_product<IsRanked, Row - 1>(times<IsRanked>(outer, t), visit);
      }
    }
  }

  // `number` counts through the taps of the rows that are not kept.
  template <bool IsRanked>
  PYINTERP_DEVICE Product outer_tap(std::int64_t number) const {
    Product tap{source_, 1, {}};
    if (!has_outer_rows_) return tap;
    int resized = 0;
    for_each_dim([&](const ResizeLabelsJob::Dim& dim, std::int64_t index) {
      if (!dim.rows || resized++ < kKeptRows) return;
      const LabelRow row = dim.rows[index];
      tap = times<IsRanked>(tap, row.begin + number % (row.end - row.begin));
      number /= row.end - row.begin;
    });
    return tap;
  }

  const ResizeLabelsJob& job_;
  std::int64_t number_, source_ = 0, outer_taps_ = 1;
  bool has_outer_rows_;
  LabelRow rows_[kKeptRows] = {{0, 1, 0, 0}, {0, 1, 0, 0}, {0, 1, 0, 0}};
};

template <class Key, class Real>
struct ResizeLabels {
  static constexpr int kThreads = 128, kResidentGroups = 4;
  // After these, a hash table is faster.
  static constexpr int kPassesBeforeTally = 8;

  ResizeLabelsJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread) const {
    const auto number = item_number<std::int64_t>(thread, *this);
    if (number >= job.targets) return;
    const TargetTaps<Key> taps(job, number);
    const Winner winner = Vote<Key, TargetTaps<Key>>(job.items.rules, taps, taps.fill_weight)
                              .count_in_registers(job.tallies ? kPassesBeforeTally : INT32_MAX);
    if (job.tallies) job.is_undecided[number] = winner.outcome == Winner::is_undecided;
    store_winner<Real>(job.items, job.target, taps.target, winner);
  }
};

// Settles what ResizeLabels left undecided.
template <class Real>
struct TallyLabels {
  using Key = plan::LabelKey;
  static constexpr int kThreads = 32, kResidentGroups = 4;

  ResizeLabelsJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread) const {
    const auto tally = item_number<std::int64_t>(thread, *this);
    if (tally >= job.tally_count) return;
    for (std::int64_t number = tally; number < job.targets; number += job.tally_count) {
      if (!job.is_undecided[number]) continue;
      const TargetTaps<Key> taps(job, number);
      store_winner<Real>(
          job.items, job.target, taps.target,
          Vote<Key, TargetTaps<Key>>(job.items.rules, taps, taps.fill_weight)
              .count_in_table(job.tallies + (tally << job.log2_slots), job.log2_slots));
    }
  }
};

}  // namespace pyinterp::device
