// Where the method by positions keeps a tile: a plane for each channel, and for each phase of the
// fine array, in which each tap is a fixed offset. A target that is written by rows
// has its phases woven together, and may be the result itself.
#pragma once

#include "cpu/convolution/tiles.hpp"

namespace pyinterp::cpu::convolution {

using TapIndex = std::array<std::int64_t, kAxes>;

struct PlaneTile {
  TileView view;  // with no data
  std::size_t bytes;
  std::ptrdiff_t origin;  // of its first item
  std::array<std::ptrdiff_t, kAxes> position_strides, phase_strides;
  // The tile starts this far from the positions of its box, and is `halo` longer.
  std::array<std::int64_t, kAxes> lead, halo;
};

// Rows of sums that read the same places: channels, and the phases of one class.
struct RowSet {
  std::vector<std::int32_t> places;  // by source channel and tap
  std::vector<TapIndex> taps;        // from the first tap of a row
};

// A PlaneBlock, and what ordering and packing need to know of it.
struct BlockPlan {
  PlaneBlock block;
  std::size_t row_set;
  TapIndex first_phase;
  TapIndex first_taps[kBlockRows];
};

class PlaneLayout {
 public:
  PlaneLayout(const Shape& shape, const Schedule& schedule);
  PlaneLayout(const PlaneLayout&) = delete;  // The blocks point into the row sets.

  // For the weight's gradient the source is the fine tile, and there are no blocks.
  PlaneTile source, target;
  std::vector<RowSet> row_sets;
  std::vector<BlockPlan> block_plans;  // by their first channel, then phase
  std::vector<PlaneBlock> blocks;      // the same, for the kernels
  int weaves;                          // as in PlaneJob
  std::ptrdiff_t weight_bytes = 0;     // of one group's tile of target channels

 private:
  void list_phases(const Shape& shape, const Schedule& schedule);
  void list_taps(const Shape& shape, const Schedule& schedule);

  struct Row {
    std::int64_t channel;
    TapIndex phase, first_tap;
  };
  void add_row_set(const Shape& shape, const Schedule& schedule,
                   const std::vector<std::ptrdiff_t>& offsets, std::vector<TapIndex> taps);
  void add_blocks(const Shape& shape, const Schedule& schedule, const std::vector<Row>& rows);
};

}  // namespace pyinterp::cpu::convolution
