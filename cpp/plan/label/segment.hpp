// The taps of one tile along one resized dim, in the forms that the label kernels read.
#pragma once

#include <span>
#include <vector>

#include "plan/label/line_view.hpp"
#include "plan/label/schedule.hpp"

namespace pyinterp::plan {

class LabelSegment {
 public:
  LabelSegment(const LabelSchedule& schedule, int dim, Range targets, int lanes);

  Range targets() const { return targets_; }
  // The sources that are read, as rising ranges. There is at least one.
  std::span<const Range> window() const { return window_; }
  std::int64_t window_size() const { return window_size_; }

  // Targets count from the segment's first. With `in_window`, sources count the window's.
  std::span<const Tap<double>> taps(std::int64_t target, bool in_window) const {
    const Tap<double>* const all = (in_window ? window_taps_ : taps_).data();
    return {all + begin_[target], all + begin_[target + 1]};
  }
  int most_taps() const { return most_taps_; }
  double fill_weight(std::int64_t target) const { return fills_[target]; }
  bool has_fills() const { return has_fills_; }

  // For the last dim of LabelMethod::along_lines. It has at least kMinLabelWidth targets.
  LabelLine line() const;
  // The targets whose taps wrap around, for which line() has none.
  std::span<const std::int32_t> scattered() const { return scattered_; }

 private:
  void lay_out_line(bool is_narrow, int lanes);

  Range targets_;
  std::vector<std::int32_t> begin_;
  std::vector<Tap<double>> taps_, window_taps_;
  int most_taps_ = 1;
  std::vector<double> fills_;
  bool has_fills_;
  std::vector<Range> window_;
  std::int64_t window_size_ = 0;

  int line_taps_ = 0;
  std::vector<std::int32_t> starts_, scattered_;
  std::vector<float> line_weights_, line_fills_;
  std::vector<ColumnSpan> block_spans_, target_spans_;
};

}  // namespace pyinterp::plan
