// Moves boxes between the caller's arrays, of any layout and dtype, and tiles of the compute
// type in the layouts that the kernels want.
#pragma once

#include <array>
#include <span>

#include "cpu/scratch.hpp"
#include "plan/range.hpp"

namespace pyinterp::cpu {

// Enough for a convolution.
inline constexpr int kTileRank = 6, kMaxSplits = 3;

// A dim whose index i lies in a tile at `i / factor * stride + i % factor * inner_stride`.
struct Split {
  int dim;
  std::ptrdiff_t factor, inner_stride;
};

// Where the dims of an array lie in scratch memory.
struct TileView {
  std::byte* data;
  std::array<std::ptrdiff_t, kTileRank> strides;
  std::array<Split, kMaxSplits> splits{};
  int split_count = 0;
};

// Rows this far apart do not compete for a few sets of the cache.
constexpr std::ptrdiff_t odd_cache_lines(std::ptrdiff_t bytes) {
  return (plan::divide_up(bytes, plan::kCacheLine) | 1) * plan::kCacheLine;
}

// A block with its dims as they lie in memory, the outermost first.
Block in_memory_order(const Block& block);

class Transfer {
 public:
  Transfer(const Kernels& kernels, DType compute, Scratch& scratch);

  const CopyKernels& copies() const { return copies_; }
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
  const CopyKernels& copies_;
  Scratch& scratch_;
};

}  // namespace pyinterp::cpu
