// Votes among whole rows, each column by itself: for outer axes, and for many channels innermost.
#pragma once

#include "cpu/label/kernels.hpp"
#include "cpu/label/vote.hpp"
#include "cpu/simd/row_writer.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Item>
PYINTERP_INLINE void fill_row(std::byte* row, Index count, Label label) {
  constexpr int kAtOnce = kLanes<Item> < kMinLabelWidth ? kLanes<Item> : kMinLabelWidth;
  const auto items = broadcast<Vector<Item, kAtOnce>>(plan::item_of<Item>(label));
  for_each_block<kAtOnce>(count, [&](Index i) { store(row + i * sizeof(Item), items); });
}

// Calls vote_at(byte offset) for each vector of labels that it cannot simply copy.
template <class Item, class VoteAt>
PYINTERP_INLINE void copy_or_vote(const LabelRows& job, Index columns, VoteAt vote_at) {
  constexpr int kBytes = kLabelLanes * sizeof(Item);
  constexpr int kVectors = (kBytes + kVectorBytes - 1) / kVectorBytes;
  constexpr int kWords = kBytes / kVectors / 4;
  if constexpr (kLanes<Item> > kMinLabelWidth) {
    if (columns < kLanes<Item>) return for_each_block<kBytes>(columns * sizeof(Item), vote_at);
  }
  const std::byte* const source = job.source;
  const LabelTap *const rows = job.rows, *const end = rows + job.row_count;
  std::byte* const target = job.target;
  const int contested = job.fill_weight > 0 ? kAllLabelLanes : 0;
  for_each_block<kVectors * kVectorBytes>(columns * sizeof(Item), [&](Index at) PYINTERP_LAMBDA {
    Ints differences{};
    PYINTERP_UNROLL
    for (int k = 0; k < kVectors; ++k) {
      const std::byte* const column = source + at + k * kVectorBytes;
      const auto first = load<Ints>(column + rows->offset);
      store(target + at + k * kVectorBytes, first);
      for (const LabelTap* row = rows + 1; row < end; ++row) {
        differences |= first ^ load<Ints>(column + row->offset);
      }
    }
    for (int words = (lane_bits(differences == 0) ^ kAllLabelLanes) | contested; words;) {
      const int part = __builtin_ctz(words) / kWords;
      words &= ~(((1 << kWords) - 1) << part * kWords);
      vote_at(at + part * kBytes);
    }
  });
}

template <int Taps, class L>
PYINTERP_INLINE void finish_ballot(const LabelRows& job, L of_nearest_row,
                                   Ballot<Taps, L>& ballot) {
  ballot.has_fill = job.fill_weight > 0;
  ballot.fill_weight = broadcast<Floats>(static_cast<float>(job.fill_weight));
  ballot.favourite = of_nearest_row;
  ballot.is_nearest = !ballot.has_fill;
}

template <class Item, int Taps>
void vote_among_few_rows(const LabelRows& job, Index columns) {
  const std::byte* const nearest = job.source + nearest_row(job)->offset;
  copy_or_vote<Item>(job, columns, [&](Index at) PYINTERP_LAMBDA {
    Ballot<Taps, LabelsOf<Item>> ballot;
    PYINTERP_UNROLL
    for (int t = 0; t < Taps; ++t) {
      const LabelTap row = job.rows[min<Index>(t, job.row_count - 1)];
      ballot.labels[t] = load_labels<Item>(job.source + row.offset + at);
      ballot.weights[t] = broadcast<Floats>(t < job.row_count ? static_cast<float>(row.weight) : 0);
    }
    finish_ballot(job, load_labels<Item>(nearest + at), ballot);
    const auto rank_taps = [&](Ints* ranks, int) PYINTERP_LAMBDA {
      PYINTERP_UNROLL
      for (int t = 0; t < Taps; ++t) {
        ranks[t] = Ints{} + job.ranks[min<Index>(t, job.row_count - 1)].shortened();
      }
      ranks[Taps] = Ints{} + job.fill_rank.shortened();
    };
    store_labels<Item>(job.target + at, vote<Item>(*job.rules, ballot, rank_taps));
  });
}

// A border seldom has a third label, so each lane weighs two, and the tally takes the others.
template <class Item>
void vote_among_many_rows(const LabelRows& job, Index columns) {
  const LabelTap *const rows = job.rows, *const end = rows + job.row_count;
  const LabelTap* const nearest = nearest_row(job);
  copy_or_vote<Item>(job, columns, [&](Index at) PYINTERP_LAMBDA {
    const auto labels_of = [source = job.source + at](const LabelTap* row)
                               PYINTERP_LAMBDA { return load_labels<Item>(source + row->offset); };
    const LabelsOf<Item> first = labels_of(nearest);
    LabelsOf<Item> second = first;
    for (const LabelTap* row = rows; row < end; ++row) {
      const LabelsOf<Item> labels = labels_of(row);
      second = labels.unless(labels == first, second);
    }
    Ints sums[2] = {}, are_counted = ~Ints{};
    for (const LabelTap* row = rows; row < end; ++row) {
      const LabelsOf<Item> labels = labels_of(row);
      const Ints is_first = labels == first, is_second = labels == second;
      const Ints weight = Ints{} + fixed_weight(row->weight);
      sums[0] += is_first & weight;
      sums[1] += is_second & ~is_first & weight;
      are_counted &= is_first | is_second;
    }
    const auto share = [](Ints sum) {
      return __builtin_convertvector(sum, Floats) * static_cast<float>(1 / kWholeWeight);
    };
    Ballot<2, LabelsOf<Item>> ballot;
    ballot.labels[0] = first, ballot.weights[0] = share(sums[0]);
    ballot.labels[1] = second, ballot.weights[1] = share(sums[1]);
    finish_ballot(job, first, ballot);
    // The tally takes the ties that the nearest row does not win.
    int unranked = 0;
    const auto rank_taps = [&](Ints* ranks, int lanes) PYINTERP_LAMBDA {
      for (int t = 0; t < 3; ++t) ranks[t] = Ints{};
      unranked = lanes;
    };
    store_labels<Item>(job.target + at, vote<Item>(*job.rules, ballot, rank_taps));
    if (job.rules->kind != LabelKind::real && !job.rules->is_binary) {
      are_counted |= max(ballot.weights[0], ballot.weights[1]) > kClearMajority;
    }
    for_each_lane(lane_bits(~are_counted) | unranked, [&](int l) {
      const Index column = at + l * sizeof(Item);
      job.tally->add_taps(job.source + column, rows, job.row_count, 1);
      if (job.tally->count(job.fill_weight)) {
        job.tally->offer_fill(job.fill_rank);
        job.tally->offer_taps(job.source + column, rows, job.ranks, job.row_count, {});
      }
      store(job.target + column, plan::item_of<Item>(job.tally->elect()));
    });
  });
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
