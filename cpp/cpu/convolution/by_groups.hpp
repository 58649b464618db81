// The method for depthwise layers with channels last. It reads and writes the arrays in place.
#pragma once

#include "cpu/convolution/tiles.hpp"

namespace pyinterp::cpu::convolution {

class ByGroups : public Convolver {
 public:
  using Convolver::Convolver;

  bool run(const Arrays& arrays) const override;

 private:
  class Worker;
};

}  // namespace pyinterp::cpu::convolution
