// The prefilter on the CPU.
#pragma once

#include <memory>

#include "plan/spline/problem.hpp"

namespace pyinterp {

// Pointers are to the item at index 0, and no array is empty. Many threads may run one plan at
// once, and results have the same bits on any number of threads. Throws std::invalid_argument.
class PrefilterPlan {
 public:
  explicit PrefilterPlan(const PrefilterProblem& problem);
  ~PrefilterPlan();

  void run(const void* source, void* target) const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

}  // namespace pyinterp
