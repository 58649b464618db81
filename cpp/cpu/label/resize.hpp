// Resizing by vote, for a problem of which plan::is_vote() holds.
#pragma once

#include <vector>

#include "cpu/label/dtypes.hpp"
#include "cpu/resize_tiles.hpp"
#include "plan/label/segment.hpp"
#include "plan/resize_problem.hpp"

namespace pyinterp::cpu {

class LabelResize {
 public:
  explicit LabelResize(const ResizeProblem& problem);
  void run(const void* source, void* target) const;

 private:
  class Worker;

  const Kernels& kernels_ = current_kernels();
  plan::LabelSchedule schedule_;
  LabelDTypes dtypes_;
  ResizeTiles tiles_;
  std::vector<std::vector<plan::LabelSegment>> kept_segments_;  // by dim; empty for a very long one
};

}  // namespace pyinterp::cpu
