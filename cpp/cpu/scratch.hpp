// A thread's working memory. It is kept between calls, because fresh pages are slow to touch.
#pragma once

#include <array>

#include "cpu/block.hpp"
#include "plan/aligned_bytes.hpp"

namespace pyinterp::cpu {

class Scratch {
 public:
  enum Slot {
    gathered,
    converted,
    even_pass,
    odd_pass,
    unconverted,
    without_nan,
    missing_weights,
    kernel,
    first_factor,
    second_factor,
    untransformed,
    sums,
    kSlots
  };

  // Borrows this thread's memory.
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;

  // Both invalidate what the slot held before.
  std::byte* bytes(Slot slot, std::size_t size);
  // A block with the sizes of `shape`, contiguous from `line_dim` on.
  Block block(Slot slot, const Block& shape, DType dtype, int line_dim);

 private:
  std::array<plan::AlignedBytes, kSlots>& buffers_;
};

}  // namespace pyinterp::cpu
