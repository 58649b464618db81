// Resizes up to three axes with no intermediate in global memory. A group blends the source rows of
// a few lines into shared memory, and then resizes those lines along their length.
//
// In both steps neighbouring threads take neighbouring items, whether channels come first or last.
// Shared memory interleaves the lines in bundles of kRun, so one read serves a tap of them all.
#pragma once

#include "device/indexing.hpp"
#include "device/resize/values.hpp"
#include "device/runs.hpp"

namespace pyinterp::device {

template <class Value, class Source, class Offset>
struct ResizeTiles {
  using Job = ResizeTilesJob;
  using Tap = TableTap<Value>;
  static constexpr int kThreads = Job::kThreads, kBundles = Job::kBundlesAtOnce;
  // That is 64 registers, or 128 for doubles and 64-bit offsets.
  static constexpr int kResidentGroups = sizeof(Offset) == 4 && sizeof(Value) == 4 ? 4 : 2;

  // A gap after every 128 bytes of floats spreads strides of 2, 4 and 8 places over the banks.
  PYINTERP_INLINE static constexpr int slot_of(int place) { return place + (place >> 3); }

  struct Shared {
    Run<Value> windows[slot_of(Job::kMaxPitch)];
    // The source rows of each line, as (tap, line).
    alignas(16) TableTap<Value, Offset> rows[Job::kMaxSourceRows];
    alignas(16) Value starts[Job::kMaxLines];
    alignas(16) Offset targets[Job::kMaxLines];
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
    tile.first_line = number * static_cast<int>(job.tile_lines.divisor);
    tile.lines = lesser(static_cast<int>(job.tile_lines.divisor), job.lines - tile.first_line);

    // A thread blends kRun places of one bundle: a run, or else places that lie far apart.
    int bundle = thread.index;
    const int lane = take_digit(bundle, job.line_threads);
    const int first_place = reads_runs() ? lane * kRun : lane;
    const int spacing = reads_runs() ? 1 : static_cast<int>(job.line_threads.divisor);
    Offset offsets[kRun] = {source_offset(tile, first_place)};
    if (!reads_runs()) {
      PYINTERP_UNROLL
      for (int k = 1; k < kRun; ++k) offsets[k] = source_offset(tile, first_place + k * spacing);
    }
    list_source_rows(thread, tile, shared);
    thread.barrier();

    if (bundle * kRun < tile.lines) {
      Run<Value> sums[kRun];
      blend_rows(shared, bundle * kRun, offsets, sums);
      PYINTERP_UNROLL
      for (int k = 0; k < kRun; ++k) {
        shared.windows[slot_of(bundle * job.pitch + first_place + k * spacing)] = sums[k];
      }
    }
    thread.barrier();
    resize_lines(thread, tile, shared);
  }

  PYINTERP_DEVICE bool reads_runs() const {
    return !std::is_same_v<Source, AnyItem> && job.reads_runs;
  }

  PYINTERP_DEVICE static Tap tap_of(const PaddedTable& table, int row, int t) {
    return static_cast<const Tap*>(table.taps)[t * table.rows + row];
  }

  PYINTERP_DEVICE static Value start_of(const PaddedTable& table, int row) {
    // Adding to minus zero changes nothing, not even the sign of a zero.
    return table.starts ? static_cast<const Value*>(table.starts)[row] : -Value(0);
  }

  // A place beyond the tile's window or channels gets some valid offset, and is never used.
  PYINTERP_DEVICE Offset source_offset(const Tile& tile, int place) const {
    int channel = tile.first_channel + take_digit(place, job.tile_channels);
    if (channel >= static_cast<int>(job.channels.size.divisor)) channel = 0;
    const int column =
        job.columns[std::int64_t{tile.along} * job.window + lesser(place, job.window - 1)];
    return column * static_cast<Offset>(job.along.source_stride) +
           channel * static_cast<Offset>(job.channels.source_stride);
  }

  // Each pair of taps of the two outer axes gives a source row.
  PYINTERP_DEVICE void list_source_rows(const Thread& thread, const Tile& tile,
                                        Shared& shared) const {
    const Job::OuterAxis &planes = job.outer[0], &rows = job.outer[1];
    PYINTERP_KEEP_LOOP
    for (int n = thread.index; n < job.line_rows * static_cast<int>(job.tile_lines.divisor);
         n += kThreads) {
      int t = n;
      const int l = take_digit(t, job.tile_lines);
      int number = tile.first_line + lesser(l, tile.lines - 1), plane = 0, row = 0;
      Offset source = 0, target = 0;
      PYINTERP_KEEP_LOOP
      for (int d = job.dim_count - 1; d >= 0; --d) {
        const int index = take_digit(number, job.dims[d].size);
        source += index * static_cast<Offset>(job.dims[d].source_stride);
        target += index * static_cast<Offset>(job.dims[d].target_stride);
        if (d == planes.dim) plane = index;
        if (d == rows.dim) row = index;
      }
      const Tap second = tap_of(rows.table, row, take_digit(t, rows.table.longest));
      const Tap first = tap_of(planes.table, plane, t);
      shared.rows[n] = {
          source + first.index * static_cast<Offset>(planes.source_stride) +
              second.index * static_cast<Offset>(rows.source_stride),
          multiply_weights(multiply_weights(first.weight, source_scale<Value>(job.arrays)),
                           second.weight)};
      if (n != l) continue;
      shared.targets[l] = target;
      shared.starts[l] = line_start(plane, row);
    }
  }

  PYINTERP_DEVICE Value line_start(int plane, int row) const {
    const PaddedTable &planes = job.outer[0].table, &rows = job.outer[1].table;
    Value start = start_of(planes, plane);
    PYINTERP_KEEP_LOOP
    for (int t = 0; rows.starts && t < planes.longest.divisor; ++t) {
      const Value weight = tap_of(planes, plane, t).weight;
      if (weight != 0) start = add_tap(start, weight, start_of(rows, row));
    }
    return start;
  }

  // sums[k].items[l] is for place k of line l.
  PYINTERP_DEVICE void blend_rows(const Shared& shared, int first_line, const Offset* offsets,
                                  Run<Value>* sums) const {
    // read(rows, values) gets them as (line, place), all at once so that the loads overlap.
    const auto sum_rows = [&](auto read) {
      repeat<true>(kRun, [&](int k) { sums[k] = load_run(shared.starts + first_line); });
      PYINTERP_KEEP_LOOP
      for (int t = 0; t < job.line_rows; ++t) {
        const auto rows =
            load_run(shared.rows + t * static_cast<int>(job.tile_lines.divisor) + first_line);
        Value values[kRun][kRun];
        read(rows.items, values);
        repeat<true>(kRun * kRun, [&](int n) {
          const int l = n / kRun, k = n % kRun;
          const Value sum = add_tap(sums[k].items[l], rows.items[l].weight, values[l][k]);
          sums[k].items[l] = rows.items[l].weight != 0 ? sum : sums[k].items[l];
        });
      }
    };
    if constexpr (!std::is_same_v<Source, AnyItem>) {
      if (job.reads_runs) {
        const Source* const items = static_cast<const Source*>(job.arrays.source);
        return sum_rows([&](const auto* rows, auto& values) {
          repeat<true>(kRun, [&](int l) {
            const Run<Source> run = load_run(items + (offsets[0] + rows[l].index));
            repeat<true>(kRun, [&](int k) { values[l][k] = decode<Value>(run.items[k]); });
          });
        });
      }
    }
    sum_rows([&](const auto* rows, auto& values) {
      with_items<Value, Source>(job.arrays.source_dtype, [&](auto item) {
        const auto* const items = static_cast<const decltype(item)*>(job.arrays.source);
        repeat<true>(kRun * kRun, [&](int n) {
          const int l = n / kRun, k = n % kRun;
          values[l][k] = decode<Value>(items[offsets[k] + rows[l].index]);
        });
      });
    });
  }

  // A thread makes one target of kBundles bundles, with one read of each tap.
  PYINTERP_DEVICE void resize_lines(const Thread& thread, const Tile& tile,
                                    const Shared& shared) const {
    constexpr int kLines = kBundles * kRun;
    const int count =
        (tile.lines + kLines - 1) / kLines * static_cast<int>(job.line_targets.divisor);
    PYINTERP_KEEP_LOOP
    for (int task = thread.index; task < count; task += kThreads) {
      int part = task;
      int column = take_digit(part, job.line_targets);
      const int channel = take_digit(column, job.tile_channels);
      column += tile.along * job.tile_width;
      if (column >= job.table.rows ||
          tile.first_channel + channel >= static_cast<int>(job.channels.size.divisor)) {
        continue;
      }

      const int lines = tile.lines - part * kLines;
      int places[kBundles];
      repeat<true>(kBundles, [&](int b) {
        places[b] = (part * kBundles + (b * kRun < lines ? b : 0)) * job.pitch + channel;
      });
      const Value start = start_of(job.table, column);
      Value sums[kLines];
      repeat<true>(kLines, [&](int l) { sums[l] = start; });
      // Each tap is on its way while the one before it is used.
      Tap next = tap_of(job.table, column, 0);
      PYINTERP_KEEP_LOOP
      for (int t = 1; next.weight != 0; ++t) {
        const Tap tap = next;
        next.weight = 0;
        if (t < static_cast<int>(job.table.longest.divisor)) next = tap_of(job.table, column, t);
        repeat<true>(kBundles, [&](int b) {
          const Run<Value> run = shared.windows[slot_of(places[b] + tap.index)];
          repeat<true>(kRun, [&](int l) {
            sums[b * kRun + l] = add_tap(sums[b * kRun + l], tap.weight, run.items[l]);
          });
        });
      }

      const Offset offset =
          column * static_cast<Offset>(job.along.target_stride) +
          (tile.first_channel + channel) * static_cast<Offset>(job.channels.target_stride);
      write(shared.targets + part * kLines, lines, offset, sums);
    }
  }

  PYINTERP_DEVICE void write(const Offset* targets, int lines, Offset offset,
                             const Value* sums) const {
    using Target = std::conditional_t<std::is_integral_v<Value>, Source, AnyItem>;
    Run<Offset> runs[kBundles];
    repeat<true>(kBundles,
                 [&](int b) { runs[b] = load_run(targets + (b * kRun < lines ? b * kRun : 0)); });
    with_items<Value, Target>(job.arrays.target_dtype, [&](auto item) {
      using Item = decltype(item);
      Item* const items = static_cast<Item*>(job.arrays.target);
      repeat<true>(kBundles * kRun, [&](int l) {
        // Even a line that does not exist has a valid offset.
        const Offset at = offset + runs[l / kRun].items[l % kRun];
        const Item value = to_item<Item>(sums[l], job.arrays);
        if (l < lines) items[at] = value;
      });
    });
  }
};

}  // namespace pyinterp::device
