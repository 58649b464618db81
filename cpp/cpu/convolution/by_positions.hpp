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

  template <class Real>
  bool pack_weights(const Block& weights, const Box& box, std::byte* packed) const;
  std::ptrdiff_t weights_offset(std::int64_t group, const Box& box) const;

  PlaneLayout layout_{shape_, schedule_};
};

}  // namespace pyinterp::cpu::convolution
