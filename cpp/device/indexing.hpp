// From a flat number to an index on each dim. Index is int32 where all fits, and else int64.
#pragma once

#include "device/divider.hpp"
#include "device/kernel.hpp"

namespace pyinterp::device {

// Divides `number`, which is not negative, and returns the remainder.
template <class Index>
PYINTERP_DEVICE Index take_digit(Index& number, const Divider& base) {
  const Index whole = number;
  if (sizeof(Index) == 4 || number >> 31 == 0) {
    const auto n = static_cast<std::uint32_t>(number);
    number = static_cast<Index>((multiply_high(n, base.multiplier) + n) >> base.shift);
  } else {
    number /= static_cast<Index>(base.divisor);
  }
  return whole - number * static_cast<Index>(base.divisor);
}

// The thread's number in a launch_items().
template <class Index, class Kernel>
PYINTERP_DEVICE Index item_number(const Thread& thread, const Kernel&) {
  return static_cast<Index>(thread.group) * Kernel::kThreads + thread.index;
}

}  // namespace pyinterp::device
