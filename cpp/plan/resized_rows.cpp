// The weights of a ResizedAxis, a window of rows at a time.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "plan/interrupt_point.hpp"
#include "plan/resized_axis.hpp"

namespace pyinterp::plan {
namespace {

// Making a weight costs much more than using one.
constexpr std::int64_t kUninterruptedWeights = kUninterruptedTaps / 16;

template <class Real>
void merge_equal_indices(std::vector<Tap<Real>>& taps, std::size_t first) {
  const auto begin = taps.begin() + static_cast<std::ptrdiff_t>(first);
  if (begin == taps.end()) return;
  const auto by_index = [](auto& a, auto& b) { return a.index < b.index; };
  if (!std::is_sorted(begin, taps.end(), by_index)) std::stable_sort(begin, taps.end(), by_index);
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

// `offset` is from the position to the sample, in the map's units.
template <class Real>
PYINTERP_INLINE Real ResizedAxis::weight(Filter filter, double offset) const {
  const double distance = std::abs(offset);
  if (averages_footprint(filter)) {
    const auto [step, origin, unit] = spec_.map;
    const double overlap = std::min({(unit / 2 - distance) + step / 2, step, unit});
    if (overlap <= std::min(slack_, step / 4)) return 0;
    return filter == Filter::area ? overlap : 1;
  }
  if (distance >= radius_ * stretch_ - slack_) return 0;
  const Real x = Real(distance) / stretch_;
  const int whole = static_cast<int>(static_cast<double>(x));
  if (spline_order(filter) && !cardinal_.empty())
    return cardinal_weight(whole, static_cast<double>(x) - whole);
  return filter_weight(filter, whole, x - whole, Real(spec_.cubic_a));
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

PYINTERP_INLINE Position ResizedAxis::locate(std::int64_t output) const {
  const auto [index, remainder] = spec_.map.locate(output);
  if (remainder <= slack_) return {index, 0};
  return spec_.map.unit - remainder <= slack_ ? Position{index + 1, 0} : Position{index, remainder};
}

Position ResizedAxis::place(std::int64_t output) const {
  Position position = locate(output);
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
  for (std::int64_t sample = 0; is_dense && sample < input_size_; ++sample) {
    if (sample % kUninterruptedWeights == 0) stop_if_interrupted();
    taps.push_back({sample, 0});
  }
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
    for (std::int64_t k = 1 - side_; k <= side_; ++k) {
      if ((k + side_) % kUninterruptedWeights == 0) stop_if_interrupted();
      add(centre + k, weight<Real>(spec_.filter, static_cast<double>(k) * unit - remainder));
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

// As append_row() does, but quickly. Most rows of a long axis are made here.
template <class Weigh>
void ResizedAxis::append_inner_rows(Range outputs, WeightTable<double>& table, Weigh weigh) const {
  const AxisMap map = spec_.map;
  const std::int64_t side = side_;
  const bool divides = stretch_ != map.unit || !sums_to_one(spec_.filter);
  std::size_t count = table.taps.size();
  table.taps.resize(count + outputs.size() * 2 * side);
  Tap<double>* const taps = table.taps.data();
  for (std::int64_t output = outputs.begin; output < outputs.end; ++output) {
    const auto [centre, remainder] = locate(output);
    const std::size_t first = count;
    for (std::int64_t k = 1 - side; k <= side; ++k) {
      taps[count] = {centre + k, weigh(static_cast<double>(k) * map.unit - remainder)};
      count += taps[count].weight != 0;
    }
    if (divides) {
      const double total = total_weight<double>({taps + first, taps + count});
      for (std::size_t t = first; t < count; ++t) taps[t].weight /= total;
    }
    table.begin.push_back(static_cast<std::int32_t>(count));
  }
  table.taps.resize(count);
}

void ResizedAxis::append_inner_rows(Range outputs, WeightTable<double>& table) const {
  const auto weigh_by = [&]<Filter kFilter>() {
    append_inner_rows(outputs, table,
                      [&](double offset) { return weight<double>(kFilter, offset); });
  };
  if (spec_.filter == Filter::linear) return weigh_by.operator()<Filter::linear>();
  if (spec_.filter == Filter::cubic) return weigh_by.operator()<Filter::cubic>();
  if (spec_.filter != Filter::nearest) {
    return append_inner_rows(outputs, table,
                             [&](double offset) { return weight<double>(spec_.filter, offset); });
  }
  const AxisMap map = spec_.map;
  for (std::int64_t output = outputs.begin; output < outputs.end; ++output) {
    const auto [centre, remainder] = map.locate(output);
    Tap<double>& tap = table.taps.emplace_back();
    tap.index = centre + (2 * remainder >= map.unit);
    tap.weight = 1;
    table.begin.push_back(static_cast<std::int32_t>(table.taps.size()));
  }
}

template <class Real>
WeightTable<Real> ResizedAxis::forward_table(Range outputs) const {
  WeightTable<Real> result;
  result.begin.reserve(outputs.size() + 1);
  result.taps.reserve(outputs.size() * std::min(2 * side_, input_size_));
  result.begin.push_back(0);
  for (std::int64_t output = outputs.begin; output < outputs.end;) {
    if constexpr (std::is_same_v<Real, double>) {
      if (inner_.begin <= output && output < inner_.end && side_ < kUninterruptedWeights) {
        const std::int64_t end = std::min(inner_.end, outputs.end);
        append_inner_rows({std::exchange(output, end), end}, result);
        continue;
      }
    }
    const Real fill = append_row(output, result.taps);
    if (fill != 0) result.fills.push_back({output - outputs.begin, fill});
    result.begin.push_back(static_cast<std::int32_t>(result.taps.size()));
    ++output;
  }
  return result;
}

template <class Real>
WeightTable<Real> ResizedAxis::transposed_table(Range inputs) const {
  struct Entry {
    std::size_t row;
    Tap<Real> tap;
  };
  std::vector<Entry> entries;
  WeightTable<Real> result;
  result.begin.resize(static_cast<std::size_t>(inputs.size()) + 1);
  // Many of these rows may be for other inputs, so only a few are held at a time.
  const std::int64_t batch = 1024 / side_ + 1;
  for (const Range outputs : outputs_touching(inputs)) {
    for (std::int64_t first = outputs.begin; first < outputs.end; first += batch) {
      stop_if_interrupted();
      const auto rows = forward_table<Real>({first, std::min(first + batch, outputs.end)});
      for (std::int64_t row = 0; row + 1 < std::ssize(rows.begin); ++row) {
        for (std::int32_t k = rows.begin[row]; k < rows.begin[row + 1]; ++k) {
          const auto [input, value] = rows.taps[k];
          if (input < inputs.begin || input >= inputs.end) continue;
          entries.push_back({static_cast<std::size_t>(input - inputs.begin), {first + row, value}});
          ++result.begin[input - inputs.begin];
        }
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
  return transposed_ ? transposed_table<Real>(targets) : forward_table<Real>(targets);
}

template WeightTable<double> ResizedAxis::table(Range) const;
template WeightTable<DoubleDouble> ResizedAxis::table(Range) const;

}  // namespace pyinterp::plan
