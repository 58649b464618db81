#include "plan/label/segment.hpp"

#include <algorithm>
#include <cfloat>

#include "plan/window.hpp"

namespace pyinterp::plan {
namespace {

// Reading through such a gap in a line is faster than copying around it.
constexpr std::int64_t kLongestLineGap = 63;

// The columns that some targets read.
struct Reach {
  std::int32_t first = INT32_MAX, last = -1;
  bool has_fill = false;

  void include(const Reach& other) {
    first = std::min(first, other.first), last = std::max(last, other.last);
    has_fill |= other.has_fill;
  }

  ColumnSpan span(std::int32_t centre) const {
    const ColumnSpan always{1, 0, centre}, never{0, 0, centre};
    if (has_fill) return always;
    if (last < 0) return never;
    const int end = first % 8 + (last - first);
    if (end >= 64) return always;
    return {(~0ull >> (63 - end)) >> first % 8 << first % 8, 8 + first / 8, centre};
  }
};

// A weight that is not zero must not become zero, or a NaN would be lost.
float narrowed(double weight) {
  return weight > 0 ? std::max(static_cast<float>(weight), FLT_MIN) : 0;
}

}  // namespace

LabelSegment::LabelSegment(const LabelSchedule& schedule, int dim, Range targets, int lanes)
    : targets_(targets), fills_(targets.size()) {
  WeightTable<double> table = schedule.dims[dim].resized->table<double>(targets);
  begin_ = std::move(table.begin);
  taps_ = std::move(table.taps);
  for (std::int64_t i = 0; i < targets.size(); ++i) {
    most_taps_ = std::max(most_taps_, begin_[i + 1] - begin_[i]);
  }
  for (const auto [target, weight] : table.fills) fills_[target] = weight;
  has_fills_ = !table.fills.empty();
  if (schedule.method == LabelMethod::by_tally) return;
  const bool is_line = dim == schedule.rank() - 1;
  window_ = covering_ranges(taps_, is_line ? kLongestLineGap : 0);
  window_taps_ = taps_;
  window_size_ = place_in_window(window_, taps_, [&](std::size_t tap, std::int64_t place) {
    window_taps_[tap].index = place;
  });
  if (is_line) lay_out_line(schedule.is_narrow, lanes);
}

void LabelSegment::lay_out_line(bool is_narrow, int lanes) {
  const auto size = static_cast<int>(targets_.size());
  const int count = std::max<int>(size, kMinLabelWidth);
  line_taps_ = is_narrow ? 2 : static_cast<int>(round_up(most_taps_, lanes));
  const auto last_start = std::max<std::int64_t>(window_size_ - line_taps_, 0);
  line_weights_.resize(std::size_t(count) * line_taps_);
  starts_.resize(count), line_fills_.resize(count), target_spans_.resize(count);

  std::vector<Reach> reaches(count);
  for (int i = 0; i < size; ++i) {
    const auto row = taps(i, true);
    line_fills_[i] = narrowed(fills_[i]);
    Reach& reach = reaches[i];
    reach.has_fill = fills_[i] > 0;
    std::int32_t centre = 0;
    if (!row.empty() && row.back().index - row.front().index >= std::ssize(row)) {
      scattered_.push_back(i);
    } else if (!row.empty()) {
      reach.first = static_cast<std::int32_t>(row.front().index);
      reach.last = static_cast<std::int32_t>(row.back().index);
      centre = static_cast<std::int32_t>(std::ranges::max(row, {}, &Tap<double>::weight).index);
      starts_[i] = static_cast<std::int32_t>(std::min(row.front().index, last_start));
      for (const auto [index, weight] : row) {
        const std::int64_t t = index - starts_[i];
        line_weights_[is_narrow ? t * count + i : std::int64_t{i} * line_taps_ + t] =
            narrowed(weight);
      }
    }
    target_spans_[i] = reach.span(centre);
  }
  for (int block = 0; block * lanes < count; ++block) {
    const int first = std::min(block * lanes, count - lanes);
    Reach reach;
    for (int i = first; i < first + lanes; ++i) reach.include(reaches[i]);
    block_spans_.push_back(reach.span(std::max(reach.last, 0)));
  }
}

LabelLine LabelSegment::line() const {
  return {.columns = static_cast<int>(window_size_),
          .targets = static_cast<int>(starts_.size()),
          .blocks = static_cast<int>(block_spans_.size()),
          .taps = line_taps_,
          .has_fills = has_fills_,
          .starts = starts_.data(),
          .weights = line_weights_.data(),
          .fills = line_fills_.data(),
          .block_spans = block_spans_.data(),
          .target_spans = target_spans_.data()};
}

}  // namespace pyinterp::plan
