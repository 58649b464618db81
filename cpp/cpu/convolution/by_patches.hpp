// Overlap-add: one matrix product gives each coarse position its whole patch of the fine array. The
// weight is not rearranged, and every tap shares each load of the input.
#pragma once

#include "cpu/convolution/tiles.hpp"

namespace pyinterp::cpu::convolution {

class ByPatches : public Convolver {
 public:
  using Convolver::Convolver;

  bool run(const Arrays& arrays) const override;

 private:
  class Worker;
};

}  // namespace pyinterp::cpu::convolution
