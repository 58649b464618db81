// Resizing by vote, for a problem that has a label axis.
#pragma once

#include "pyinterp/resize.hpp"

namespace pyinterp::cpu {

class LabelResize {
 public:
  explicit LabelResize(const ResizeProblem& problem);
  void run(const void* source, void* target) const;
};

}  // namespace pyinterp::cpu
