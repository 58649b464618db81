// The label kernels of one instruction set. Plain data only.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/label/tally.hpp"

namespace pyinterp::cpu {

// Lines may be read this far past their ends.
inline constexpr std::ptrdiff_t kLabelOverread = 320;
// Neither kernel takes fewer targets than this.
inline constexpr std::ptrdiff_t kMinLabelWidth = 32;

// Contiguous rows of the source, which make one row of the target.
struct LabelRows {
  const plan::LabelRules* rules;
  Tally* tally;
  const std::byte* source;
  const LabelTap* rows;
  std::ptrdiff_t row_count;
  double fill_weight;
  std::byte* target;
};

// Some neighbouring columns, as bits of the 8 bytes from `byte` on in a map of the borders.
struct ColumnSpan {
  std::uint64_t mask;
  std::int32_t byte;
  std::int32_t centre;  // a column that stands for them all if they have no border
};

// The taps along a line, for targets that each read consecutive columns. A block is a vector of
// targets, and the last may overlap the one before.
struct LabelLine {
  int columns, targets, blocks;
  int taps;  // of a target: 2, or a multiple of the vector's lanes
  bool has_fills;
  const std::int32_t* starts;
  const float* weights;  // [tap][target] if there are 2 taps, and else [target][tap]
  const float* fills;
  const ColumnSpan *block_spans, *target_spans;
};

// What a kernel keeps from one row to the next.
struct LineState {
  // Eight bytes with every bit set, and then a bit for each column that may differ from another
  // row's or from the next column.
  std::uint8_t* borders;
  std::int32_t* contested;  // blocks or targets
  int contested_count;
  std::int32_t* spare;  // as long as that list
  std::byte* scratch;
  // If not null, a target row that was made from the same source rows, with other weights.
  const std::byte* like_row;
};

struct LabelKernels {
  int lanes;
  // Resizes the rows along their length too.
  void (*vote_along_line)(const LabelRows&, const LabelLine&, LineState&);
  void (*vote_by_columns)(const LabelRows&, std::ptrdiff_t columns);
};

}  // namespace pyinterp::cpu
