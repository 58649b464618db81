#include "plan/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pyinterp::plan {
namespace {

// Cycle counts are read off the kernels' inner loops on Zen 3.
constexpr double kTileCycles = 800;     // setting up the blocks of a tile
constexpr double kRowCycles = 12;       // starting on one row
constexpr double kRunCycles = 150;      // jumping in memory, until the prefetcher has caught up
constexpr double kConvertCycles = 1.5;  // per vector, in a pass of its own
constexpr double kByteCycles = 0.08;    // reading or writing the arrays
constexpr double kTapBuildCycles = 40;
constexpr double kKeptTableBytes = 2 << 20;
// Tables index a window's bytes with 32 bits.
constexpr double kMaxWindowItems = 1 << 26;

using Extents = std::array<double, kMaxRank>;

double volume(const Extents& extents, int first, int last) {
  double result = 1;
  for (int d = first; d < last; ++d) result *= extents[d];
  return result;
}

double lanes(const Schedule& schedule) {
  return static_cast<double>(schedule.machine.vector_bytes) / item_size(schedule.compute);
}

double window(const Dim& dim, double targets) {
  if (!dim.resized) return targets;
  const double sources = (targets - 1) * dim.resized->step() + dim.resized->taps();
  return std::clamp(sources, 1.0, static_cast<double>(dim.source_size));
}

// How many 16-byte windows it takes to collect the taps of 16 bytes of targets.
double shuffle_steps(const Schedule& schedule, const ResizedAxis& axis) {
  const double pixels = 16.0 / item_size(schedule.compute) / static_cast<double>(schedule.channels);
  const double taps = std::ceil(axis.taps());
  const double straddling = schedule.channels > 1 && pixels != std::floor(pixels) ? 0.5 : 0;
  const double spread = std::max(axis.step() - 1, 0.0);
  if (schedule.copies) return std::min(1 + std::ceil(spread), std::ceil(pixels) + 1);
  return std::min(taps + (std::max(pixels - 1, 0.0) + straddling) * spread,
                  taps * (std::ceil(pixels) + straddling));
}

double table_bytes(const Schedule& schedule, Pass pass, std::int64_t targets) {
  const ResizedAxis& axis = *schedule.dims[pass.dim].resized;
  const double item = item_size(schedule.compute);
  double per_target = 4 + axis.taps() * (4 + item);
  if (pass.kernel == Kernel::shuffle_lines) {
    per_target += shuffle_steps(schedule, axis) * static_cast<double>(schedule.channels) * 2 * item;
  }
  return per_target * static_cast<double>(targets);
}

bool runs_along_rows(Kernel kernel) {
  return kernel != Kernel::shuffle_lines && kernel != Kernel::transpose_lines;
}

// Whether a pass needs a converted copy of an array of this dtype.
bool converts(const Schedule& schedule, Pass pass, DType dtype) {
  if (dtype == schedule.compute) return false;
  return !(schedule.compute == DType::float32 && runs_along_rows(pass.kernel) &&
           blends_directly(dtype));
}

// Walks through the passes of one tile, from the extents of its window to those of its targets.
Cost tile_cost(const Schedule& schedule, const Extents& targets) {
  const int rank = schedule.rank();
  const double item = item_size(schedule.compute);
  Extents extents;
  for (int d = 0; d < rank; ++d) extents[d] = window(schedule.dims[d], targets[d]);

  Cost cost;
  const auto convert = [&](Pass pass, DType dtype) {
    if (!converts(schedule, pass, dtype)) return;
    const double items = volume(extents, 0, rank);
    cost.cycles += items / lanes(schedule) * kConvertCycles;
    cost.footprint += items * item;
  };
  convert(schedule.passes.front(), schedule.source_dtype);
  for (const Pass& pass : schedule.passes) {
    extents[pass.dim] = targets[pass.dim];
    const double items = volume(extents, 0, rank);
    const double width = volume(extents, pass.dim + 1, rank);
    const double lines = volume(extents, 0, pass.dim);
    cost.cycles += items / lanes(schedule) * vector_cycles(schedule, pass, lines);
    cost.cycles += kRowCycles * (runs_along_rows(pass.kernel) ? items / width : lines);
    cost.written_bytes += items * item;
    if (&pass != &schedule.passes.back()) cost.footprint += items * item;
  }
  convert(schedule.passes.back(), schedule.target_dtype);
  return cost;
}

// Reading or writing a block of an array: its bytes, and the contiguous runs that they lie in.
double memory_cycles(const Schedule& schedule, const Extents& extents, std::int64_t Dim::* size,
                     DType dtype) {
  int partial = schedule.rank() - 1;
  while (partial > 0 && extents[partial] + 1 > static_cast<double>(schedule.dims[partial].*size)) {
    --partial;
  }
  return volume(extents, 0, partial) * kRunCycles +
         volume(extents, 0, schedule.rank()) * item_size(dtype) * kByteCycles;
}

}  // namespace

double vector_cycles(const Schedule& schedule, Pass pass, double rows) {
  const ResizedAxis& axis = *schedule.dims[pass.dim].resized;
  switch (pass.kernel) {
    case Kernel::select_rows:
      return 1;
    case Kernel::blend_bytes:
      return 1 + 0.45 * axis.taps();
    case Kernel::blend_rows: {
      const bool widens =
          pass.dim == schedule.passes.front().dim && schedule.source_dtype != schedule.compute;
      return 0.5 + (widens ? 1 : 0.6) * axis.taps();
    }
    case Kernel::shuffle_lines:
      return 0.5 + shuffle_steps(schedule, axis) * (1.3 + 2 / rows);
    case Kernel::transpose_lines: {
      const double used = rows / (std::ceil(rows / lanes(schedule)) * lanes(schedule));
      return (3 + 1.4 * axis.step() + 0.7 * axis.taps()) / used;
    }
  }
  return 0;
}

double arithmetic_cycles(const Schedule& schedule) {
  Extents targets;
  for (int d = 0; d < schedule.rank(); ++d) {
    targets[d] = static_cast<double>(schedule.dims[d].target_size);
  }
  return tile_cost(schedule, targets).cycles;
}

bool keeps_tables(const Schedule& schedule, Pass pass) {
  return table_bytes(schedule, pass, schedule.dims[pass.dim].target_size) <= kKeptTableBytes;
}

Cost tiled_cost(const Schedule& schedule) {
  Extents targets, sources;
  double tiles = 1;
  double whole_tiles = 1;  // a last, partial tile counts as a fraction
  double oversize = 0;
  for (int d = 0; d < schedule.rank(); ++d) {
    const Dim& dim = schedule.dims[d];
    targets[d] = static_cast<double>(dim.tile);
    sources[d] = window(dim, targets[d]);
    tiles *= static_cast<double>(dim.tile_count());
    whole_tiles *= static_cast<double>(dim.target_size) / targets[d];
    const double window_items = sources[d] * static_cast<double>(schedule.channels);
    if (dim.resized && window_items > kMaxWindowItems) oversize += window_items;
  }
  // The first pass skips the rows that have no weight.
  const Pass first = schedule.passes.front();
  if (runs_along_rows(first.kernel)) {
    const double taps = schedule.dims[first.dim].resized->taps();
    sources[first.dim] = std::min(sources[first.dim], targets[first.dim] * taps);
  }

  Cost cost = tile_cost(schedule, targets);
  cost.cycles += memory_cycles(schedule, sources, &Dim::source_size, schedule.source_dtype) +
                 memory_cycles(schedule, targets, &Dim::target_size, schedule.target_dtype);
  cost.cycles = cost.cycles * whole_tiles + kTileCycles * tiles;
  cost.tiles = tiles;
  cost.read_bytes = volume(sources, 0, schedule.rank()) * item_size(schedule.source_dtype);
  cost.footprint += oversize;
  for (const Pass& pass : schedule.passes) {
    const Dim& dim = schedule.dims[pass.dim];
    cost.footprint += table_bytes(schedule, pass, dim.tile);
    if (!keeps_tables(schedule, pass)) {
      cost.cycles += static_cast<double>(dim.target_size) * dim.resized->taps() * kTapBuildCycles;
    }
  }
  return cost;
}

}  // namespace pyinterp::plan
