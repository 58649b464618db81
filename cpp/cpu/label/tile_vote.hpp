// Walks the rows of one tile, and hands each with its source rows to a kernel.
#pragma once

#include <vector>

#include "cpu/label/kernels.hpp"
#include "cpu/scratch.hpp"
#include "plan/label/segment.hpp"

namespace pyinterp::cpu {

struct LabelTile {
  const plan::LabelSegment* const* segments;  // by dim; null for a carried one
  // Narrowed along the carried dims. Along the others it is whole, or else a copy of the windows.
  Block source;
  bool is_staged;
  // In the source's dtype, with contiguous rows that have room for kMinLabelWidth items.
  Block winners;
};

// It keeps its memory from one tile to the next.
class TileVote {
 public:
  TileVote(const plan::LabelSchedule& schedule, const LabelKernels& kernels, Scratch& scratch);

  void run(const LabelTile& tile, const plan::LabelRules& rules);

 private:
  void prepare_line();
  void walk(int dim, const std::byte* source, std::span<const LabelTap> rows, double fill_weight,
            std::byte* target);
  void vote_along_line(const LabelRows& job);
  void tally_window(int dim, const std::byte* source, double weight);
  void find_last_taps();
  void write_winner(double fill_weight, std::byte* target);

  const plan::LabelSchedule& schedule_;
  const LabelKernels& kernels_;
  Scratch& scratch_;
  const int last_ = schedule_.rank() - 1;
  std::vector<std::vector<LabelTap>> rows_;  // by dim: the product of the taps up to it
  std::vector<LabelTap> last_taps_;
  std::int64_t unchecked_taps_ = 0;  // tallied since the last look for an interrupt

  const LabelTile* tile_;
  const plan::LabelRules* rules_;
  Tally* tally_;
  LabelLine line_;
  LineState state_;
  // What `state_` was last set from.
  LabelRows previous_;
  std::vector<LabelTap> previous_rows_;
};

}  // namespace pyinterp::cpu
