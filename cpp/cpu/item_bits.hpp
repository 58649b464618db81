// For code that depends only on the size of an item. Each instruction set may include this.
#pragma once

#include <cstdint>

#include "pyinterp/inline.hpp"

namespace pyinterp::cpu {

// Calls `use` with an unsigned integer of that size.
template <class Use>
PYINTERP_INLINE void with_item_bits(int size, Use use) {
  if (size == 1) return use(std::uint8_t{});
  if (size == 2) return use(std::uint16_t{});
  if (size == 4) return use(std::uint32_t{});
  use(std::uint64_t{});
}

}  // namespace pyinterp::cpu
