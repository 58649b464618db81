// The method for depthwise and few-channel layers: each phase is a plain convolution of planes.
#pragma once

#include "cpu/convolution/plane_layout.hpp"

namespace pyinterp::cpu::convolution {

class ByPositions {
 public:
  // The first two must outlive it.
  ByPositions(const Kernels& kernels, const Shape& shape, const Schedule& schedule)
      : kernels_(kernels),
        shape_(shape),
        schedule_(schedule),
        loop_(shape, schedule),
        layout_(shape, schedule) {}

  const Schedule& schedule() const { return schedule_; }

  // False if a value that is not finite may have met the padding; the result is then unspecified.
  [[nodiscard]] bool run(const Arrays& arrays) const;

 private:
  class Worker;

  template <class Real>
  bool pack_weights(const Block& weights, const Box& box, std::byte* packed) const;
  std::ptrdiff_t weights_offset(std::int64_t group, const Box& box) const;

  const Kernels& kernels_;
  const Shape& shape_;
  Schedule schedule_;
  TileLoop loop_;
  PlaneLayout layout_;
};

}  // namespace pyinterp::cpu::convolution
