#include "plan/resized_axis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>

#include "plan/spline.hpp"

namespace pyinterp::plan {
namespace {

// A row is held whole while it is normalised, at 16 bytes a tap.
constexpr double kMaxTaps = 1 << 28;

template <class Real>
void merge_equal_indices(std::vector<Tap<Real>>& taps, std::size_t first) {
  const auto begin = taps.begin() + static_cast<std::ptrdiff_t>(first);
  if (begin == taps.end()) return;
  std::stable_sort(begin, taps.end(), [](auto& a, auto& b) { return a.index < b.index; });
  auto last = begin;
  for (auto tap = begin + 1; tap != taps.end(); ++tap) {
    if (tap->index == last->index) {
      last->weight = last->weight + tap->weight;
    } else {
      *++last = *tap;
    }
  }
  taps.erase(std::remove_if(begin, last + 1, [](auto& tap) { return tap.weight == 0; }),
             taps.end());
}

// Pairwise, so that a long row still sums to one once it is divided by this.
template <class Real>
Real total_weight(std::span<const Tap<Real>> taps) {
  const std::size_t half = taps.size() / 2;
  if (half > 16) return total_weight(taps.first(half)) + total_weight(taps.subspan(half));
  Real total = 0;
  for (const Tap<Real>& tap : taps) total = total + tap.weight;
  return total;
}

}  // namespace

ResizedAxis::ResizedAxis(const ResizeAxis& spec, std::int64_t source_size, std::int64_t target_size,
                         bool transposed)
    : spec_(spec),
      transposed_(transposed),
      input_size_(transposed ? target_size : source_size),
      output_size_(transposed ? source_size : target_size) {
  const auto [step, origin, unit] = spec.map;
  const double extent = std::abs(origin) + step * static_cast<double>(output_size_);
  if (!(step >= 0 && unit > 0 && extent / unit < 0x1p62)) {
    throw std::invalid_argument("resize positions must be finite and must not decrease");
  }
  const double footprint = spec.footprint > 0 ? spec.footprint : step;
  const bool widens = spec.antialias && footprint > unit;
  const bool is_spline = spline_order(spec.filter);
  const bool is_whole_shift = step == unit && std::fmod(origin, unit) == 0 && !widens && !is_spline;
  const bool has_no_footprint = averages_footprint(spec.filter) && step < unit * 0x1p-50;
  if (is_whole_shift || has_no_footprint) spec_.filter = Filter::nearest;
  if (spec_.filter == Filter::label) spec_.filter = Filter::linear;

  stretch_ = widens && spec_.filter != Filter::nearest ? footprint : unit;
  radius_ = filter_radius(spec_.filter);
  if (is_spline && widens) {
    if (spec.tail < 1) throw std::invalid_argument("a widened spline needs a radius, in `tail`");
    cardinal_ = cardinal_coefficients(spec.filter, spec.tail + static_cast<int>(radius_) + 1);
    radius_ = spec.tail;
  } else {
    tail_ = spline_tail({0, spec.filter, spec.boundary, spec.tail}, input_size_);
  }
  reach_ =
      averages_footprint(spec_.filter) ? (step + unit) / (2 * unit) : radius_ * stretch_ / unit;
  if (taps() > kMaxTaps || 2 * reach_ > kMaxTaps) {
    throw std::invalid_argument("resizing " + std::to_string(input_size_) + " samples to " +
                                std::to_string(output_size_) +
                                " needs over 2**28 taps per sample; resize in two steps");
  }
}

bool ResizedAxis::is_identity() const {
  return input_size_ == output_size_ && spec_.map.step == spec_.map.unit && spec_.map.origin == 0 &&
         spec_.filter == Filter::nearest;
}

double ResizedAxis::step() const {
  const double forward = spec_.map.step / spec_.map.unit;
  return transposed_ ? 1 / std::max(forward, 1 / static_cast<double>(output_size_)) : forward;
}

double ResizedAxis::taps() const {
  const double forward = std::min(2 * reach_, static_cast<double>(input_size_));
  return transposed_ ? forward * step() : forward;
}

std::int64_t ResizedAxis::smallest_window() const {
  return transposed_ && reach_ > 1024 ? static_cast<std::int64_t>(reach_ / 2) : 1;
}

// `offset` is from the position to the sample, in the map's units.
template <class Real>
Real ResizedAxis::weight(double offset) const {
  const double distance = std::abs(offset);
  if (averages_footprint(spec_.filter)) {
    const auto [step, origin, unit] = spec_.map;
    const double overlap = std::min({(unit / 2 - distance) + step / 2, step, unit});
    if (overlap <= 0) return 0;
    return spec_.filter == Filter::area ? overlap : 1;
  }
  if (distance >= radius_ * stretch_) return 0;
  const Real x = Real(distance) / stretch_;
  const int whole = static_cast<int>(static_cast<double>(x));
  if (!cardinal_.empty()) return cardinal_weight(whole, static_cast<double>(x) - whole);
  return filter_weight(spec_.filter, whole, x - whole, Real(spec_.cubic_a));
}

double ResizedAxis::cardinal_weight(int whole, double fraction) const {
  const int order = spline_order(spec_.filter);
  double sum = 0;
  for (int k = 0; k < filter_radius(spec_.filter); ++k) {
    sum += cardinal_[std::abs(whole - k)] * spline_weight<double>(order, k, fraction) +
           cardinal_[whole + 1 + k] * spline_weight<double>(order, k, 1 - fraction);
  }
  return sum;
}

Position ResizedAxis::place(std::int64_t output) const {
  Position position = spec_.map.locate(output);
  const std::int64_t last = input_size_ - 1;
  if (spec_.positions == PositionRule::cycled && last > 0) {
    // In half samples, which is enough to tell a position on a sample from one between two.
    const std::int64_t halves = 2 * position.index + (position.remainder > 0);
    position.index = cycle_position(halves, floor_modulo(halves, 2 * last), 2 * last) / 2;
  }
  if (spec_.positions == PositionRule::cut) {
    const double slack = rounding_slack(input_size_) * spec_.map.unit;
    if (position.index == -1 && spec_.map.unit - position.remainder <= slack) return {0, 0};
    if (position.index == last && position.remainder <= slack) return {last, 0};
  }
  return position;
}

std::int64_t ResizedAxis::nearest_sample(Position position) const {
  const double twice = 2 * position.remainder;
  const bool stays =
      twice == spec_.map.unit && spec_.positions == PositionRule::mirrored &&
      !tie_step<std::int64_t>(spec_.boundary, position.index, input_size_, floor_modulo);
  return position.index + (twice >= spec_.map.unit && !stays);
}

// Appends the taps of one output of the forward resize, and returns the fill value's weight.
template <class Real>
Real ResizedAxis::append_row(std::int64_t output, std::vector<Tap<Real>>& taps) const {
  const double unit = spec_.map.unit;
  const auto [centre, remainder] = place(output);
  if (spec_.positions == PositionRule::cut &&
      (centre < 0 || centre + (remainder > 0) >= input_size_))
    return 1;
  const std::size_t first = taps.size();
  Real fill = 0;
  // A filter that is wider than the axis meets each sample many times, so each gets one tap.
  const bool is_dense = reach_ > static_cast<double>(input_size_);
  for (std::int64_t sample = 0; is_dense && sample < input_size_; ++sample)
    taps.push_back({sample, 0});
  bool folded = is_dense;
  const auto keep = [&](std::int64_t sample, Real value) {
    Tap<Real>& tap = is_dense ? taps[first + sample] : taps.emplace_back();
    tap.index = sample;
    tap.weight = is_dense ? tap.weight + value : value;
  };
  const auto add = [&](std::int64_t index, Real value) {
    if (value == 0) return;
    if (!tail_.empty() && (index < 0 || index >= input_size_)) {
      const std::int64_t distance = index < 0 ? -index : index - (input_size_ - 1);
      const TailRow<double>& row = tail_[std::min(distance, std::ssize(tail_) - 1)];
      for (int j = 0; j < kTailSources && row.weights[j] != 0; ++j) {
        keep(index < 0 ? j : input_size_ - 1 - j, value * row.weights[j]);
      }
      fill = fill + value * row.fill;
      folded = true;
      return;
    }
    const std::int64_t sample = fold_index(spec_.boundary, index, input_size_);
    if (sample != kOutside) {
      keep(sample, value);
      folded |= sample != index;
    } else if (spec_.boundary == Boundary::constant) {
      fill = fill + value;
    }
  };

  if (spec_.filter == Filter::nearest) {
    add(nearest_sample({centre, remainder}), 1);
  } else {
    auto side = static_cast<std::int64_t>(reach_);
    side += static_cast<double>(side) < reach_;
    for (std::int64_t k = 1 - side; k <= side; ++k) {
      add(centre + k, weight<Real>(static_cast<double>(k) * unit - remainder));
    }
  }
  if (folded) merge_equal_indices(taps, first);

  const Real total = fill + total_weight(std::span<const Tap<Real>>(taps).subspan(first));
  if (total == 0) {  // Nothing was left to renormalise.
    taps.resize(first);
    taps.push_back({fold_index(Boundary::edge, centre, input_size_), 1});
    return 0;
  }
  if (total == 1) return fill;
  for (std::size_t t = first; t < taps.size(); ++t) taps[t].weight = taps[t].weight / total;
  return fill / total;
}

// A superset of the outputs that reach the given inputs before any folding.
Range ResizedAxis::outputs_near(double first_input, double last_input) const {
  const AxisMap& map = spec_.map;
  if (map.step == 0) return {0, output_size_};
  const auto output_at = [&](double input, double margin) {
    const double output = (input * map.unit - map.origin) / map.step + margin;
    return static_cast<std::int64_t>(std::clamp(output, 0.0, static_cast<double>(output_size_)));
  };
  constexpr double kRoundingMargin = 1.0 / 64;
  return {output_at(first_input - reach_ - kRoundingMargin, 0),
          output_at(last_input + reach_ + kRoundingMargin, 1)};
}

// Disjoint, rising ranges that hold every output with a tap in `inputs`.
std::vector<Range> ResizedAxis::outputs_touching(Range inputs) const {
  const auto first = static_cast<double>(inputs.begin), last = static_cast<double>(inputs.end - 1);
  const double lowest = static_cast<double>(spec_.map.locate(0).index) - reach_ - 1;
  const double highest = static_cast<double>(spec_.map.locate(output_size_ - 1).index) + reach_ + 2;
  const auto period = static_cast<double>(boundary_period(spec_.boundary, input_size_));
  // Going through every period of a sparse map would cost more than trying every output.
  const bool is_sparse = period > 0 && (highest - lowest) / period > double(output_size_);
  if (spec_.positions == PositionRule::cycled || is_sparse) return {{0, output_size_}};
  if (period == 0) {
    // How many samples at each end the taps outside fall on.
    const int ends = !tail_.empty() ? kTailSources : spec_.boundary != Boundary::constant;
    return {outputs_near(inputs.begin < ends ? std::min(lowest, first) : first,
                         inputs.end > input_size_ - ends ? std::max(highest, last) : last)};
  }

  std::vector<Range> ranges;
  const auto add = [&](Range next) {
    if (ranges.empty() || next.begin > ranges.back().end) ranges.push_back(next);
    ranges.back().end = std::max(ranges.back().end, next.end);
  };
  const double mirror = spec_.boundary == Boundary::reflect ? period : period - 1;
  for (double shift = (std::floor(lowest / period) - 1) * period; shift <= highest;
       shift += period) {
    add(outputs_near(shift + first, shift + last));
    if (spec_.boundary != Boundary::wrap)
      add(outputs_near(shift + mirror - last, shift + mirror - first));
  }
  return ranges;
}

template <class Real>
WeightTable<Real> ResizedAxis::transposed_table(Range inputs) const {
  struct Entry {
    std::size_t row;
    Tap<Real> tap;
  };
  std::vector<Entry> entries;
  std::vector<Tap<Real>> row;
  WeightTable<Real> result;
  result.begin.resize(static_cast<std::size_t>(inputs.size()) + 1);
  for (const Range outputs : outputs_touching(inputs)) {
    for (std::int64_t output = outputs.begin; output < outputs.end; ++output) {
      row.clear();
      append_row(output, row);
      for (const auto& [input, value] : row) {
        if (input < inputs.begin || input >= inputs.end) continue;
        entries.push_back({static_cast<std::size_t>(input - inputs.begin), {output, value}});
        ++result.begin[entries.back().row];
      }
    }
  }
  // A counting sort, filled from the back so that `begin` ends up at each row's start.
  std::partial_sum(result.begin.begin(), result.begin.end(), result.begin.begin());
  result.taps.resize(entries.size());
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    result.taps[static_cast<std::size_t>(--result.begin[entry->row])] = entry->tap;
  }
  return result;
}

template <class Real>
WeightTable<Real> ResizedAxis::table(Range targets) const {
  if (transposed_) return transposed_table<Real>(targets);
  WeightTable<Real> result;
  const auto rows = static_cast<std::size_t>(targets.size());
  result.begin.reserve(rows + 1);
  result.taps.reserve(rows * static_cast<std::size_t>(std::ceil(taps())));
  result.begin.push_back(0);
  for (std::int64_t output = targets.begin; output < targets.end; ++output) {
    const Real fill = append_row(output, result.taps);
    if (fill != 0) result.fills.push_back({output - targets.begin, fill});
    result.begin.push_back(static_cast<std::int32_t>(result.taps.size()));
  }
  return result;
}

template WeightTable<double> ResizedAxis::table(Range) const;
template WeightTable<Wide> ResizedAxis::table(Range) const;

}  // namespace pyinterp::plan
