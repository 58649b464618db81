#include "plan/convolution/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "plan/convolution/cost.hpp"
#include "plan/convolution/winograd.hpp"

namespace pyinterp::plan::convolution {
namespace {

// This leaves room in a small L2 for the next tile's data and for the weights.
constexpr double kTileBytes = 256 << 10;
// Tiles by positions hold every phase and the whole halo, so even the smallest may be large.
constexpr double kLargestTileBytes = 2 << 20;
constexpr double kPartialSumsBytes = 4 << 20;
// With this many tasks, the weight's gradient needs no more parts.
constexpr double kMostTasks = 64;
// Threads idle for about this many tasks in all at the end of a call, on eight cores.
constexpr double kIdleTasks = 4;
// A task shorter than this is not worth another thread.
constexpr double kShortestTask = 40e3;
constexpr double kWhole = INFINITY;
// Clearing and adding a byte of partial sums.
constexpr double kCyclesPerPartialByte = 0.25;

Sizes extents_of(const Shape& shape, Method method) {
  Sizes extents{shape.batch, shape.groups, shape.coarse_channels, shape.fine_channels};
  for (int a = 0; a < kAxes; ++a) {
    const Axis& axis = shape.axes[a];
    const std::int64_t fine =
        method == Method::by_positions ? divide_up(axis.fine, axis.stride) : axis.fine;
    extents[kPosition + a] = shape.result == ConvolutionResult::fine ? fine : axis.coarse;
    if (method == Method::by_transforms)
      extents[kPosition + a] = WinogradAxis(axis, shape.result).blocks;
    extents[kTap + a] = axis.kernel;
  }
  return extents;
}

bool has_groups_innermost(const Shape& shape, int lanes) {
  const auto is_in_place = [&](const Operand& array) {
    return array.dtype == shape.compute && !array.byte_swapped && array.sizes[2] == 1 &&
           array.strides[1] == item_size(shape.compute);
  };
  return shape.groups % lanes == 0 && is_in_place(shape.coarse) && is_in_place(shape.fine);
}

// Grows a tile from the smallest, by whichever change of one or two loops saves the most.
class Search {
 public:
  Search(const Shape& shape, const Schedule& untiled) : shape_(shape), best_(untiled) {
    units_.fill(1);
    limits_ = best_.extents;
    const Method method = best_.method;
    if (method == Method::by_positions) {
      units_[kPosition + kAxes - 1] = best_.panel;
    } else if (method == Method::by_groups) {
      units_[kGroup] = best_.panel;
    } else {
      units_[target_channel(shape)] = best_.panel;
      if (method == Method::by_transforms) units_[source_channel(shape)] = best_.panel;
      limits_[kGroup] = 1;
    }
    if (method != Method::by_channels) std::copy_n(&best_.extents[kTap], kAxes, &units_[kTap]);
    for (int l = 0; l < kLoops; ++l) best_.tile[l] = std::min(units_[l], limits_[l]);
  }

  std::optional<Schedule> run() {
    const double smallest = estimate_cost(shape_, best_).bytes;
    if (2 * smallest > kLargestTileBytes) return {};
    budget_ = std::clamp(8 * smallest,
                         best_.method == Method::by_transforms ? kLargestTileBytes : kTileBytes,
                         kLargestTileBytes);
    consider(best_);
    while (improve(false) || improve(true)) {
    }
    return best_;
  }

 private:
  // Tiles are as even as the unit allows.
  std::int64_t resized(int loop, std::int64_t size, double factor) const {
    const std::int64_t extent = best_.extents[loop];
    const double count =
        std::clamp<double>(std::round(divide_up(extent, size) / factor - 0.01), 1, extent);
    const std::int64_t even = divide_up(extent, static_cast<std::int64_t>(count));
    return std::min(round_up(even, units_[loop]), limits_[loop]);
  }

  bool improve(bool trades) {
    const Schedule start = best_;
    for (int grown = 0; grown < kLoops; ++grown) {
      // A whole axis has no halo, which no smaller step would show.
      for (const double factor : {2.0, 1.4, trades ? kWhole : 1}) {
        Schedule trial = start;
        trial.tile[grown] = resized(grown, start.tile[grown], factor);
        if (trial.tile[grown] == start.tile[grown]) continue;
        if (!trades) consider(trial);
        for (int cut = 0; trades && cut < kLoops; ++cut) {
          Schedule traded = trial;
          traded.tile[cut] = resized(cut, start.tile[cut],
                                     std::min(1.0 * start.tile[grown] / trial.tile[grown], 0.5));
          if (traded.tile[cut] != start.tile[cut]) consider(traded);
        }
      }
    }
    return best_.tile != start.tile;
  }

  void consider(Schedule trial) {
    const Cost cost = estimate_cost(shape_, trial);
    if (cost.bytes > budget_) return;
    trial.cycles = cost.cycles;
    trial.shares_weights = cost.shares_weights;
    trial.parts = 1;
    if (shape_.result == ConvolutionResult::weight) {
      const double part_bytes = cost.weight_bytes;
      const double part_cycles = part_bytes * kCyclesPerPartialByte;
      const double balanced = std::sqrt(kIdleTasks * cost.cycles / cost.tasks / part_cycles);
      const double most =
          std::min({cost.steps, kMostTasks / cost.tasks, kPartialSumsBytes / part_bytes,
                    cost.cycles / cost.tasks / kShortestTask});
      trial.parts = std::max(std::min(balanced, most), 1.0);
      trial.cycles += (trial.parts - 1) * part_cycles;
    }
    const double task = trial.cycles / (cost.tasks * trial.parts);
    const double score = trial.cycles + kIdleTasks * std::max(task - kShortestTask, 0.0);
    if (score < score_) best_ = trial, score_ = score;
  }

  const Shape& shape_;
  Schedule best_;
  Sizes units_, limits_;
  double budget_ = 0, score_ = INFINITY;
};

}  // namespace

std::optional<Schedule> make_schedule(const Shape& shape, Method method, Registers registers) {
  const int lanes = registers.vector_bytes / item_size(shape.compute);
  if (method == Method::by_groups && !has_groups_innermost(shape, lanes)) return {};
  if (method == Method::by_transforms && !suits_winograd(shape, lanes * registers.panel_vectors))
    return {};
  const Schedule untiled{
      method, extents_of(shape, method), {}, lanes, lanes * registers.panel_vectors};
  return Search(shape, untiled).run();
}

std::string describe(const Schedule& schedule) {
  constexpr const char* kNames[] = {"by_channels", "by_positions", "by_groups", "by_transforms"};
  std::string text = kNames[static_cast<int>(schedule.method)];
  for (int l = 0; l < kLoops; ++l) {
    text += (l == 0                        ? ", tile "
             : l == kPosition || l == kTap ? " "
                                           : "x") +
            std::to_string(schedule.tile[l]);
  }
  return text + (schedule.parts > 1 ? ", " + std::to_string(schedule.parts) + " parts" : "");
}

TileGrid::TileGrid(const Schedule& schedule, const std::vector<int>& loops) {
  for (const int loop : loops) {
    const std::int64_t extent = schedule.extents[loop], tile = schedule.tile[loop];
    cuts_.insert(cuts_.begin(), {loop, extent, tile, divide_up(extent, tile)});
    if (__builtin_mul_overflow(count_, cuts_.front().count, &count_)) {
      throw std::invalid_argument("a convolution has too many terms");
    }
  }
}

void TileGrid::place(std::int64_t number, Box& box) const {
  for (const Cut& cut : cuts_) {
    std::int64_t begin = 0;
    if (cut.count > 1) begin = number % cut.count * cut.tile, number /= cut.count;
    box[cut.loop] = {begin, std::min(begin + cut.tile, cut.extent)};
  }
}

}  // namespace pyinterp::plan::convolution
