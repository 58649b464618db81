#include "cpu/point/wide_sums.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "plan/interrupt_point.hpp"
#include "plan/limits.hpp"

namespace pyinterp::cpu {
namespace {

// About 128 points. The odds that 512 pass before this many are drawn are 1 in 10^7.
constexpr int kFullTally = 8;

}  // namespace

bool WideSums::are_needed(const plan::PointSchedule& s) {
  double points = 1;
  for (const PointDim& dim : std::span(s.points, s.point_dim_count)) {
    if (!dim.is_batch) points *= static_cast<double>(dim.size);
  }
  return s.source_dtype == DType::float32 && points > kStretch;
}

WideSums::WideSums(const plan::PointSchedule& s)
    : s_(s), channels_(s.carried[s.carried_count - 1]) {
  for (const SampledAxis& axis : std::span(s.axes, s.axis_count)) {
    if (axis.size == 1) continue;
    int k = ++last_;
    for (; k > 0 && axes_[k - 1].stride < axis.stride; --k) axes_[k] = axes_[k - 1];
    axes_[k] = {axis.size, axis.stride, 1, traits_of(axis.boundary.taps).wraps};
  }
  if (last_ < 0) axes_[++last_] = {1, sizeof(float), 1, false};
  const Axis& inner = axes_[last_];
  interleaves_ = channels_.size > 1 && channels_.source_stride < inner.stride;
  // A cache line, unless that is narrower than a window.
  const auto width =
      std::clamp<std::int64_t>(plan::kCacheLine / inner.stride, s.taps, kMaxCellWidth);
  log2_width_ = std::countr_zero(std::bit_ceil(static_cast<unsigned>(width)));
  cell_count_ = plan::divide_up(inner.size, 1 << log2_width_);
  for (int k = last_ - 1; k >= 0; --k) {
    axes_[k].pitch = cell_count_;
    cell_count_ *= axes_[k].size;
  }
  cells.last = last_;
  for (int k = 0; k <= last_; ++k) {
    const auto bytes = static_cast<double>(axes_[k].stride << (k == last_ ? log2_width_ : 0));
    cells.steps[k] = {bytes, 1 / bytes, static_cast<double>(axes_[k].pitch)};
  }
}

void WideSums::start(const TileJob& job) {
  const Axis& outer = axes_[0];
  // There are slabs only where the first sampled axis is the outermost.
  owned_ = job.owned.size() == s_.axes[0].size ? Range{0, outer.size} : job.owned;
  job_channels_ = job.planes.size() * job.channels.size();
  // Only the cells whose windows can reach the slab.
  const int shift = last_ == 0 ? log2_width_ : 0;
  const std::int64_t lowest = std::max(owned_.begin - (s_.taps - 1), -outer.size);
  const std::int64_t end = (((owned_.end - 1) >> shift) + 1) * outer.pitch;
  first_cell_ = ((lowest < 0 ? lowest + outer.size : lowest) >> shift) * outer.pitch;
  tallies_.assign(std::min(end - first_cell_ + (lowest < 0 ? cell_count_ : 0), cell_count_), 0);
}

bool WideSums::tally(int stretch, const double* drawn, unsigned counted) {
  if (stretch == 0) runs_.clear();
  std::int64_t full[kStretch / kPointsPerDraw];
  int full_count = 0;
  // Copies, since a store of a byte could alias the members.
  const std::span tallies(tallies_);
  const auto place_of = [first = first_cell_, count = cell_count_](std::int64_t cell) {
    return cell - first + (cell < first ? count : 0);
  };
  for (; counted; counted &= counted - 1) {
    const auto cell = static_cast<std::int64_t>(drawn[std::countr_zero(counted)]);
    const std::int64_t place = place_of(cell);
    if (place < std::ssize(tallies) && ++tallies[place] == kFullTally) full[full_count++] = cell;
  }
  for (const std::int64_t cell : std::span(full, full_count)) {
    tallies[place_of(cell)] = 0;
    list_runs(stretch, cell);
  }
  return full_count > 0;
}

// Lists the owned samples that the cell's windows cover.
void WideSums::list_runs(int stretch, std::int64_t cell) {
  const std::int64_t width = 1 << log2_width_;
  std::int64_t starts[kMaxSampledAxes] = {}, rows = 1;
  for (int k = 0; k <= last_; ++k) {
    starts[k] = cell / axes_[k].pitch;
    cell -= starts[k] * axes_[k].pitch;
    if (k < last_) rows *= s_.taps;
  }
  const Axis& inner = axes_[last_];
  const std::int64_t begin = starts[last_] * width;
  const std::int64_t end = std::min(begin + width, inner.size) + s_.taps - 1;
  const Range kept = last_ == 0 ? owned_ : Range{0, inner.size};
  for (int row = 0; row < rows; ++row) {
    std::int64_t row_cell = 0, offset = 0;
    bool is_owned = true;
    for (int k = 0, taps = row; k < last_; ++k, taps /= s_.taps) {
      const Axis& axis = axes_[k];
      std::int64_t index = starts[k] + taps % s_.taps;
      if (axis.wraps && index >= axis.size) index -= axis.size;
      is_owned &= k == 0 ? owned_.begin <= index && index < owned_.end : index < axis.size;
      row_cell += index * axis.pitch, offset += index * axis.stride;
    }
    const auto list = [&](std::int64_t from, std::int64_t to) {
      from = std::max(from, kept.begin), to = std::min(to, kept.end);
      while (from < to) {
        std::vector<double>& sums = sums_[row_cell + (from >> log2_width_)];
        sums.resize(width * job_channels_);
        const std::int64_t at = from & (width - 1), length = std::min(width - at, to - from);
        runs_.push_back({stretch, offset + from * inner.stride, length,
                         sums.data() + at * (interleaves_ ? job_channels_ : 1)});
        from += length;
      }
    };
    if (is_owned) list(begin, end);
    if (is_owned && inner.wraps) list(0, end - inner.size);
  }
}

// Calls update(item, its wide sum).
template <class Update>
void WideSums::for_each_item(const Run& run, std::byte* source, std::int64_t first,
                             std::int64_t count, Update update) const {
  struct Loop {
    std::int64_t count, step;
  } outer{count, channels_.source_stride / 4}, inner{run.length, axes_[last_].stride / 4};
  if (interleaves_) std::swap(outer, inner);
  const std::int64_t pitch = interleaves_ ? job_channels_ : 1 << log2_width_;
  auto* items = reinterpret_cast<float*>(source + run.offset);
  double* sums = run.sums + first * (interleaves_ ? 1 : pitch);
  for (std::int64_t i = 0; i < outer.count; ++i, items += outer.step, sums += pitch) {
    for (std::int64_t j = 0; j < inner.count; ++j) update(items[j * inner.step], sums[j]);
  }
}

void WideSums::spill(int stretch, std::byte* source, std::int64_t first, std::int64_t count) {
  for (const Run& run : runs_) {
    if (run.stretch != stretch) continue;
    for_each_item(run, source, first, count,
                  [](float& item, double& sum) { sum += item, item = 0; });
  }
}

void WideSums::finish(const TileJob& job) {
  const Axis& inner = axes_[last_];
  const Range kept = last_ == 0 ? owned_ : Range{0, inner.size};
  for (auto& [cell, sums] : sums_) {
    stop_if_interrupted();
    std::int64_t rest = cell, offset = 0;
    for (const Axis& axis : std::span(axes_, last_)) {
      offset += rest / axis.pitch * axis.stride;
      rest %= axis.pitch;
    }
    const std::int64_t begin = rest << log2_width_, from = std::max(begin, kept.begin);
    const Run run{0, offset + from * inner.stride,
                  std::min(begin + (1 << log2_width_), kept.end) - from,
                  sums.data() + (from - begin) * (interleaves_ ? job_channels_ : 1)};
    for (std::int64_t plane = job.planes.begin; plane < job.planes.end; ++plane) {
      std::byte* const source = job.source + plan::plane_offsets(s_, plane).source +
                                job.channels.begin * channels_.source_stride;
      for_each_item(run, source, (plane - job.planes.begin) * job.channels.size(),
                    job.channels.size(),
                    [](float& item, double sum) { item = static_cast<float>(sum + item); });
    }
  }
  sums_.clear();
}

}  // namespace pyinterp::cpu
