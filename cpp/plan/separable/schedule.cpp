#include "plan/separable/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "plan/separable/cost.hpp"
#include "plan/separable/table_views.hpp"

namespace pyinterp::plan {
namespace {

// With 15-bit weights this many taps err by 0.19 of a level at most.
constexpr double kMaxFixedPointTaps = 48;
// The line kernels spread each tap over a vector, which past this width costs too much memory.
constexpr double kMaxLineTaps = 2048;
constexpr double kMaxShuffledTaps = 32;
// A tile's scratch should sit in a corner of L2, but may grow to avoid recomputing wide halos.
constexpr double kSnugFootprint = 96 << 10;
constexpr double kMaxFootprint = 1 << 20;
// Tiles of about 20 microseconds balance well across threads.
constexpr double kSnugTileCycles = 60e3;

// A prefetched window must fit in L2.
constexpr double kMaxPrefetchedBytes = 400 << 10;

void choose_arithmetic(Schedule& schedule, const ResizeProblem& problem) {
  bool selects = true;
  double most_taps = 0;
  for (const Dim& dim : schedule.dims) {
    if (!dim.resized) continue;
    selects &= dim.resized->selects();
    most_taps = std::max(most_taps, dim.resized->most_taps());
  }
  schedule.copies = selects && schedule.source_dtype == schedule.target_dtype &&
                    !problem.marks.any() && problem.alpha_axis < 0;
  const bool narrow = fits_float32(schedule.source_dtype) && fits_float32(schedule.target_dtype) &&
                      most_taps <= kMaxFloat32Taps && !problem.is_precise;
  schedule.compute = schedule.copies               ? schedule.source_dtype
                     : problem.needs_double_double ? DType::double_double
                     : narrow                      ? DType::float32
                                                   : DType::float64;
  const bool has_sums = !selects && !problem.needs_double_double;
  schedule.omits_nan = problem.omits_nan && has_sums &&
                       (!is_integer(schedule.source_dtype) || std::isnan(problem.fill.high) ||
                        problem.marks.marks_source());
  schedule.min_weight = problem.min_weight;
  schedule.marks = problem.marks;
  const auto alpha = std::ranges::find(schedule.dims, true, &Dim::has_alpha);
  schedule.alpha_dim =
      alpha == schedule.dims.end() ? -1 : static_cast<int>(alpha - schedule.dims.begin());
  const bool has_fill = problem.fill != 0 || !problem.fills.empty();
  schedule.may_overflow = has_sums && (!is_integer(schedule.source_dtype) || has_fill);
  schedule.rounds_away = problem.rounds_away && is_integer(schedule.target_dtype) &&
                         !schedule.copies && !problem.needs_double_double;
}

// A few channels form a line with the last resized axis. Many fill vectors by themselves.
void choose_line(Schedule& schedule) {
  int last = schedule.rank() - 1;
  std::int64_t channels = 1;
  for (; !schedule.dims[last].resized; --last) channels *= schedule.dims[last].source_size;
  const bool few = channels * item_size(schedule.compute) < 2 * schedule.machine.vector_bytes;
  schedule.line_dim = few ? last : schedule.rank() - 1;
  schedule.channels = few ? channels : 1;
}

// The steps that shuffles of this form take, on a stretch from the middle of the axis.
double sample_shuffle_steps(const Dim& dim, const ShuffleForm& form) {
  const std::int64_t count = std::min(4 * form.fewest_targets(), dim.target_size);
  const std::int64_t first = (dim.target_size - count) / 2;
  const WeightTable<double> table = dim.resized->table<double>({first, first + count});
  constexpr std::int64_t kFar = 1 << 20;
  std::vector<std::int32_t> sources;
  for (const Tap<double>& tap : table.taps) {
    sources.push_back(kFar + std::clamp(tap.index - table.taps[0].index, -kFar, kFar));
  }
  TableView view{};
  view.targets = static_cast<std::int32_t>(count);
  view.begin = table.begin.data();
  view.sources = sources.data();
  return ShuffleTable(view, 4 * kFar, form).steps_per_vector();
}

// Only a first pass meets the source's own dtype.
Pass choose_kernel(const Schedule& schedule, int d, bool is_first) {
  const Dim& dim = schedule.dims[d];
  const ResizedAxis& axis = *dim.resized;
  const bool reads_narrow =
      is_first && schedule.compute == DType::float32 && !schedule.changes_samples();
  const bool is_fixed = reads_narrow && schedule.source_dtype == DType::uint8 &&
                        schedule.target_dtype == DType::uint8 && !schedule.rounds_away &&
                        axis.taps() <= kMaxFixedPointTaps;
  const auto with_tables = [&](Pass pass) {
    pass.tables = affordable_tables(schedule, pass);
    return pass;
  };
  Pass best = with_tables({d, schedule.copies                     ? Kernel::select_rows
                              : is_fixed && d < schedule.line_dim ? Kernel::blend_bytes
                                                                  : Kernel::blend_rows});
  if (d != schedule.line_dim || schedule.compute == DType::double_double ||
      std::max(axis.taps(), axis.step()) * static_cast<double>(schedule.channels) > kMaxLineTaps) {
    return best;
  }

  double lines = 1;
  for (int outer = 0; outer < d; ++outer) {
    lines *= static_cast<double>(
        std::min(schedule.dims[outer].source_size, schedule.dims[outer].target_size));
  }
  const auto consider = [&](Pass pass) {
    pass = with_tables(pass);
    if (line_cycles(schedule, pass, lines) < line_cycles(schedule, best, lines)) best = pass;
  };
  if (!schedule.copies) consider({d, Kernel::transpose_lines});

  const bool widens = reads_narrow && (schedule.source_dtype == DType::uint8 ||
                                       schedule.source_dtype == DType::uint16);
  ShuffleForm form{.channels = schedule.channels,
                   .source_bytes = item_size(widens ? schedule.source_dtype : schedule.compute),
                   .target_bytes = item_size(schedule.compute),
                   .vector_bytes = schedule.machine.vector_bytes,
                   .window_bytes = kPieceBytes,
                   .pairs = is_fixed,
                   .picks = 1};
  const auto consider_shuffles = [&] {
    if (axis.taps() > kMaxShuffledTaps || dim.source_size < form.fewest_sources() ||
        dim.target_size < form.fewest_targets())
      return;
    for (form.picks = 1; form.picks <= (schedule.copies ? 1 : 2); ++form.picks) {
      consider({d, is_fixed ? Kernel::shuffle_bytes : Kernel::shuffle_lines, form,
                sample_shuffle_steps(dim, form)});
    }
  };
  if (schedule.machine.shuffles_bytes) consider_shuffles();
  form.window_bytes = form.vector_bytes;
  if (schedule.machine.shuffles_words && form.source_bytes >= 4) consider_shuffles();
  return best;
}

void order_passes(Schedule& schedule) {
  std::vector<Pass> sorted;
  for (int d = 0; d < schedule.rank(); ++d) {
    if (schedule.dims[d].resized) sorted.push_back(choose_kernel(schedule, d, false));
  }
  // Exchanging two neighbours shows that passes should go in order of growth per unit of cost.
  const auto growth_per_cycle = [&](const Pass& pass) {
    return (1 - schedule.dims[pass.dim].resized->step()) / vector_cycles(schedule, pass, 64);
  };
  std::ranges::stable_sort(sorted, {}, growth_per_cycle);

  // The first pass may also save a conversion or skip sources, so each is tried in that place.
  std::vector<Pass> best;
  double best_cycles = 0;
  for (std::ptrdiff_t first = 0; first < std::ssize(sorted); ++first) {
    schedule.passes = sorted;
    const auto begin = schedule.passes.begin();
    std::rotate(begin, begin + first, begin + first + 1);
    if (schedule.source_dtype != schedule.compute)
      *begin = choose_kernel(schedule, begin->dim, true);
    if (const double cycles = untiled_cycles(schedule); first == 0 || cycles < best_cycles) {
      best_cycles = cycles;
      best = schedule.passes;
    }
  }
  schedule.passes = best;
}

// About half, and a multiple of `period`, or else of 16 where that fills vectors and blocks of
// lines.
std::int64_t halved(std::int64_t tile, std::int64_t period) {
  const std::int64_t half = (tile + 1) / 2, multiple = period > 1 ? period : tile > 16 ? 16 : 1;
  return round_up(half, multiple);
}

// Starting from one tile, keeps halving the dim on which that costs least.
void choose_tiles(Schedule& schedule) {
  std::vector<std::int64_t> periods(schedule.rank(), 1);
  for (const Pass& pass : schedule.passes) {
    if (pass.tables != Tables::repeated) continue;
    Dim& dim = schedule.dims[pass.dim];
    const std::int64_t period = periods[pass.dim] = dim.resized->repetition().targets;
    dim.tile = std::max(kRepeatedTile / period * period, period);
  }
  Cost current = tiled_cost(schedule);
  while (current.footprint > kSnugFootprint || current.cycles > kSnugTileCycles * current.tiles) {
    const bool must_shrink = current.footprint > kMaxFootprint;
    const double tolerance = current.footprint > 4 * kSnugFootprint ? 1.12 : 1.04;
    Dim* best = nullptr;
    Cost best_cost{.cycles = must_shrink ? std::numeric_limits<double>::infinity()
                                         : current.cycles * tolerance};
    for (int d = 0; d <= schedule.line_dim; ++d) {
      Dim& dim = schedule.dims[d];
      const std::int64_t tile = dim.tile;
      if (d == schedule.alpha_dim ||
          tile <= (dim.resized ? std::max(dim.resized->smallest_window(), periods[d]) : 1))
        continue;
      dim.tile = halved(tile, periods[d]);
      const Cost cost = tiled_cost(schedule);
      dim.tile = tile;
      const bool helps = cost.footprint < 0.9 * current.footprint ||
                         (!must_shrink && current.cycles > kSnugTileCycles * current.tiles);
      if (helps && cost.cycles < best_cost.cycles) {
        best = &dim;
        best_cost = cost;
      }
    }
    if (!best) break;
    best->tile = halved(best->tile, periods[best - schedule.dims.data()]);
    current = best_cost;
  }
  schedule.cycles = current.cycles;
}

void choose_cache_hints(Schedule& schedule) {
  const Cost cost = tiled_cost(schedule);
  const double source_bytes = cost.read_bytes * cost.tiles;
  double target_bytes = item_size(schedule.target_dtype);
  for (const Dim& dim : schedule.dims) target_bytes *= static_cast<double>(dim.target_size);
  schedule.streams = target_bytes >= kUncachedBytes && !schedule.finishes_sums();

  const bool reads_all = std::ranges::none_of(
      schedule.dims, [](const Dim& dim) { return dim.resized && dim.resized->skips_sources(); });
  if (reads_all && cost.read_bytes <= kMaxPrefetchedBytes && source_bytes >= kUncachedBytes) {
    schedule.prefetch_steps =
        std::lround(cost.written_bytes / (4 * schedule.machine.vector_bytes)) + 1;
  }
}

}  // namespace

Schedule make_schedule(const ResizeProblem& problem, Machine machine) {
  Schedule schedule{};
  schedule.machine = machine;
  schedule.source_dtype = problem.source.dtype;
  schedule.target_dtype = problem.target.dtype;
  schedule.dims = describe_dims(problem);
  choose_arithmetic(schedule, problem);
  choose_line(schedule);
  order_passes(schedule);
  choose_tiles(schedule);
  choose_cache_hints(schedule);
  return schedule;
}

std::string describe(const Schedule& schedule) {
  constexpr const char* kKernelNames[] = {"blend_rows",    "blend_bytes",   "select_rows",
                                          "shuffle_lines", "shuffle_bytes", "transpose_lines"};
  std::string text = schedule.copies                      ? "copy"
                     : schedule.compute == DType::float32 ? "float32"
                     : schedule.compute == DType::float64 ? "float64"
                                                          : "wide";
  for (const Pass& pass : schedule.passes) {
    text += std::string(" ") + kKernelNames[static_cast<int>(pass.kernel)] + "(" +
            std::to_string(pass.dim) + ")";
  }
  const char* separator = " tile ";
  for (const Dim& dim : schedule.dims) {
    text += std::exchange(separator, "x") + std::to_string(dim.tile);
  }
  return text;
}

}  // namespace pyinterp::plan
