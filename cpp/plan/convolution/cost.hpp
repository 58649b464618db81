// A rough model of what a schedule costs. It only has to rank tiles and methods.
#pragma once

#include "plan/convolution/schedule.hpp"

namespace pyinterp::plan::convolution {

struct Cost {
  double cycles;        // on one core
  double bytes;         // of a thread's scratch memory
  double tasks, steps;  // tiles of the result, and the tiles that each sums over
  bool shares_weights;
};

Cost estimate_cost(const Shape& shape, const Schedule& schedule);

}  // namespace pyinterp::plan::convolution
