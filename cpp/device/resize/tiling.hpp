// The shape of a stage's tiles, and the source columns that each reads. Pure functions.
#pragma once

#include <cstdint>
#include <vector>

#include "device/resize/stages.hpp"

namespace pyinterp::device {

struct Tiling {
  int lines, width, channels;
  int pitch;
  // As in ResizeTilesJob. A window lists only columns that have a tap, so it may wrap or skip.
  std::vector<std::int32_t> windows, columns;
  std::vector<std::int32_t> places;  // of each tap in its tile's window, times `channels`
};

Tiling choose_tiling(const StageDim& along, std::int64_t channels, std::int64_t lines);

}  // namespace pyinterp::device
