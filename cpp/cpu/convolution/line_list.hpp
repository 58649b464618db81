// Lists the cache lines of the boxes that will be copied next.
#pragma once

#include <vector>

#include "cpu/block.hpp"
#include "cpu/convolution/kernels.hpp"

namespace pyinterp::cpu::convolution {

class LineList {
 public:
  void clear() { count_ = 0; }
  // `box` is a part of `array`. An array that fits in cache adds nothing.
  void add(const Block& box, const Block& array);
  void add(const std::byte* run, std::ptrdiff_t bytes);
  UpcomingLines spread_over(double multiplies) const;

 private:
  const std::byte** grow(std::size_t more);

  std::vector<const std::byte*> lines_;
  std::size_t count_ = 0;
};

}  // namespace pyinterp::cpu::convolution
