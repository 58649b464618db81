// Turns a resize's stages into jobs, with their tables on the device.
#include <algorithm>
#include <cstdlib>
#include <utility>
#include <variant>

#include "device/host/layouts.hpp"
#include "device/resize/jobs.hpp"
#include "device/resize/stages.hpp"
#include "device/resize/tiling.hpp"
#include "pyinterp/device_plans.hpp"

namespace pyinterp::device {
namespace {

ResizeDim job_dim(const StageDim& dim) {
  return {Divider::by(dim.target_size), dim.source_stride, dim.target_stride};
}

bool has_short_offsets(const Stage& stage) {
  std::int64_t source = 0, target = 0;
  for (const StageDim& dim : stage.dims) {
    source += (dim.source_size - 1) * std::abs(dim.source_stride);
    target += (dim.target_size - 1) * std::abs(dim.target_stride);
  }
  return std::max(source, target) <= kMaxInt32Count;
}

}  // namespace

class ResizePlan::Engine {
 public:
  Engine(const Device& device, const ResizeProblem& problem);
  void run(const void* source, void* target) const;
  const std::string& description() const { return description_; }

 private:
  struct Step {
    std::variant<ResizeTilesJob, ResizeAxisJob> job;
    std::int64_t target_bytes;
  };

  ResizeTilesJob tiles_job(const Stage& stage, ResizeArrays arrays);
  ResizeAxisJob axis_job(const Stage& stage, ResizeArrays arrays);
  template <class Index>
  Table keep_table(const plan::WeightTable<double>& table, DType value_type,
                   const std::vector<std::int32_t>* indices = nullptr);
  template <class Item>
  const Item* keep(const std::vector<Item>& items) {
    return static_cast<const Item*>(tables_.emplace_back(device_.copy_of(items)).data());
  }

  const Device& device_;
  double fill_;
  std::uint64_t fill_bits_;
  std::vector<Buffer> tables_;
  std::vector<Step> steps_;
  std::string description_;
};

ResizePlan::Engine::Engine(const Device& device, const ResizeProblem& problem)
    : device_(device),
      fill_(problem.fill.high),
      fill_bits_(item_bits(problem.fill, problem.target.dtype)) {
  refuse_byte_swapped(problem.source.byte_swapped || problem.target.byte_swapped);
  DType source_dtype = problem.source.dtype, target_dtype = problem.target.dtype;
  std::vector<plan::Dim> dims = plan::describe_dims(problem);
  bool copies = source_dtype == target_dtype, has_long_sums = false;
  for (plan::Dim& dim : dims) {
    dim.source_stride = stride_in_items(dim.source_stride, source_dtype);
    dim.target_stride = stride_in_items(dim.target_stride, target_dtype);
    copies &= !dim.resized || dim.resized->selects();
    has_long_sums |= dim.resized && dim.resized->taps() > plan::kMaxFloat32Taps;
  }
  if (dims.size() > kMaxResizeDims)
    throw std::invalid_argument("at most 32 axes may be longer than 1");

  DType between, value_type;
  if (copies) {
    source_dtype = target_dtype = between = unsigned_of_same_size(source_dtype);
    value_type = DType::uint64;
  } else {
    if (has_long_sums) device.require_float64("a filter of over 4096 taps");
    between = value_type = compute_type_for(
        device, {source_dtype, target_dtype, has_long_sums ? DType::float64 : DType::float32});
  }
  description_ = copies ? "copy" : between == DType::float32 ? "float32" : "float64";

  const std::vector<Stage> stages = split_into_stages(dims);
  for (const Stage& stage : stages) {
    const ResizeArrays arrays{nullptr, nullptr, steps_.empty() ? source_dtype : between,
                              &stage == &stages.back() ? target_dtype : between, value_type};
    const std::int64_t bytes = stage.targets() * item_size(arrays.target_dtype);
    if (stage.is_tiled) {
      steps_.push_back({tiles_job(stage, arrays), bytes});
    } else {
      steps_.push_back({axis_job(stage, arrays), bytes});
    }
  }
}

// `indices`, if given, replace those of the taps.
template <class Index>
Table ResizePlan::Engine::keep_table(const plan::WeightTable<double>& table, DType value_type,
                                     const std::vector<std::int32_t>* indices) {
  const auto keep_as = [&]<class Value>(Value) -> Table {
    constexpr bool kCopies = std::is_integral_v<Value>;
    std::vector<TableRow<Value>> rows;
    for (std::size_t r = 0; r + 1 < table.begin.size(); ++r) {
      // Adding to minus zero changes nothing, not even the sign of a zero.
      const double zero = table.begin[r] == table.begin[r + 1] ? 0.0 : -0.0;
      rows.push_back({table.begin[r], table.begin[r + 1],
                      kCopies ? static_cast<Value>(fill_bits_) : static_cast<Value>(zero)});
    }
    for (const auto& [row, weight] : table.fills) {
      if (!kCopies && fill_ != 0) rows[row].start = static_cast<Value>(weight * fill_);
    }
    std::vector<TableTap<Value, Index>> taps;
    for (const auto& [index, weight] : table.taps) {
      taps.push_back({static_cast<Index>(indices ? (*indices)[taps.size()] : index),
                      static_cast<Value>(weight)});
    }
    return {keep(rows), keep(taps)};
  };
  if (value_type == DType::float32) return keep_as(float{});
  if (value_type == DType::float64) return keep_as(double{});
  return value_type == DType::uint32 ? keep_as(std::uint32_t{}) : keep_as(std::uint64_t{});
}

ResizeTilesJob ResizePlan::Engine::tiles_job(const Stage& stage, ResizeArrays arrays) {
  ResizeTilesJob job{};
  job.has_short_offsets = has_short_offsets(stage);
  if (arrays.value_type == DType::uint64 && item_size(arrays.source_dtype) <= 4 &&
      job.has_short_offsets) {
    arrays.value_type = DType::uint32;
  }
  job.arrays = arrays;

  std::vector<StageDim> dims = stage.dims;
  StageDim channels{1, 1, 0, 0, nullptr};
  if (!dims.back().weights) {
    channels = dims.back();
    dims.pop_back();
  }
  const auto last_resized = std::find_if(
      dims.rbegin(), dims.rend(), [](const StageDim& dim) { return dim.weights != nullptr; });
  const StageDim along = *last_resized;
  dims.erase(std::next(last_resized).base());

  int unused_outer = 2;
  job.lines = 1;
  job.dim_count = static_cast<int>(dims.size());
  for (int d = job.dim_count - 1; d >= 0; --d) {
    job.dims[d] = job_dim(dims[d]);
    job.lines *= static_cast<int>(dims[d].target_size);
    if (!dims[d].weights) continue;
    const Table table = keep_table<std::int32_t>(dims[d].weights->table, arrays.value_type);
    job.outer[--unused_outer] = {d, table, std::exchange(job.dims[d].source_stride, 0)};
  }
  description_ += " tiles(" + std::to_string(3 - unused_outer) + " axes)";
  if (unused_outer > 0) {
    const Table identity = keep_table<std::int32_t>({{0, 1}, {{0, 1}}, {}}, arrays.value_type);
    std::fill_n(job.outer, unused_outer, ResizeTilesJob::OuterAxis{-1, identity, 0});
  }

  const Tiling tiling = choose_tiling(along, channels.target_size, job.lines);
  job.along = job_dim(along);
  job.channels = job_dim(channels);
  job.table = keep_table<std::int32_t>(along.weights->table, arrays.value_type, &tiling.places);
  job.windows = keep(tiling.windows);
  job.columns = keep(tiling.columns);
  job.tile_lines = tiling.lines;
  job.tile_width = tiling.width;
  job.tile_channels = Divider::by(tiling.channels);
  job.pitch = tiling.pitch;
  job.line_threads = Divider::by(divide_up(tiling.pitch, ResizeTilesJob::kBatch));
  job.line_targets = Divider::by(tiling.width * tiling.channels);
  job.channel_tiles = Divider::by(divide_up(channels.target_size, tiling.channels));
  job.width_tiles = Divider::by(divide_up(along.target_size, tiling.width));
  job.groups =
      divide_up(job.lines, tiling.lines) * job.channel_tiles.divisor * job.width_tiles.divisor;
  if (job.groups > kMaxInt32Count) throw OutOfMemory("the result is too large for any device");
  return job;
}

ResizeAxisJob ResizePlan::Engine::axis_job(const Stage& stage, ResizeArrays arrays) {
  // Fewer taps than this for each lane would not pay for summing the lanes.
  constexpr int kLaneTaps = 8;
  constexpr std::int64_t kWarp = 32, kThreads = ResizeAxisJob::kThreads;
  ResizeAxisJob job{};
  job.arrays = arrays;
  job.targets = stage.targets();
  std::int64_t inner_items = 1;
  for (const StageDim& dim : stage.dims) {
    if (dim.weights) job.axis = job.dim_count;
    inner_items = dim.weights ? 1 : inner_items * dim.target_size;
    job.dims[job.dim_count++] = job_dim(dim);
  }
  const AxisWeights& weights = *stage.dims[job.axis].weights;
  job.table = keep_table<std::int64_t>(weights.table, arrays.value_type);

  // Along an inner axis a warp reads a run of taps. Along an outer one, lanes only add threads.
  const bool is_inner = inner_items < 8;
  const std::int64_t wanted = std::clamp(kGroupsToFillDevice * kThreads / job.targets,
                                         is_inner ? kWarp : 1, is_inner ? kThreads : kWarp);
  job.lanes = LaneLayout::at_most(
      std::clamp<std::int64_t>(weights.longest_row / kLaneTaps, 1, wanted), is_inner);
  description_ += " axis(" + std::to_string(1 << job.lanes.log2_lanes) + " lanes)";
  return job;
}

void ResizePlan::Engine::run(const void* source, void* target) const {
  Buffer previous;
  for (const Step& step : steps_) {
    const bool is_last = &step == &steps_.back();
    Buffer next = is_last ? Buffer() : device_.allocate(step.target_bytes);
    std::visit(
        [&](auto job) {
          job.arrays.source = source;
          job.arrays.target = is_last ? target : next.data();
          device_.submit(job);
        },
        step.job);
    source = next.data();
    previous = std::move(next);
  }
}

ResizePlan::ResizePlan(const Device& device, const ResizeProblem& problem) {
  if (plan::has_targets(problem)) engine_ = std::make_unique<const Engine>(device, problem);
}

ResizePlan::~ResizePlan() = default;

void ResizePlan::run(const void* source, void* target) const {
  if (engine_) engine_->run(source, target);
}

std::string ResizePlan::describe() const { return engine_ ? engine_->description() : ""; }

}  // namespace pyinterp::device
