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

template <class Item, int Taps>
void vote_among_few_rows(const LabelRows& job, Index columns) {
  copy_or_vote<Item>(job, columns, [&](Index at) PYINTERP_LAMBDA {
    LabelsOf<Item> labels[Taps];
    Floats weights[Taps];
    PYINTERP_UNROLL
    for (int t = 0; t < Taps; ++t) {
      const LabelTap row = job.rows[min<Index>(t, job.row_count - 1)];
      labels[t] = load_labels<Item>(job.source + row.offset + at);
      weights[t] = broadcast<Floats>(t < job.row_count ? static_cast<float>(row.weight) : 0);
    }
    const Floats fill = broadcast<Floats>(static_cast<float>(job.fill_weight));
    store_labels<Item>(job.target + at, vote<Taps>(*job.rules, labels, weights,
                                                   job.fill_weight > 0 ? &fill : nullptr));
  });
}

// A border seldom has a third label, so each lane weighs two, and the tally takes the others.
template <class Item>
void vote_among_many_rows(const LabelRows& job, Index columns) {
  const LabelTap *const rows = job.rows, *const end = rows + job.row_count;
  copy_or_vote<Item>(job, columns, [&](Index at) PYINTERP_LAMBDA {
    const auto labels_of = [source = job.source + at](const LabelTap* row)
                               PYINTERP_LAMBDA { return load_labels<Item>(source + row->offset); };
    const LabelsOf<Item> first = labels_of(rows);
    LabelsOf<Item> second = first;
    for (const LabelTap* row = rows + 1; row < end; ++row) {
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
    const LabelsOf<Item> candidates[] = {first, second};
    const auto share = [](Ints sum) {
      return __builtin_convertvector(sum, Floats) * static_cast<float>(1 / kWholeWeight);
    };
    const Floats weights[] = {share(sums[0]), share(sums[1])};
    const Floats fill = broadcast<Floats>(static_cast<float>(job.fill_weight));
    store_labels<Item>(job.target + at, vote<2>(*job.rules, candidates, weights,
                                                job.fill_weight > 0 ? &fill : nullptr));
    if (job.rules->kind != LabelKind::real) {
      are_counted |= max(weights[0], weights[1]) > kClearMajority;
    }
    for_each_lane(lane_bits(~are_counted), [&](int l) {
      const Index column = at + l * sizeof(Item);
      job.tally->add_taps(job.source + column, rows, job.row_count, 1);
      store(job.target + column, plan::item_of<Item>(job.tally->elect(job.fill_weight)));
    });
  });
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
