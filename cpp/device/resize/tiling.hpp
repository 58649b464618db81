// The shape of a stage's tiles, and the source columns that each reads. Pure functions.
#pragma once

#include <cstdint>
#include <vector>

#include "device/resize/stages.hpp"

namespace pyinterp::device {

struct Lines {
  StageDim along, channels;
  std::int64_t count;
  int source_rows;       // of each
  bool start_with_runs;  // all their strides are multiples of kRun
};

// As in ResizeTilesJob.
struct Tiling {
  int lines, width, channels;
  int window, pitch;
  bool reads_runs;
  std::vector<std::int32_t> columns;  // only those that have a tap, so a window may wrap or skip
  std::vector<std::int32_t> places;   // of each tap in its tile's window, times `channels`
};

Tiling choose_tiling(const Lines& lines);

}  // namespace pyinterp::device
