// The method for wide layers: a matrix product for each tap, on tiles with channels innermost.
#pragma once

#include "cpu/convolution/tiles.hpp"

namespace pyinterp::cpu::convolution {

class ByChannels {
 public:
  // The first two must outlive it.
  ByChannels(const Kernels& kernels, const Shape& shape, const Schedule& schedule)
      : kernels_(kernels), shape_(shape), schedule_(schedule), loop_(shape, schedule) {}

  const Schedule& schedule() const { return schedule_; }
  void run(const Arrays& arrays) const;

 private:
  class Worker;

  const Kernels& kernels_;
  const Shape& shape_;
  Schedule schedule_;
  TileLoop loop_;
};

}  // namespace pyinterp::cpu::convolution
