#include "device/resize/stages.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "device/resize/jobs.hpp"

namespace pyinterp::device {
namespace {

// Tables number their taps in 32 bits.
constexpr double kMaxTableTaps = 1 << 30;
// Global memory moves an item in the time that L1 or shared memory serves about this many.
constexpr double kTrafficCost = 8;

// Which dims a stage resizes.
using AxisSet = std::vector<int>;

std::shared_ptr<const StageTable> weigh(const plan::Dim& dim) {
  if (!dim.resized) return nullptr;
  if (static_cast<double>(dim.target_size) * std::max(dim.resized->taps(), 1.0) > kMaxTableTaps) {
    throw std::invalid_argument("resizing " + std::to_string(dim.source_size) + " samples to " +
                                std::to_string(dim.target_size) +
                                " needs over 2**30 weights, which is too many for a device");
  }
  StageTable weights{dim.resized->table<double>({0, dim.target_size}), 0};
  for (std::int64_t row = 0; row < dim.target_size; ++row) {
    const int taps = weights.table.begin[row + 1] - weights.table.begin[row];
    weights.longest_row = std::max(weights.longest_row, taps);
  }
  return std::make_shared<const StageTable>(std::move(weights));
}

double growth(const StageDim& dim) {
  return static_cast<double>(dim.target_size) / static_cast<double>(dim.source_size);
}

double growth(const std::vector<StageDim>& dims, const AxisSet& axes) {
  double product = 1;
  for (const int d : axes) product *= growth(dims[d]);
  return product;
}

// In reads of a tap, for each item of the stage's source.
double tiled_cost(const std::vector<StageDim>& dims, const AxisSet& axes) {
  const auto reads = [&](int d) {
    return static_cast<double>(dims[d].weights->table.taps.size()) /
           static_cast<double>(dims[d].source_size);
  };
  const int along = std::ranges::max(axes);
  double blending = std::min(reads(along), 1.0), lines = 1;
  for (const int d : axes) {
    if (d == along) continue;
    blending *= reads(d);
    lines *= growth(dims[d]);
  }
  return blending + lines * reads(along) + kTrafficCost * (1 + growth(dims, axes));
}

bool fits_tiles(const StageDim& dim) {
  const int longest = dim.weights->longest_row;
  return longest <= kMaxShortRow && dim.source_size <= kMaxInt32Count &&
         static_cast<double>(dim.target_size) * longest <= kMaxTableTaps;
}

// A tile lists the source rows of each line, and adds them in one sum.
bool has_few_source_rows(const std::vector<StageDim>& dims, const AxisSet& axes) {
  int rows = 1;
  for (const int d : axes) {
    if (d != std::ranges::max(axes)) rows *= std::max(dims[d].weights->longest_row, 1);
  }
  return rows <= kMaxShortRow;
}

// The axes that shrink most go first. Each joins the stage before it, unless multiplying their
// taps would cost more than an intermediate does.
std::vector<AxisSet> group_axes(const std::vector<StageDim>& dims) {
  AxisSet order;
  for (int d = 0; d < std::ssize(dims); ++d) {
    if (dims[d].weights) order.push_back(d);
  }
  std::ranges::stable_sort(order, {}, [&](int d) { return growth(dims[d]); });

  std::vector<AxisSet> sets;
  for (const int d : order) {
    if (!sets.empty() && sets.back().size() < 3 && fits_tiles(dims[sets.back()[0]]) &&
        fits_tiles(dims[d])) {
      AxisSet joined = sets.back();
      joined.push_back(d);
      const double apart =
          tiled_cost(dims, sets.back()) + growth(dims, sets.back()) * tiled_cost(dims, {d});
      if (tiled_cost(dims, joined) <= apart && has_few_source_rows(dims, joined)) {
        sets.back() = joined;
        continue;
      }
    }
    sets.push_back({d});
  }
  return sets;
}

std::vector<StageDim> merge_carried(const std::vector<StageDim>& dims) {
  std::vector<StageDim> merged;
  for (StageDim dim : dims) {
    if (!dim.weights && dim.target_size == 1) continue;
    if (!dim.weights && !merged.empty() && !merged.back().weights &&
        merged.back().source_stride == dim.source_stride * dim.source_size &&
        merged.back().target_stride == dim.target_stride * dim.target_size) {
      dim.source_size = dim.target_size = dim.target_size * merged.back().target_size;
      merged.pop_back();
    }
    merged.push_back(dim);
  }
  return merged;
}

// Tiles count their lines and their channels in 32 bits.
bool has_few_enough_lines(const Stage& stage) {
  const auto along = std::find_if(stage.dims.rbegin(), stage.dims.rend(),
                                  [](const StageDim& dim) { return dim.weights != nullptr; });
  const std::int64_t channels = stage.dims.back().weights ? 1 : stage.dims.back().target_size;
  return channels <= kMaxInt32Count &&
         stage.targets() / along->target_size / channels <= kMaxInt32Count;
}

// Empty if a set of several axes cannot be tiled.
std::vector<Stage> make_stages(const std::vector<StageDim>& whole,
                               const std::vector<AxisSet>& sets) {
  std::vector<Stage> stages;
  std::vector<StageDim> dims = whole;
  for (const AxisSet& axes : sets) {
    std::int64_t packed_stride = 1;
    for (int d = static_cast<int>(dims.size()) - 1; d >= 0; --d) {
      const bool resizes = std::ranges::count(axes, d) > 0;
      dims[d].weights = resizes ? whole[d].weights : nullptr;
      dims[d].target_size = resizes ? whole[d].target_size : dims[d].source_size;
      dims[d].target_stride = &axes == &sets.back() ? whole[d].target_stride : packed_stride;
      packed_stride *= dims[d].target_size;
    }
    Stage& stage = stages.emplace_back(Stage{merge_carried(dims), false});
    stage.is_tiled = fits_tiles(whole[axes[0]]) && has_few_enough_lines(stage);
    if (!stage.is_tiled && axes.size() > 1) return {};
    for (StageDim& dim : dims) {
      dim.source_size = dim.target_size;
      dim.source_stride = dim.target_stride;
    }
  }
  return stages;
}

}  // namespace

std::int64_t Stage::targets() const {
  std::int64_t count = 1;
  for (const StageDim& dim : dims) count *= dim.target_size;
  return count;
}

std::vector<Stage> split_into_stages(const std::vector<plan::Dim>& dims) {
  std::vector<StageDim> whole;
  for (const plan::Dim& dim : dims) {
    whole.push_back(
        {dim.source_size, dim.target_size, dim.source_stride, dim.target_stride, weigh(dim)});
  }
  const std::vector<AxisSet> sets = group_axes(whole);
  if (std::vector<Stage> stages = make_stages(whole, sets); !stages.empty()) return stages;

  std::vector<AxisSet> singles;
  for (const AxisSet& axes : sets) {
    for (const int d : axes) singles.push_back({d});
  }
  return make_stages(whole, singles);
}

}  // namespace pyinterp::device
