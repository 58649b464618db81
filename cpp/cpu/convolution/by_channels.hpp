// The method for wide layers: a matrix product for each tap, on tiles with channels innermost.
#pragma once

#include "cpu/convolution/tiles.hpp"

namespace pyinterp::cpu::convolution {

class ByChannels : public Convolver {
 public:
  using Convolver::Convolver;

  bool run(const Arrays& arrays) const override;

 private:
  class Worker;
};

}  // namespace pyinterp::cpu::convolution
