// A convolution as jobs that lack only their pointers. Pure functions.
#pragma once

#include <array>
#include <vector>

#include "device/convolution/jobs.hpp"
#include "device/sums/job.hpp"
#include "plan/convolution/shape.hpp"

namespace pyinterp::device {

// For a coarse or a fine result.
struct ConvolveSchedule {
  PackWeightsJob packing;
  ConvolveJob job;
  std::array<std::vector<AxisPhase>, kMaxConvolvedAxes> phases;
};

struct WeightSchedule {
  WeightGradientJob job;
  SumSlicesJob summing;
};

// The shape's strides count items.
ConvolveSchedule schedule_convolving(const plan::convolution::Shape& shape);
WeightSchedule schedule_weight_gradient(const plan::convolution::Shape& shape);

}  // namespace pyinterp::device
