// What the host asks of the resize kernels. Strides count items.
#pragma once

#include <cstdint>

#include "device/divider.hpp"
#include "device/lane_layout.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::device {

// A target is `start` plus the taps from `begin` up to `end`. Where a resize copies, Value is an
// unsigned integer, and the one tap replaces `start`.
template <class Value>
struct alignas(16) TableRow {
  std::int32_t begin, end;
  Value start;  // the fill value's share
};

template <class Value, class Index = std::int32_t>
struct alignas(sizeof(Value) + sizeof(Index) > 8 ? 16 : 8) TableTap {
  Index index;
  Value weight;
};

struct Table {
  const void *rows, *taps;
};

// Tap t of each row lies beside tap t of the next, so that a warp reads them together. Short rows
// end in taps of weight zero, which have a valid index. No other weight is zero.
struct PaddedTable {
  const void* taps;    // (longest, rows)
  const void* starts;  // as in TableRow, or null if they would change nothing
  int rows;
  Divider longest;
};

// One running sum over more taps than this would drift.
inline constexpr int kMaxShortRow = 128;
inline constexpr int kMaxResizeDims = 33;  // 32 axes, and the parts of a complex item

struct ResizeDim {
  Divider size;  // of the target
  std::int64_t source_stride, target_stride;
};

struct ResizeArrays {
  const void* source;
  void* target;
  DType source_dtype, target_dtype;
  // float32 or float64. To copy, uint32 or uint64, with an unsigned dtype for the arrays.
  DType value_type;
  bool rounds_away;
  bool scales_down, scales_back;  // by kDeviceScale: the first launch of sums, and the last
};

// Up to three axes at once. A line is the innermost of them, with the channels inside it. All the
// other dims, among them up to two resized ones, number the lines.
struct ResizeTilesJob {
  static constexpr char kName[] = "resize_tiles";
  static constexpr int kThreads = 256;
  // Each thread blends kRun places of kRun lines, so a tile is at most 16 KB of floats.
  static constexpr int kMaxPitch = kThreads * kRun;
  // Two halve the reading of taps, and still leave tasks for most threads when shrinking.
  static constexpr int kBundlesAtOnce = 2;
  // For all the lines of a tile. More of either would take doubles beyond 48 KB of shared memory.
  static constexpr int kMaxSourceRows = kRun * kMaxShortRow, kMaxLines = 128;

  ResizeArrays arrays;
  bool has_short_offsets;  // in 32 bits

  int dim_count;
  ResizeDim dims[kMaxResizeDims];  // a resized one has no source stride here
  struct OuterAxis {
    int dim;  // or -1, with a table of one row that changes nothing
    PaddedTable table;
    std::int64_t source_stride;
  } outer[2];
  int line_rows;  // the product of their longest rows

  ResizeDim along, channels;
  PaddedTable table;  // its taps index a tile's window
  // The source columns that each tile along the line reads, as (tile, window).
  const std::int32_t* columns;
  int window;
  bool reads_runs;  // the places of a window lie in aligned runs

  int lines, tile_width;
  Divider tile_lines, tile_channels;
  int pitch;             // window * tile_channels, in whole runs
  Divider line_threads;  // pitch / kRun
  Divider line_targets;  // tile_width * tile_channels
  Divider channel_tiles, width_tiles;
  std::int64_t groups;
};

// One axis, of any length and with any number of taps. Its taps have 64-bit indices.
struct ResizeAxisJob {
  static constexpr char kName[] = "resize_axis";
  static constexpr int kThreads = 256;

  ResizeArrays arrays;
  int dim_count, axis;
  ResizeDim dims[kMaxResizeDims];
  Table table;
  std::int64_t targets;
  LaneLayout lanes;  // share a target's taps
};

}  // namespace pyinterp::device
