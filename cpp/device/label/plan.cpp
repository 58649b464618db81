#include "device/label/plan.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <utility>

#include "cpu/label/dtypes.hpp"
#include "device/host/layouts.hpp"
#include "plan/label/axis_ranks.hpp"
#include "plan/label/votes.hpp"

namespace pyinterp::device {
namespace {

// Up to here, even a label for each tap is counted in registers.
constexpr double kMostTapsWithoutTally = 256;
// For all the hash tables, unless one alone is larger.
constexpr std::int64_t kTallyBytes = 16 << 20;

// A weight that is not zero must not become zero, or a NaN would be lost.
float narrowed(double weight) { return std::max(static_cast<float>(weight), FLT_MIN); }

// Returns the rows, and appends their taps and ranks.
std::vector<LabelRow> rows_of(const plan::Dim& dim, std::int64_t stride,
                              const plan::AxisRanks& axis_ranks, std::vector<LabelTap>& taps,
                              std::vector<plan::Rank>& ranks) {
  const plan::WeightTable<double> table = dim.resized->table<double>({0, dim.target_size});
  if (taps.size() + table.taps.size() + table.fills.size() > kMaxInt32Count) {
    throw OutOfMemory("the weights are too many for any device");
  }
  const auto first = static_cast<std::int32_t>(taps.size());
  std::vector<LabelRow> rows;
  for (std::int64_t r = 0; r < dim.target_size; ++r) {
    rows.push_back({first + table.begin[r], first + table.begin[r + 1], 0, 0});
    const auto centre = axis_ranks.centre(*dim.resized, r);
    for (std::int32_t t = table.begin[r]; t < table.begin[r + 1]; ++t) {
      const auto [index, weight] = table.taps[t];
      taps.push_back({index * stride, narrowed(weight)});
      ranks.push_back(axis_ranks.of_sample(centre, index));
    }
  }
  for (const auto [row, weight] : table.fills) {
    rows[row].fill_weight = narrowed(weight);
    rows[row].fill_rank = static_cast<std::int32_t>(ranks.size());
    taps.emplace_back();
    ranks.push_back(axis_ranks.of_fill(axis_ranks.centre(*dim.resized, row)));
  }
  return rows;
}

}  // namespace

LabelItems describe_labels(DType source, DType target, DoubleDouble fill, float nan_limit) {
  const auto dtypes =
      cpu::LabelDTypes::describe(cpu::current_kernels(), source, target, fill, nan_limit);
  const int spare_bits = 64 - 8 * item_size(target);
  return {
      .rules = dtypes.rules,
      .source_dtype = source,
      .target_dtype = target,
      .target_size = item_size(target),
      .fill_bits = item_bits(fill, target),
      .lowest = static_cast<std::int64_t>(item_bits(-1e300, target) << spare_bits) >> spare_bits,
      .highest = item_bits(1e300, target)};
}

LabelResize::LabelResize(const Device& device, const ResizeProblem& problem) : device_(device) {
  refuse_byte_swapped(problem.source.byte_swapped || problem.target.byte_swapped);
  const DType source = problem.source.dtype, target = problem.target.dtype;
  const std::vector<plan::Dim> dims = plan::describe_dims(problem);
  if (dims.size() > ResizeLabelsJob::kMaxDims) {
    throw std::invalid_argument("at most 32 axes may be longer than 1");
  }
  const auto keep = [&]<class Item>(const std::vector<Item>& items) {
    return static_cast<const Item*>(tables_.emplace_back(device.copy_of(items)).data());
  };

  ResizeLabelsJob& job = blank_job_;
  job.items = describe_labels(source, target, problem.fill, plan::nan_limit(problem));
  job.targets = 1;
  std::vector<LabelTap> taps{{0, 1}};
  std::vector<plan::Rank> ranks(1);
  double most_taps = 1;
  for (const plan::Dim& dim : dims) {
    const std::int64_t stride = stride_in_items(dim.source_stride, source);
    ResizeLabelsJob::Dim& kept = job.dims[job.dim_count++];
    kept = {Divider::by(dim.target_size), stride, stride_in_items(dim.target_stride, target), {}};
    job.targets *= dim.target_size;
    if (!dim.resized) continue;
    const std::vector<LabelRow> rows =
        rows_of(dim, std::exchange(kept.source_stride, 0), {problem, dims, dim}, taps, ranks);
    kept.rows = keep(rows);
    const auto length = [](const LabelRow& row) { return row.end - row.begin; };
    most_taps *= length(std::ranges::max(rows, {}, length));
  }
  job.taps = keep(taps);
  job.ranks = keep(ranks);

  if (most_taps <= kMostTapsWithoutTally || job.items.rules.is_binary) return;
  const double most_labels = std::min(most_taps + 1, std::exp2(8 * item_size(source)));
  job.log2_slots = static_cast<int>(std::ceil(std::log2(1.5 * most_labels)));
  job.tally_count = static_cast<int>(
      std::clamp<std::int64_t>(kTallyBytes / sizeof(TallySlot) >> job.log2_slots, 1, job.targets));
}

void LabelResize::run(const void* source, void* target) const {
  ResizeLabelsJob job = blank_job_;
  job.source = source;
  job.target = target;
  Buffer is_undecided, tallies;
  if (job.tally_count > 0) {
    is_undecided = device_.allocate(job.targets);
    tallies = device_.allocate(job.tally_count * sizeof(TallySlot) << job.log2_slots);
    job.is_undecided = static_cast<std::uint8_t*>(is_undecided.data());
    job.tallies = static_cast<TallySlot*>(tallies.data());
  }
  device_.submit(job);
}

}  // namespace pyinterp::device
