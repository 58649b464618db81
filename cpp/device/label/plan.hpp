// Turns label problems into jobs.
#pragma once

#include <vector>

#include "device/label/jobs.hpp"
#include "plan/resize_problem.hpp"
#include "pyinterp/device.hpp"

namespace pyinterp::device {

LabelItems describe_labels(DType source, DType target, DoubleDouble fill, float nan_limit);

// For a problem of which plan::is_vote() holds. Its tables are on the device.
class LabelResize {
 public:
  LabelResize(const Device& device, const ResizeProblem& problem);
  void run(const void* source, void* target) const;

 private:
  const Device& device_;
  ResizeLabelsJob blank_job_{};
  std::vector<Buffer> tables_;
};

}  // namespace pyinterp::device
