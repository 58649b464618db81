// Resizes up to three axes with no intermediate in global memory. A group blends the source rows of
// a few lines into shared memory, and then resizes those lines along their length.
//
// In both steps neighbouring threads take neighbouring items, whether channels come first or last.
#pragma once

#include "device/indexing.hpp"
#include "device/resize/values.hpp"

namespace pyinterp::device {

template <class Value, class Source, class Offset>
struct ResizeTiles {
  using Job = ResizeTilesJob;
  using Row = TableRow<Value>;
  using Tap = TableTap<Value>;
  static constexpr int kThreads = Job::kThreads, kBatch = Job::kBatch;
  // That is 64 registers, or 128 with 64-bit offsets.
  static constexpr int kResidentGroups = sizeof(Offset) == 4 ? 4 : 2;

  struct Line {
    Row rows[2];
    Offset source, target;
  };
  struct Shared {
    Line lines[Job::kMaxLines];
    Value windows[Job::kCapacity];
  };
  struct Tile {
    int first_channel, along, first_line, lines;
  };

  Job job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    auto number = static_cast<int>(thread.group);
    Tile tile;
    tile.first_channel =
        take_digit(number, job.channel_tiles) * static_cast<int>(job.tile_channels.divisor);
    tile.along = take_digit(number, job.width_tiles);
    tile.first_line = number * job.tile_lines;
    tile.lines = lesser(job.tile_lines, job.lines - tile.first_line);

    if (thread.index < tile.lines)
      shared.lines[thread.index] = locate(tile.first_line + thread.index);
    thread.barrier();
    blend_rows(thread, tile, shared);
    thread.barrier();
    resize_lines(thread, tile, shared);
  }

  PYINTERP_DEVICE Line locate(int number) const {
    Line line{};
    int first_row = 0, second_row = 0;
    for (int d = job.dim_count - 1; d >= 0; --d) {
      const int index = take_digit(number, job.dims[d].size);
      line.source += index * static_cast<Offset>(job.dims[d].source_stride);
      line.target += index * static_cast<Offset>(job.dims[d].target_stride);
      if (d == job.outer[0].dim) first_row = index;
      if (d == job.outer[1].dim) second_row = index;
    }
    line.rows[0] = static_cast<const Row*>(job.outer[0].table.rows)[first_row];
    line.rows[1] = static_cast<const Row*>(job.outer[1].table.rows)[second_row];
    return line;
  }

  // A place beyond the tile's window or channels gets some valid offset, and is never used.
  PYINTERP_DEVICE Offset source_offset(const Tile& tile, int place) const {
    const int channel = lesser(tile.first_channel + take_digit(place, job.tile_channels),
                               static_cast<int>(job.channels.size.divisor) - 1);
    const int at = job.windows[tile.along] + place;
    const int column = at < job.windows[tile.along + 1] ? job.columns[at] : 0;
    return column * static_cast<Offset>(job.along.source_stride) +
           channel * static_cast<Offset>(job.channels.source_stride);
  }

  PYINTERP_DEVICE void blend_rows(const Thread& thread, const Tile& tile, Shared& shared) const {
    const int spacing = static_cast<int>(job.line_threads.divisor);
    int first_line = thread.index, lines_at_once = kThreads;
    const int lane = take_digit(first_line, job.line_threads);
    take_digit(lines_at_once, job.line_threads);
    if (first_line >= lines_at_once) return;

    Offset offsets[kBatch];
    PYINTERP_UNROLL
    for (int k = 0; k < kBatch; ++k) offsets[k] = source_offset(tile, lane + k * spacing);

    for (int l = first_line; l < tile.lines; l += lines_at_once) {
      const Line line = shared.lines[l];
      Value totals[kBatch];
      sum_taps(job.outer[0], line.rows[0], line.source, totals, [&](Offset plane, Value* sums) {
        sum_taps(job.outer[1], line.rows[1], plane, sums, [&](Offset row, Value* values) {
          with_items<Value, Source>(job.arrays.source_dtype, [&](auto item) {
            const auto* const items = static_cast<const decltype(item)*>(job.arrays.source) + row;
            PYINTERP_UNROLL
            for (int k = 0; k < kBatch; ++k) values[k] = decode<Value>(items[offsets[k]]);
          });
        });
      });
      PYINTERP_UNROLL
      for (int k = 0; k < kBatch; ++k) {
        const int place = lane + k * spacing;
        if (place < job.pitch) shared.windows[l * job.pitch + place] = totals[k];
      }
    }
  }

  // read(offset, values) gets a batch of values for one tap.
  template <class Read>
  PYINTERP_DEVICE static void sum_taps(const Job::OuterAxis& axis, const Row& row, Offset first,
                                       Value* sums, Read read) {
    PYINTERP_UNROLL
    for (int k = 0; k < kBatch; ++k) sums[k] = row.start;
    // Most rows have few taps, and a batch already keeps enough loads in flight.
    PYINTERP_KEEP_LOOP
    for (int t = row.begin; t < row.end; ++t) {
      const Tap tap = static_cast<const Tap*>(axis.table.taps)[t];
      Value values[kBatch];
      read(first + tap.index * static_cast<Offset>(axis.source_stride), values);
      PYINTERP_UNROLL
      for (int k = 0; k < kBatch; ++k) sums[k] = add_tap(sums[k], tap.weight, values[k]);
    }
  }

  PYINTERP_DEVICE void resize_lines(const Thread& thread, const Tile& tile, Shared& shared) const {
    const int batches = (tile.lines + kBatch - 1) / kBatch;
    const int count = batches * static_cast<int>(job.line_targets.divisor);
    for (int task = thread.index; task < count; task += kThreads) {
      int batch = task;
      int column = take_digit(batch, job.line_targets);
      const int channel = take_digit(column, job.tile_channels);
      column += tile.along * job.tile_width;
      if (column >= static_cast<int>(job.along.size.divisor) ||
          tile.first_channel + channel >= static_cast<int>(job.channels.size.divisor)) {
        continue;
      }

      const int first_line = batch * kBatch;
      const Value* const windows = shared.windows + first_line * job.pitch + channel;
      const Row row = static_cast<const Row*>(job.table.rows)[column];
      Value sums[kBatch];
      PYINTERP_UNROLL
      for (int k = 0; k < kBatch; ++k) sums[k] = row.start;
      PYINTERP_KEEP_LOOP
      for (int t = row.begin; t < row.end; ++t) {
        const Tap tap = static_cast<const Tap*>(job.table.taps)[t];
        PYINTERP_UNROLL
        for (int k = 0; k < kBatch; ++k) {
          sums[k] = add_tap(sums[k], tap.weight, windows[k * job.pitch + tap.index]);
        }
      }

      const Offset offset =
          column * static_cast<Offset>(job.along.target_stride) +
          (tile.first_channel + channel) * static_cast<Offset>(job.channels.target_stride);
      using Target = std::conditional_t<std::is_integral_v<Value>, Source, AnyItem>;
      with_items<Value, Target>(job.arrays.target_dtype, [&](auto item) {
        using Item = decltype(item);
        Item* const items = static_cast<Item*>(job.arrays.target);
        PYINTERP_UNROLL
        for (int k = 0; k < kBatch; ++k) {
          if (first_line + k >= tile.lines) break;
          items[shared.lines[first_line + k].target + offset] = to_item<Item>(sums[k]);
        }
      });
    }
  }
};

}  // namespace pyinterp::device
