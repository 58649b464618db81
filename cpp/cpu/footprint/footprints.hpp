// The footprint engine: antialiased sampling and exact overlap, the transpose and the gradient.
#pragma once

#include <memory>

#include "plan/footprint/problem.hpp"

namespace pyinterp {

// As PointPlan. All but sample() are for a problem that is transposed.
class FootprintPlan {
 public:
  explicit FootprintPlan(const FootprintProblem& problem);
  ~FootprintPlan();

  void sample(const void* source, const Mapping& mapping, void* target, Masks masks = {}) const;

  // Adds to `source`, which is packed float32 or float64 in native byte order.
  void splat(const void* target, const Mapping& mapping, void* source) const;

  // Adds the gradient of sum(target * sample(source)) to `gradient`.
  void position_gradient(const void* source, const Mapping& mapping, const void* target,
                         MappingChange gradient) const;

  // The transpose of that in the target: how sample() changes with the mapping.
  void position_tangent(const void* source, const Mapping& mapping, MappingChange change,
                        void* target) const;

  // Writes the area of each cell, in samples, to every channel.
  void measure(const Mapping& mapping, void* target) const;

  class Engine;

 private:
  std::unique_ptr<const Engine> engine_;
};

}  // namespace pyinterp
