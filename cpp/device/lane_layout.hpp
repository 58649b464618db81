// How the host splits a group into items, each with a power of two of threads: its lanes.
#pragma once

#include <bit>
#include <cstdint>

namespace pyinterp::device {

// Neighbouring items that a thread reads or writes in one access: 16 bytes of floats.
inline constexpr int kRun = 4;

struct LaneLayout {
  int log2_lanes;
  // Neighbouring threads should read neighbouring memory. If this is false they take other items.
  bool lanes_are_adjacent;

  static constexpr LaneLayout at_most(std::int64_t lanes, bool are_adjacent) {
    return {static_cast<int>(std::bit_width(static_cast<std::uint64_t>(lanes))) - 1, are_adjacent};
  }
};

}  // namespace pyinterp::device
