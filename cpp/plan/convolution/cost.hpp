// A rough model of what a schedule costs. It only has to rank tiles and methods.
#pragma once

#include "plan/convolution/rates.hpp"
#include "plan/convolution/schedule.hpp"

namespace pyinterp::plan::convolution {

struct Cost {
  double cycles;        // on one core
  double bytes;         // of a thread's scratch memory
  double tasks, steps;  // tiles of the result, and the tiles that each sums over
  double weight_bytes;  // of all the weights in the form that the products use
  bool shares_weights;
};

inline const Rates& rates_of(const Shape& shape, const Schedule& schedule) {
  return rates_for(schedule.lanes * item_size(shape.compute));
}

Cost estimate_cost(const Shape& shape, const Schedule& schedule);

}  // namespace pyinterp::plan::convolution
