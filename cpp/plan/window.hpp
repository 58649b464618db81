// The window of a source that some taps read: one range, or a few where taps skip or wrap around.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "plan/resized_axis.hpp"

namespace pyinterp::plan {

// Rising ranges that hold all the taps, and at least one. Gaps of up to `gap` samples are bridged.
template <class Real>
std::vector<Range> covering_ranges(const std::vector<Tap<Real>>& taps, std::int64_t gap) {
  std::vector<Range> ranges;
  if (taps.empty()) return {{0, 1}};
  Range open{taps[0].index, taps[0].index + 1};
  for (const Tap<Real>& tap : taps) {
    if (tap.index > open.end + gap || tap.index + 1 < open.begin - gap) {
      ranges.push_back(std::exchange(open, {tap.index, tap.index + 1}));
    }
    open = {std::min(open.begin, tap.index), std::max(open.end, tap.index + 1)};
  }
  ranges.push_back(open);
  std::sort(ranges.begin(), ranges.end(), [](Range a, Range b) { return a.begin < b.begin; });
  std::vector<Range> merged{ranges.front()};
  for (const Range range : ranges) {
    if (range.begin > merged.back().end + gap) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  return merged;
}

// With the ranges laid end to end, calls visit(number, place) for each tap. Returns their length.
template <class Real, class Visit>
std::int64_t place_in_window(const std::vector<Range>& window, const std::vector<Tap<Real>>& taps,
                             Visit visit) {
  std::vector<std::int64_t> shifts;
  std::int64_t size = 0;
  for (const Range range : window) {
    shifts.push_back(size - range.begin);
    size += range.size();
  }
  std::size_t range = 0;
  for (std::size_t k = 0; k < taps.size(); ++k) {
    const std::int64_t index = taps[k].index;
    while (index < window[range].begin) --range;
    while (index >= window[range].end) ++range;
    visit(k, index + shifts[range]);
  }
  return size;
}

}  // namespace pyinterp::plan
