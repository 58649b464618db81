// The engines and the prefilter on a device. They take the CPU plans' problems and have their
// methods, which here only queue the work.
//
// Pointers are to device memory, unless they are said to be the host's. Items are aligned and in
// native byte order, and strides are multiples of the item's size. A plan owns its tables on the
// device, and many threads may run it at once. Constructors throw std::invalid_argument, and
// UnsupportedDType for arithmetic on 64-bit integers or in a float64 that the device lacks.
#pragma once

#include <memory>
#include <string>

#include "plan/footprint/problem.hpp"
#include "plan/point/problem.hpp"
#include "plan/resize_problem.hpp"
#include "plan/spline/problem.hpp"
#include "pyinterp/convolution_problem.hpp"
#include "pyinterp/device.hpp"

namespace pyinterp::device {

class LabelResize;

class ResizePlan {
 public:
  ResizePlan(const Device& device, const ResizeProblem& problem);
  ~ResizePlan();

  void run(const void* source, void* target) const;
  std::string describe() const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
  std::unique_ptr<const LabelResize> labels_;
};

// Positions are float64, so the device must have it. A mapping has no first index and no shift.
class PointPlan {
 public:
  PointPlan(const Device& device, const PointProblem& problem);
  ~PointPlan();

  void sample(const void* source, const Mapping& mapping, void* target) const;
  // It adds atomically, so its last bits vary from run to run.
  void splat(const void* target, const Mapping& mapping, void* source) const;
  void position_gradient(const void* source, const Mapping& mapping, const void* target,
                         void* coords_gradient, double* matrix_gradient) const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

// As the CPU's, whose changes of a mapping are here in the device's memory. It adds atomically, in
// a splat and for the positions' gradient.
class FootprintPlan {
 public:
  FootprintPlan(const Device& device, const FootprintProblem& problem);
  ~FootprintPlan();

  void sample(const void* source, const Mapping& mapping, void* target, Masks none = {}) const;
  void splat(const void* target, const Mapping& mapping, void* source) const;
  void position_gradient(const void* source, const Mapping& mapping, const void* target,
                         MappingChange gradient) const;
  void position_tangent(const void* source, const Mapping& mapping, MappingChange change,
                        void* target) const;
  void measure(const Mapping& mapping, void* target) const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

class PrefilterPlan {
 public:
  PrefilterPlan(const Device& device, const PrefilterProblem& problem);
  ~PrefilterPlan();

  void run(const void* source, void* target) const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

class ConvolutionPlan {
 public:
  ConvolutionPlan(const Device& device, const ConvolutionProblem& problem);
  ~ConvolutionPlan();

  void run(const void* first, const void* second, const void* bias, void* result) const;
  std::string describe() const;

 private:
  class Engine;
  std::unique_ptr<const Engine> engine_;
};

}  // namespace pyinterp::device
