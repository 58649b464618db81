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

  // With `wide` it computes in DoubleDouble, for integers too large for float64 to keep within one
  // level.
  void sample(const void* data, PointSource points, void* values, bool wide = false,
              Masks masks = {}) const;

  // Overwrites `data`, which is packed float32 or float64 in native byte order.
  void splat(const void* values, PointSource points, void* data) const;

  // The gradient of sum(values * sample(data)), for a problem with no derivative. Either output
  // may be null.
  void position_gradient(const void* data, PointSource points, const void* values,
                         void* coords_gradient, double* matrix_gradient) const;

  // splat() and the coords' position_gradient() in one sweep. The data and its gradient lie alike.
  void pull_back(const void* data, PointSource points, const void* values, void* data_gradient,
                 void* coords_gradient) const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

}  // namespace pyinterp
