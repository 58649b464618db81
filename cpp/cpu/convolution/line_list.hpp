#pragma once

#include <vector>

#include "cpu/block.hpp"
#include "cpu/convolution/kernels.hpp"

namespace pyinterp::cpu::convolution {

// Lists the cache lines of the boxes that will be copied next.
class LineList {
 public:
  void clear() { lines_.clear(); }
  // `box` is a part of `array`. An array that fits in cache adds nothing.
  void add(const Block& box, const Block& array);
  UpcomingLines spread_over(double multiplies) const;

 private:
  void add(const std::byte* run, std::ptrdiff_t bytes);

  std::vector<const std::byte*> lines_;
};

}  // namespace pyinterp::cpu::convolution
