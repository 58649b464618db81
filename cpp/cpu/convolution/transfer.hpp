// Moves boxes between the caller's arrays, of any layout and float dtype, and tiles of the compute
// type in the layouts that the kernels want.
#pragma once

#include <span>
#include <vector>

#include "cpu/convolution/kernels.hpp"
#include "cpu/scratch.hpp"
#include "plan/convolution/shape.hpp"

namespace pyinterp::cpu::convolution {

using namespace plan::convolution;
using plan::Range;

// A dim whose index i lies in a tile at `i / factor * stride + i % factor * inner_stride`.
struct Split {
  int dim;
  std::ptrdiff_t factor, inner_stride;
};

// Where the dims of an array lie in scratch memory.
struct TileView {
  std::byte* data;
  std::array<std::ptrdiff_t, kArrayRank> strides;
  std::array<Split, kAxes> splits{};
  int split_count = 0;
};

// Rows this far apart do not compete for a few sets of the cache.
constexpr std::ptrdiff_t odd_cache_lines(std::ptrdiff_t bytes) {
  return (divide_up(bytes, plan::kCacheLine) | 1) * plan::kCacheLine;
}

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

class Transfer {
 public:
  Transfer(const Kernels& kernels, DType compute, Scratch& scratch);

  const ConvolutionKernels& kernels() const { return copies_; }
  Scratch& scratch() const { return scratch_; }

  void read(const Block& array, const TileView& tile);
  void write(const TileView& tile, const Block& array);

  // The array, or else a copy in the compute type that lasts until the next call.
  Block converted(const Block& array);

 private:
  Block packed_like(Scratch::Slot slot, const Block& array, DType dtype);
  void copy_parts(const Block& array, const Block& tile, std::span<const Split> splits,
                  bool reads) const;
  void copy(const Block& source, const Block& target, bool reads) const;

  const Kernels& kernels_;
  const DType compute_;
  const ConvolutionKernels& copies_;
  Scratch& scratch_;
};

const ConvolutionKernels& kernels_for(const Kernels& kernels, DType compute);

}  // namespace pyinterp::cpu::convolution
