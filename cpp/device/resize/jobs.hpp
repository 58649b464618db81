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
};

// Up to three axes at once. A line is the innermost of them, with the channels inside it. All the
// other dims, among them up to two resized ones, number the lines.
struct ResizeTilesJob {
  static constexpr char kName[] = "resize_tiles";
  static constexpr int kThreads = 256;
  // A thread blends this many columns, and then this many lines, with one read of each tap.
  static constexpr int kBatch = 4;
  static constexpr int kMaxPitch = kThreads * kBatch;
  // With 16 KB of floats, registers and not shared memory limit the groups on a multiprocessor.
  static constexpr int kCapacity = 4096;
  static constexpr int kMaxLines = 64;

  ResizeArrays arrays;
  bool has_short_offsets;  // in 32 bits

  int dim_count;
  ResizeDim dims[kMaxResizeDims];  // a resized one has no source stride here
  struct OuterAxis {
    int dim;  // or -1, with a table of one row that changes nothing
    Table table;
    std::int64_t source_stride;
  } outer[2];

  ResizeDim along, channels;
  Table table;  // its taps index a tile's window
  // The window of tile t along the line is columns[windows[t]] up to columns[windows[t + 1]].
  const std::int32_t *windows, *columns;

  int lines, tile_lines, tile_width;
  Divider tile_channels;
  int pitch;             // the longest window, times tile_channels
  Divider line_threads;  // pitch / kBatch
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
