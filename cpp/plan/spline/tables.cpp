#include "plan/spline/tables.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plan/checks.hpp"
#include "plan/resized_axis.hpp"

namespace pyinterp {

int spline_horizon(FilterKind filter, DType compute) {
  // By order: the largest pole of the prefilter, by which an effect shrinks with each sample.
  constexpr double kDecay[] = {0.1716, 0.2680, 0.3614, 0.4306};
  const int order = traits_of(filter).spline_order;
  plan::require(order, "only splines have a prefilter");
  const double bits = compute == DType::float32 ? 26 : 55;
  return static_cast<int>(std::ceil(-bits / std::log2(kDecay[order - 2])));
}

namespace plan {
namespace {

constexpr int kBand = 2;  // on each side of the diagonal

std::vector<double> solved(const PrefilterAxis& axis, std::vector<double> line) {
  const auto size = std::ssize(line);
  const SplineSolver solver(axis, size, false, 0);
  for (std::int64_t i = 0; i < size; ++i) {
    const SweepRow<double> row = solver.row<double>(i);
    line[i] *= row.scale;
    for (int k = 0; k < kBand && k < i; ++k) line[i] += row.before[k] * line[i - 1 - k];
  }
  for (std::int64_t i = size - 1; i >= 0; --i) {
    const SweepRow<double> row = solver.row<double>(i);
    for (int k = 0; k < kBand && i + 1 + k < size; ++k) line[i] += row.after[k] * line[i + 1 + k];
  }
  return line;
}

}  // namespace

SplineSolver::SplineSolver(const PrefilterAxis& axis, std::int64_t size, bool transposed,
                           double fill)
    : size_(size), wraps_(traits_of(axis.boundary).wraps) {
  const std::int64_t count = wraps_ ? 2 * kSettled + 1 : std::min(size, 2 * kSettled + 1);
  const ResizeAxis at_samples{.axis = 0,
                              .map = {1, 0, 1},
                              .filter = axis.filter,
                              .boundary = wraps_ ? TapRule::reflect : axis.boundary,
                              .tail = axis.tail};
  const auto matrix = ResizedAxis(at_samples, count, count, transposed).table<double>({0, count});
  std::vector<double> addends(count);
  for (const auto [i, weight] : matrix.fills) addends[i] = -weight * fill;

  // The diagonal dominates, so elimination needs no pivoting.
  rows_.resize(count);
  for (std::int64_t i = 0; i < count; ++i) {
    std::array<double, 2 * kBand + 1> band{};
    for (std::int32_t t = matrix.begin[i]; t < matrix.begin[i + 1]; ++t) {
      band.at(matrix.taps[t].index - i + kBand) = matrix.taps[t].weight;
    }
    for (int column = static_cast<int>(std::max<std::int64_t>(kBand - i, 0)); column < kBand;
         ++column) {
      const SweepRow<double>& earlier = rows_[i - kBand + column];
      for (int k = 0; k < kBand; ++k) band[column + 1 + k] += band[column] * earlier.after[k];
    }
    const double scale = 1 / band[kBand];
    rows_[i] = {scale,
                addends[i] * scale,
                {-band[kBand - 1] * scale, -band[kBand - 2] * scale},
                {-band[kBand + 1] * scale, -band[kBand + 2] * scale}};
  }
}

std::size_t SplineSolver::model_index(std::int64_t index) const {
  if (wraps_) return kSettled;
  if (index <= kSettled) return index;
  return std::max(index - (size_ - std::ssize(rows_)), kSettled);
}

// Each unit sample of a short axis is given tails and filtered. Combining those lines so that their
// coefficients inside are units leaves the weights outside.
std::vector<TailRow<double>> spline_tail(const PrefilterAxis& axis, std::int64_t size) {
  const TapTraits traits = traits_of(axis.boundary);
  const bool is_edge = !traits.has_outside;
  const int order = traits_of(axis.filter).spline_order, tail = axis.tail;
  check_tail(tail);
  if (!order || tail == 0 || !traits.has_spline_tail()) return {};
  // One for each pole, and one more to tell the level of an edge.
  const int sources = static_cast<int>(std::min<std::int64_t>(size, order / 2 + is_edge));
  // How a tail ends matters only if it is short. These are SciPy's choices.
  const PrefilterAxis with_tails{0, axis.filter, is_edge ? TapRule::symmetric : TapRule::reflect,
                                 0};

  std::vector<std::vector<double>> lines;
  for (int j = 0; j < sources; ++j) {
    std::vector<double> samples(sources + 2 * tail);
    for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
      samples[i] = fold_index(axis.boundary, i - tail, sources) == j;
    }
    lines.push_back(solved(with_tails, samples));
  }
  for (int j = 0; j < sources; ++j) {
    const double pivot = lines[j][tail + j];
    for (double& coefficient : lines[j]) coefficient /= pivot;
    for (int other = 0; other < sources; ++other) {
      const double factor = other == j ? 0 : lines[other][tail + j];
      for (std::size_t i = 0; i < lines[j].size(); ++i) lines[other][i] -= factor * lines[j][i];
    }
  }

  std::vector<TailRow<double>> rows(tail + 2);
  for (int distance = 1; distance <= tail; ++distance) {
    rows[distance].fill = !is_edge;
    for (int j = 0; j < sources; ++j) {
      rows[distance].weights[j] = lines[j][tail - distance];
      if (!is_edge) rows[distance].fill -= lines[j][tail - distance];
    }
  }
  rows.back() = is_edge ? rows[tail] : TailRow<double>{{}, 1};
  return rows;
}

std::vector<double> cardinal_coefficients(FilterKind filter, int count) {
  std::vector<double> impulse(count + SplineSolver::kSettled);
  impulse[0] = 1;
  impulse = solved({0, filter, TapRule::reflect, 0}, impulse);
  impulse.resize(count);
  return impulse;
}

double cardinal_weight(FilterKind filter, const std::vector<double>& coefficients, int whole,
                       double fraction) {
  const int order = traits_of(filter).spline_order;
  double sum = 0;
  for (int k = 0; k < traits_of(filter).radius; ++k) {
    sum += coefficients[std::abs(whole - k)] * spline_weight<double>(order, k, fraction) +
           coefficients[whole + 1 + k] * spline_weight<double>(order, k, 1 - fraction);
  }
  return sum;
}

}  // namespace plan
}  // namespace pyinterp
