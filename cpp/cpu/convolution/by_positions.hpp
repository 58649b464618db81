// The method for depthwise and few-channel layers: each phase is a plain convolution of planes.
#pragma once

#include "cpu/convolution/plane_layout.hpp"

namespace pyinterp::cpu::convolution {

class ByPositions : public Convolver {
 public:
  using Convolver::Convolver;

  bool run(const Arrays& arrays) const override;

 private:
  class Worker;

  PlaneLayout layout_{shape_, schedule_};
};

}  // namespace pyinterp::cpu::convolution
