// Turns a resize's stages into jobs, with their tables on the device.
#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>
#include <variant>

#include "device/host/layouts.hpp"
#include "device/label/plan.hpp"
#include "device/plans.hpp"
#include "device/resize/jobs.hpp"
#include "device/resize/stages.hpp"
#include "device/resize/tiling.hpp"
#include "plan/label/votes.hpp"
#include "plan/overflow.hpp"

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

template <class Use>
auto with_value_type(DType value_type, Use use) {
  if (value_type == DType::float32) return use(float{});
  if (value_type == DType::float64) return use(double{});
  return value_type == DType::uint32 ? use(std::uint32_t{}) : use(std::uint64_t{});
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
  template <class Value>
  std::vector<Value> starts_of(const plan::WeightTable<double>& table) const;
  Table keep_table(const plan::WeightTable<double>& table, DType value_type);
  PaddedTable keep_padded_table(const StageTable& weights, DType value_type,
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
  refuse_omitting_nan(problem.omits_nan);
  refuse_cpu_options(problem.marks.any() || !problem.fills.empty() || problem.alpha_axis >= 0);
  DType source_dtype = problem.source.dtype, target_dtype = problem.target.dtype;
  std::vector<plan::Dim> dims = plan::describe_dims(problem);
  bool selects = true, has_long_sums = false;
  for (plan::Dim& dim : dims) {
    dim.source_stride = stride_in_items(dim.source_stride, source_dtype);
    dim.target_stride = stride_in_items(dim.target_stride, target_dtype);
    selects &= !dim.resized || dim.resized->selects();
    has_long_sums |= dim.resized && dim.resized->most_taps() > plan::kMaxFloat32Taps;
  }
  if (dims.size() > kMaxResizeDims)
    throw std::invalid_argument("at most 32 axes may be longer than 1");

  const bool copies = selects && source_dtype == target_dtype;
  if (!selects) fill_ *= kDeviceScale;
  DType between, value_type;
  if (copies) {
    source_dtype = target_dtype = between = unsigned_of_same_size(source_dtype);
    value_type = DType::uint64;
  } else {
    if (has_long_sums) device.require_float64("a filter of over 4096 taps");
    const bool is_precise = has_long_sums || (problem.is_precise && device.info().has_float64);
    between = value_type = compute_type_for(
        device, {source_dtype, target_dtype, is_precise ? DType::float64 : DType::float32});
  }
  description_ = copies ? "copy" : between == DType::float32 ? "float32" : "float64";

  const std::vector<Stage> stages = split_into_stages(dims);
  for (const Stage& stage : stages) {
    const ResizeArrays arrays{nullptr,
                              nullptr,
                              steps_.empty() ? source_dtype : between,
                              &stage == &stages.back() ? target_dtype : between,
                              value_type,
                              problem.rounds_away,
                              !selects && steps_.empty(),
                              !selects && &stage == &stages.back()};
    const std::int64_t bytes = stage.targets() * item_size(arrays.target_dtype);
    if (stage.is_tiled) {
      steps_.push_back({tiles_job(stage, arrays), bytes});
    } else {
      steps_.push_back({axis_job(stage, arrays), bytes});
    }
  }
}

template <class Value>
std::vector<Value> ResizePlan::Engine::starts_of(const plan::WeightTable<double>& table) const {
  const std::size_t rows = table.begin.size() - 1;
  if constexpr (std::is_integral_v<Value>) return std::vector(rows, static_cast<Value>(fill_bits_));
  std::vector<Value> starts;
  // Adding to minus zero changes nothing, not even the sign of a zero.
  for (std::size_t r = 0; r < rows; ++r) {
    starts.push_back(static_cast<Value>(table.begin[r] == table.begin[r + 1] ? 0.0 : -0.0));
  }
  for (const auto& [row, weight] : table.fills) {
    if (fill_ != 0) starts[row] = static_cast<Value>(weight * fill_);
  }
  return starts;
}

Table ResizePlan::Engine::keep_table(const plan::WeightTable<double>& table, DType value_type) {
  return with_value_type(value_type, [&]<class Value>(Value) -> Table {
    std::vector<TableRow<Value>> rows;
    for (const Value start : starts_of<Value>(table)) {
      rows.push_back({table.begin[rows.size()], table.begin[rows.size() + 1], start});
    }
    std::vector<TableTap<Value, std::int64_t>> taps;
    for (const auto& [index, weight] : table.taps) {
      taps.push_back({index, static_cast<Value>(weight)});
    }
    return {keep(rows), keep(taps)};
  });
}

// `indices`, if given, replace those of the taps.
PaddedTable ResizePlan::Engine::keep_padded_table(const StageTable& weights, DType value_type,
                                                  const std::vector<std::int32_t>* indices) {
  const plan::WeightTable<double>& table = weights.table;
  const std::size_t rows = table.begin.size() - 1, longest = std::max(weights.longest_row, 1);
  return with_value_type(value_type, [&]<class Value>(Value) -> PaddedTable {
    std::vector<TableTap<Value>> taps(longest * rows);
    bool has_starts = fill_ != 0 && !table.fills.empty();
    for (std::size_t row = 0; row < rows; ++row) {
      has_starts |= table.begin[row] == table.begin[row + 1];
      // Padding repeats an index, whose samples are in the cache.
      std::int32_t index = 0;
      for (std::size_t t = 0; t < longest; ++t) {
        const std::int64_t at = table.begin[row] + t;
        Value weight = 0;
        if (at < table.begin[row + 1]) {
          index = indices ? (*indices)[at] : static_cast<std::int32_t>(table.taps[at].index);
          weight = static_cast<Value>(table.taps[at].weight);
          if (weight == 0) weight = std::numeric_limits<Value>::min();
        }
        taps[t * rows + row] = {index, weight};
      }
    }
    return {keep(taps), has_starts ? keep(starts_of<Value>(table)) : nullptr,
            static_cast<int>(rows), Divider::by(longest)};
  });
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
  Lines lines{along, channels, 1, 1, true};
  job.dim_count = static_cast<int>(dims.size());
  for (int d = job.dim_count - 1; d >= 0; --d) {
    job.dims[d] = job_dim(dims[d]);
    lines.count *= dims[d].target_size;
    lines.start_with_runs &= dims[d].source_stride % kRun == 0;
    if (!dims[d].weights) continue;
    const PaddedTable table = keep_padded_table(*dims[d].weights, arrays.value_type);
    lines.source_rows *= static_cast<int>(table.longest.divisor);
    job.outer[--unused_outer] = {d, table, std::exchange(job.dims[d].source_stride, 0)};
  }
  description_ += " tiles(" + std::to_string(3 - unused_outer) + " axes";
  if (unused_outer > 0) {
    const PaddedTable identity = keep_padded_table({{{0, 1}, {{0, 1}}, {}}, 1}, arrays.value_type);
    std::fill_n(job.outer, unused_outer, ResizeTilesJob::OuterAxis{-1, identity, 0});
  }

  const Tiling tiling = choose_tiling(lines);
  description_ += tiling.reads_runs ? ", runs)" : ")";
  job.lines = static_cast<int>(lines.count);
  job.line_rows = lines.source_rows;
  job.along = job_dim(along);
  job.channels = job_dim(channels);
  job.table = keep_padded_table(*along.weights, arrays.value_type, &tiling.places);
  job.columns = keep(tiling.columns);
  job.window = tiling.window;
  job.reads_runs = tiling.reads_runs;
  job.tile_lines = Divider::by(tiling.lines);
  job.tile_width = tiling.width;
  job.tile_channels = Divider::by(tiling.channels);
  job.pitch = tiling.pitch;
  job.line_threads = Divider::by(tiling.pitch / kRun);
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
  const StageTable& weights = *stage.dims[job.axis].weights;
  job.table = keep_table(weights.table, arrays.value_type);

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
          if constexpr (std::is_same_v<decltype(job), ResizeTilesJob>) {
            job.reads_runs &= starts_a_run(source, job.arrays.source_dtype);
          }
          device_.submit(job);
        },
        step.job);
    source = next.data();
    previous = std::move(next);
  }
}

ResizePlan::ResizePlan(const Device& device, const ResizeProblem& problem) {
  if (!plan::has_targets(problem)) return;
  if (plan::is_vote(problem)) {
    labels_ = std::make_unique<const LabelResize>(device, problem);
  } else {
    engine_ = std::make_unique<const Engine>(device, problem);
  }
}

ResizePlan::~ResizePlan() = default;

void ResizePlan::run(const void* source, void* target) const {
  if (engine_) engine_->run(source, target);
  if (labels_) labels_->run(source, target);
}

std::string ResizePlan::describe() const { return engine_ ? engine_->description() : ""; }

}  // namespace pyinterp::device
