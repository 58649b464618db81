// A label segment's tables as the kernels read them. Plain data only.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pyinterp::plan {

// No label kernel takes fewer targets than this.
inline constexpr std::ptrdiff_t kMinLabelWidth = 32;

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

}  // namespace pyinterp::plan
