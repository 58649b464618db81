// A strided piece of an array or of scratch memory, and the loops over it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cpu/kernels.hpp"
#include "plan/limits.hpp"
#include "plan/strided_loop.hpp"
#include "pyinterp/double_double.hpp"

namespace pyinterp::cpu {

using plan::StridedLoop;

struct Block {
  std::byte* data;
  DType dtype;
  bool byte_swapped;
  int rank;
  struct {
    std::ptrdiff_t size, stride;
  } dims[plan::kMaxRank];

  Block(DType item_type, bool swapped, int dim_count)
      : data(nullptr), dtype(item_type), byte_swapped(swapped), rank(dim_count) {}
  // Blocks are copied many times a tile, so the unused dims are left out.
  Block(const Block& other) { *this = other; }
  Block& operator=(const Block& other) {
    data = other.data, dtype = other.dtype, byte_swapped = other.byte_swapped, rank = other.rank;
    for (int d = 0; d < rank; ++d) dims[d] = other.dims[d];
    return *this;
  }

  // The same layout at another address. Whoever passes a const one only reads the block.
  Block at(const void* address) const {
    Block moved = *this;
    moved.data = static_cast<std::byte*>(const_cast<void*>(address));
    return moved;
  }

  void narrow(int dim, std::ptrdiff_t first, std::ptrdiff_t size) {
    data += first * dims[dim].stride;
    dims[dim].size = size;
  }

  Block slice(int dim, std::ptrdiff_t first, std::ptrdiff_t size) const {
    Block part = *this;
    part.narrow(dim, first, size);
    return part;
  }

  std::ptrdiff_t items(int first_dim = 0) const {
    std::ptrdiff_t count = 1;
    for (int d = first_dim; d < rank; ++d) count *= dims[d].size;
    return count;
  }

  // The first of the trailing dims that lie contiguously.
  int contiguous_from() const {
    std::ptrdiff_t stride = item_size(dtype);
    int d = rank;
    for (; d > 0 && (dims[d - 1].stride == stride || dims[d - 1].size == 1); --d) {
      stride *= dims[d - 1].size;
    }
    return d;
  }
};

// A nest of loops over two blocks at once, with neighbouring dims merged where both allow it.
class LoopNest {
 public:
  // Over the dims before `last_dim`, other than `skipped_dim`.
  LoopNest(const Block& source, const Block& target, int last_dim, int skipped_dim = -1);

  int depth() const { return depth_; }

  // Removes the innermost loop that is long enough to pay for a kernel call, or else the longest.
  StridedLoop take_inner();

  // Calls body(source, target) with the addresses of each iteration.
  template <class Body>
  void run(Body body) const {
    std::ptrdiff_t counters[plan::kMaxRank];
    for (int d = 0; d < depth_; ++d) counters[d] = 0;
    const std::byte* source = source_;
    std::byte* target = target_;
    for (;;) {
      body(source, target);
      int d = depth_ - 1;
      for (; d >= 0 && ++counters[d] == loops_[d].size; --d) {
        counters[d] = 0;
        source -= (loops_[d].size - 1) * loops_[d].source_stride;
        target -= (loops_[d].size - 1) * loops_[d].target_stride;
      }
      if (d < 0) return;
      source += loops_[d].source_stride;
      target += loops_[d].target_stride;
    }
  }

 private:
  const std::byte* source_;
  std::byte* target_;
  int depth_ = 0;
  StridedLoop loops_[plan::kMaxRank];
};

// Calls body(source, target, count) for each run of items that is contiguous in both blocks.
template <class Body>
void for_each_run(const Block& source, const Block& target, Body body) {
  const int first_inner = std::max(source.contiguous_from(), target.contiguous_from());
  const std::ptrdiff_t count = target.items(first_inner);
  LoopNest(source, target, first_inner).run([&](const std::byte* from, std::byte* to) {
    body(from, to, count);
  });
}

// Between blocks of one shape and dtype, with any strides and byte orders.
void copy_block(const Block& source, const Block& target);

// Between blocks of one shape, in native byte order, whose last dim is contiguous.
void convert_block(const Block& source, const Block& target, Convert convert);

// Adds to every item of a block of a compute type.
void add_to_block(const Block& block, DoubleDouble value);

}  // namespace pyinterp::cpu
