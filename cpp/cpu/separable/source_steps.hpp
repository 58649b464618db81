// What happens to a tile's samples, in the compute type, before the first pass weighs them.
#pragma once

#include "cpu/block.hpp"
#include "cpu/scratch.hpp"
#include "plan/separable/schedule.hpp"

namespace pyinterp::cpu {

// The part of a mask that belongs to `items`, a part of the array that starts at `origin`.
Block mask_of(const Block& items, const void* origin, const std::uint8_t* mask);

// Multiplies or divides the colours by alpha. The blocks have plain lines, and may be the same.
void weigh_by_alpha(const AlphaKernels& kernels, int alpha_dim, const Block& source,
                    const Block& target);

struct SourceSteps {
  const plan::Schedule& schedule;
  const ItemKernels& kernels;
  const void* origin;
  const std::uint8_t* mask;  // or null
  bool scales_down = false;
  Weighed weighed = Weighed::values;  // if NaN is omitted
  bool met_nan = false;

  bool any() const { return schedule.changes_samples() || scales_down; }
  // `items` has plain lines, as has `their_mask` unless it is null. It is written only if it is
  // scratch memory.
  Block apply(Block items, bool is_scratch, const Block* their_mask, Scratch& scratch);
};

}  // namespace pyinterp::cpu
