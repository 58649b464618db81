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
  auto last = ranges.begin();
  for (const Range range : ranges) {
    if (range.begin > last->end + gap) *++last = range;
    last->end = std::max(last->end, range.end);
  }
  ranges.erase(last + 1, ranges.end());
  return ranges;
}

// With the ranges laid end to end, calls visit(number, place) for each tap. Returns their length.
template <class Real, class Visit>
std::int64_t place_in_window(const std::vector<Range>& window, const std::vector<Tap<Real>>& taps,
                             Visit visit) {
  const Range* range = window.data();
  std::int64_t before = 0;  // the length of the ranges before that one
  for (std::size_t k = 0; k < taps.size(); ++k) {
    const std::int64_t index = taps[k].index;
    while (index < range->begin) before -= (--range)->size();
    while (index >= range->end) before += range++->size();
    visit(k, before + index - range->begin);
  }
  for (; range != window.data() + window.size(); ++range) before += range->size();
  return before;
}

}  // namespace pyinterp::plan
