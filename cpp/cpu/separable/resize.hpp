// Runs a schedule: each tile of the target goes through all the passes while it is in cache.
#pragma once

#include <memory>
#include <vector>

#include "cpu/resize_tiles.hpp"
#include "cpu/separable/kernels.hpp"
#include "plan/separable/kept_segments.hpp"

namespace pyinterp::cpu {

class SeparableResize {
 public:
  explicit SeparableResize(const ResizeProblem& problem);
  void run(const void* source, void* target, Masks masks) const;
  const plan::Schedule& schedule() const { return schedule_; }

 private:
  class Worker;

  plan::Range window_of(int dim, std::int64_t index) const;
  Lookahead look_past(const TileIndex& index, Block source) const;

  const Kernels& kernels_ = current_kernels();
  plan::Schedule schedule_;
  std::vector<DoubleDouble> fills_;  // one, unless they vary
  ResizeTiles tiles_;
  std::vector<std::shared_ptr<const plan::KeptSegments>> kept_segments_;  // by pass
};

}  // namespace pyinterp::cpu
