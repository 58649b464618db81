// The kernels of one instruction set, as a table of function pointers. Plain data only.
#pragma once

#include <cstddef>

#include "cpu/transfer/kernels.hpp"
#include "plan/separable/table_views.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::cpu {

using Convert = void (*)(const std::byte* source, std::byte* target, std::ptrdiff_t count);

// Between one dtype and the compute types. Null where float32 would lose precision.
struct Conversions {
  Convert to_float, from_float;
  Convert to_double, from_double;
};

// Memory that will be read soon: evenly spaced runs, and how far prefetching has got in them.
struct Lookahead {
  const std::byte* next;
  const std::byte* run_end;
  std::ptrdiff_t runs;  // those left, the current one included
  std::ptrdiff_t run_bytes, run_stride;
  std::ptrdiff_t lines_per_step;
};

// One pass over a (batch, axis, width) block whose last dimension is contiguous.
struct PassJob {
  const std::byte* source;
  std::byte* target;
  std::ptrdiff_t batch;
  const std::int32_t*
      batch_sources;  // the source of each, in batch strides; null if they follow on
  std::ptrdiff_t source_batch_stride, target_batch_stride;  // in bytes, as are the next two
  std::ptrdiff_t source_stride, target_stride;              // along the axis
  std::ptrdiff_t width;                                     // in items
  DType source_dtype, target_dtype;
  bool streams;  // write past the caches; the rows are as stream_row() needs them
  Lookahead* lookahead;
  std::byte* scratch;
  plan::TableView table;
};

using PassKernel = void (*)(const PassJob&);

// A tile whose rows are those of a banded system, with a right-hand side in each lane.
struct SweepJob {
  // Swept side by side, to hide the latency of the recursion. A row is a multiple of this.
  static constexpr int kVectors = 4;

  std::byte* tile;
  std::ptrdiff_t row_stride, row_bytes;
  const void* rows;  // plan::SweepRow
  std::ptrdiff_t row_count;
  DType compute;
  int poles;
};

// On contiguous items of one compute type.
struct ItemKernels {
  // To the values with 0 for NaN, and to 1 for NaN and 0 for the rest. Whether there was a NaN.
  bool (*clear_nan)(const std::byte* source, std::byte* target, std::ptrdiff_t count);
  bool (*mark_nan)(const std::byte* source, std::byte* target, std::ptrdiff_t count);
  Convert rescale_present;  // from the missing weights, into the sums
  Convert round_away;       // in place
};

struct ConvolutionKernels;
struct LabelKernels;
struct PointKernels;

struct Kernels {
  const char* isa;
  int vector_bytes;
  const Conversions* conversions;  // by DType
  void (*finish_streaming)();
  PassKernel blend_rows;
  PassKernel blend_bytes;
  PassKernel select_rows;
  PassKernel shuffle_lines;  // null without a byte shuffle
  bool shuffles_words;       // across a whole vector
  PassKernel transpose_lines;
  void (*sweep_lines)(const SweepJob&);
  CopyKernels float_copies, double_copies;
  ItemKernels float_items, double_items;
  const LabelKernels* labels;
  const PointKernels* points;
  const ConvolutionKernels *float_convolutions, *double_convolutions;
};

const Kernels& current_kernels();

}  // namespace pyinterp::cpu
