// The point engine: sampling at any positions, its transpose, and the positions' gradient.
#pragma once

#include <memory>

#include "plan/point/problem.hpp"

namespace pyinterp {

// Pointers are to the item at index 0, and no array is empty. Many threads may run one plan at
// once, and results have the same bits on any number of threads. Throws std::invalid_argument.
class PointPlan {
 public:
  explicit PointPlan(const PointProblem& problem);
  ~PointPlan();

  // DoubleDouble is for integers too large for float64 to keep within one level.
  void sample(const void* source, const Mapping& mapping, void* target,
              bool in_double_double = false, Masks masks = {}) const;

  // Overwrites `source`, which is packed float32 or float64 in native byte order.
  void splat(const void* target, const Mapping& mapping, void* source) const;

  // The gradient of sum(target * sample(source)), for a problem with no derivative. Either output
  // may be null.
  void position_gradient(const void* source, const Mapping& mapping, const void* target,
                         void* coords_gradient, double* matrix_gradient) const;

  // splat() and the coords' position_gradient() in one sweep. The source and its gradient lie
  // alike.
  void pull_back(const void* source, const Mapping& mapping, const void* target,
                 void* source_gradient, void* coords_gradient) const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

}  // namespace pyinterp
