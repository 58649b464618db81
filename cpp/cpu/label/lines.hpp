// Votes along the innermost axis. Targets are first copied from the source, with no branch on the
// data, and those near a border are listed. Only they are then voted on.
#pragma once

#include "cpu/label/borders.hpp"
#include "cpu/label/columns.hpp"
#include "cpu/label/window_vote.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

PYINTERP_INLINE int first_of_block(int block, int targets) {
  return min(block * kLabelLanes, targets - kLabelLanes);
}

// Returns the number of contested blocks, and lists their first targets.
template <class Item>
int copy_blocks(const LabelRows& job, const LabelLine& line, const std::uint8_t* borders,
                std::int32_t* contested) {
  constexpr int kAtOnce = sizeof(Item) == 8 ? kLanes<Item> : kLabelLanes;
  const std::byte* const source = job.source + job.rows->offset;
  std::byte* const target = job.target;
  const ColumnSpan* const spans = line.block_spans;
  const bool reaches_fill = job.fill_weight > 0;
  int count = 0;
  for (int b = 0, blocks = line.blocks, targets = line.targets; b < blocks; ++b) {
    const int first = first_of_block(b, targets);
    const ColumnSpan span = spans[b];
    const auto items =
        broadcast<Vector<Item, kAtOnce>>(load<Item>(source + span.centre * sizeof(Item)));
    PYINTERP_UNROLL
    for (int l = 0; l < kLabelLanes; l += kAtOnce)
      store(target + (first + l) * sizeof(Item), items);
    contested[count] = first;
    count += has_border(borders, span) | reaches_fill;
  }
  return count;
}

// The same for the targets of contested blocks.
template <class Item>
int copy_targets(const LabelRows& job, const LabelLine& line, const std::uint8_t* borders,
                 const std::int32_t* blocks, int block_count, std::int32_t* contested) {
  const std::byte* const source = job.source + job.rows->offset;
  std::byte* const target = job.target;
  const ColumnSpan* const spans = line.target_spans;
  const bool reaches_fill = job.fill_weight > 0;
  int count = 0;
  for (int b = 0; b < block_count; ++b) {
    const int first = blocks[b];
    PYINTERP_UNROLL
    for (int l = 0; l < kLabelLanes; ++l) {
      const ColumnSpan span = spans[first + l];
      store(target + (first + l) * sizeof(Item), load<Item>(source + span.centre * sizeof(Item)));
      contested[count] = first + l;
      count += has_border(borders, span) | reaches_fill;
    }
  }
  return count;
}

// With two taps along the line, and a target in each lane.
template <class Item, int Rows>
void vote_in_blocks(const LabelRows& job, const LabelLine& line, const LineState& state) {
  const std::byte* rows[Rows];
  Floats row_weights[Rows];
  for (int r = 0; r < Rows; ++r) {
    const LabelTap row = job.rows[min<Index>(r, job.row_count - 1)];
    rows[r] = job.source + row.offset;
    row_weights[r] = broadcast<Floats>(r < job.row_count ? static_cast<float>(row.weight) : 0);
  }
  const auto row_fill = static_cast<float>(job.fill_weight);
  const auto row_inside = static_cast<float>(1 - job.fill_weight);
  for (int b = 0; b < state.contested_count; ++b) {
    const int first = state.contested[b];
    const std::int32_t* const starts = line.starts + first;
    LabelsOf<Item> labels[2 * Rows];
    Floats weights[2 * Rows];
    PYINTERP_UNROLL
    for (int r = 0; r < Rows; ++r) {
      load_neighbours<Item>([&](int l) { return rows[r] + starts[l] * sizeof(Item); },
                            labels + 2 * r);
      weights[2 * r] = row_weights[r] * load<Floats>(line.weights + first);
      weights[2 * r + 1] = row_weights[r] * load<Floats>(line.weights + line.targets + first);
    }
    const Floats fill = row_fill + row_inside * load<Floats>(line.fills + first);
    store_labels<Item>(
        job.target + first * sizeof(Item),
        vote<2 * Rows>(*job.rules, labels, weights, lane_bits(fill > 0) ? &fill : nullptr));
  }
}

template <class Item>
void vote_along_line_as(const LabelRows& job, const LabelLine& line, LineState& state) {
  if (job.row_count == 0) return fill_row<Item>(job.target, line.targets, job.rules->fill_result);
  const bool is_narrow = line.taps == 2;
  if (state.like_row) {
    __builtin_memcpy(job.target, state.like_row, line.targets * sizeof(Item));
  } else if (!map_borders<Item>(job, line.columns, state.borders) && !line.has_fills &&
             job.fill_weight == 0) {
    const Label label = plan::label_of(load<Item>(job.source + job.rows->offset));
    fill_row<Item>(job.target, line.targets, label);
    state.contested_count = 0;
  } else if (is_narrow) {
    state.contested_count = copy_blocks<Item>(job, line, state.borders, state.contested);
  } else {
    const int count = copy_blocks<Item>(job, line, state.borders, state.spare);
    state.contested_count =
        copy_targets<Item>(job, line, state.borders, state.spare, count, state.contested);
  }

  if (state.contested_count == 0) return;
  if (is_narrow) {
    return (job.row_count == 1   ? vote_in_blocks<Item, 1>
            : job.row_count == 2 ? vote_in_blocks<Item, 2>
                                 : vote_in_blocks<Item, 4>)(job, line, state);
  }
  WindowVote<Item>(job, line, reinterpret_cast<Ints*>(state.scratch))
      .run(state.contested, state.contested_count, state.spare);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
