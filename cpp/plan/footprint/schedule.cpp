#include "plan/footprint/schedule.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <span>

#include "plan/checks.hpp"
#include "plan/limits.hpp"
#include "plan/point/schedule.hpp"
#include "plan/spline/tables.hpp"

namespace pyinterp::plan {
namespace {

// A map that is one to one has footprints of about the source's size over the target's. One that
// repeats the source, or points that are scattered, may have any. So that the time stays in
// proportion, a footprint is thinned if it has over this many samples and this many times that
// mean.
constexpr double kAlwaysWhole = 1024, kMostOverMean = 64;
constexpr double kMostOverSource = 16;

bool is_linear(FilterKind kind) {
  return kind == FilterKind::linear || kind == FilterKind::nearest;
}

bool has_lobes(Filter filter, bool holds_samples) {
  const FilterTraits traits = traits_of(filter.kind);
  if (traits.spline_order) return holds_samples;
  for (int whole = 0; traits.role == FilterRole::weighs && whole < traits.radius; ++whole) {
    for (int piece = 0; piece < kPiecesInUnit; ++piece) {
      if (filter_weight(filter.kind, filter.parameter, whole, (piece + 0.5) / kPiecesInUnit) < 0)
        return true;
    }
  }
  return false;
}

// A filter as a function of the distance whole + x.
class Kernel {
 public:
  Kernel(Filter filter, bool holds_samples) : filter_(filter) {
    if (holds_samples && traits_of(filter.kind).spline_order) {
      const double reach = footprint_radius(filter.kind, true) + traits_of(filter.kind).radius;
      cardinal_ = cardinal_coefficients(filter.kind, static_cast<int>(reach) + 1);
    }
  }

  double operator()(int whole, double x) const {
    if (cardinal_.empty()) return filter_weight(filter_.kind, filter_.parameter, whole, x);
    return x == 0 ? whole == 0 : cardinal_weight(filter_.kind, cardinal_, whole, x);
  }

 private:
  Filter filter_;
  std::vector<double> cardinal_;
};

// The polynomial through f at Chebyshev's extreme points from 0 to 1, by divided differences. Its
// constant is f(0) itself.
template <int Terms, class Function>
std::array<double, Terms> fitted(Function f) {
  std::array<double, Terms> nodes, differences, terms{};
  for (int i = 0; i < Terms; ++i)
    differences[i] = f(nodes[i] = (1 - std::cos(std::numbers::pi * i / (Terms - 1))) / 2);
  for (int order = 1; order < Terms; ++order) {
    for (int i = Terms - 1; i >= order; --i)
      differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  for (int i = Terms - 1; i >= 0; --i) {
    for (int n = Terms - 1; n > 0; --n) terms[n] = terms[n - 1] - nodes[i] * terms[n];
    terms[0] = differences[i] - nodes[i] * terms[0];
  }
  return terms;
}

void check(const FootprintProblem& p) {
  require(p.point_dim_count == p.axis_count &&
              std::ranges::none_of(std::span(p.points, p.point_dim_count), &PointDim::is_batch),
          "footprints need a grid of points, with an axis for each sampled axis");
  require(p.kind != FootprintKind::cell || p.axis_count == 2, "cells need two sampled axes");
  for (const SampledAxis& axis : std::span(p.axes, p.axis_count)) {
    const FilterRole role = traits_of(axis.filter.kind).role;
    require(role != FilterRole::votes, "a vote has no footprint");
    require((role == FilterRole::averages) == (p.kind == FootprintKind::cell),
            "a cell is averaged on all of its axes");
    require(axis.derivative == 0 && axis.boundary.positions != PositionRule::cycled,
            "a footprint has no derivative of its filter, and no cycled positions");
  }
  // The rest is as for any points.
  PointProblem plain = p;
  for (SampledAxis& axis : plain.axes) axis.filter = FilterKind::linear;
  plain.source_dtype = plain.target_dtype = DType::float64;
  make_point_schedule(plain, kPieceBytes);
}

}  // namespace

double footprint_radius(FilterKind filter, bool holds_samples) {
  constexpr double kLobes[] = {5, 7, 9, 10};  // by order
  const FilterTraits traits = traits_of(filter);
  if (traits.spline_order && holds_samples) return kLobes[traits.spline_order - 2];
  return traits.role == FilterRole::weighs ? traits.radius : 1;
}

FootprintSchedule make_footprint_schedule(const FootprintProblem& problem) {
  check(problem);
  FootprintSchedule s{};
  static_cast<FootprintProblem&>(s) = problem;
  const int rank = s.axis_count;
  s.terms = {s.matrix_rows > 0, s.matrix_rows > rank, s.has_coords};
  s.rounds_away &= is_integer(s.target_dtype);
  // A cell's weights are differences, so that only float64 keeps every sample's amount.
  const bool is_narrow = fits_float32(s.source_dtype) && fits_float32(s.target_dtype) &&
                         !s.is_precise && !s.transposed && s.kind == FootprintKind::widened;
  s.compute = is_narrow ? DType::float32 : DType::float64;
  if (s.carried_count == 0) s.carried[s.carried_count++] = {1, 0, 0};
  s.channels = s.point_count = 1;
  for (const CarriedDim& dim : std::span(s.carried, s.carried_count)) s.channels *= dim.size;

  double samples = 1, points = 1, own_samples = 1, taps = 1;
  s.is_linear = true;
  for (int k = 0, pieces = 0; k < rank; ++k) {
    const SampledAxis& axis = s.axes[k];
    const std::int64_t size = std::max(axis.size, axis.whole_size);
    s.sample_slack = std::max(s.sample_slack, sample_slack(size));
    s.rounding_slacks[k] = s.has_coords ? 0 : rounding_slack(size);
    s.is_linear &= is_linear(axis.filter.kind);
    s.radii[k] = footprint_radius(axis.filter.kind, s.holds_samples[k]);
    s.first_pieces[k] = pieces;
    s.last_pieces[k] = static_cast<int>(std::ceil(s.radii[k] * kPiecesInUnit));
    pieces += s.last_pieces[k] + 1;
    s.least_weights[k] = has_lobes(axis.filter, s.holds_samples[k]) ? -INFINITY : 0;
    samples *= static_cast<double>(size), own_samples *= static_cast<double>(axis.size);
    points *= static_cast<double>(std::max(s.points[k].size, s.points[k].whole_size));
    s.point_count *= s.points[k].size;
    taps *= 2 * s.radii[k];
  }
  s.most_volume = std::max(kAlwaysWhole, kMostOverMean * samples / points);
  s.most_volume_inside = std::max(s.most_volume, kMostOverSource * samples);
  s.thinned_width = std::pow(s.most_volume, 1.0 / rank);
  const auto count = static_cast<double>(s.point_count);
  s.cycles = (60 * count + 0.5 * taps * std::max(own_samples, count)) * double(s.channels + 1) / 2;
  return s;
}

template <class Real>
std::vector<Real> filter_pieces(const FootprintSchedule& s) {
  constexpr int kTerms = kPieceTerms<Real>;
  std::vector<Real> table;
  for (int k = 0; k < s.axis_count; ++k) {
    const Kernel kernel(s.axes[k].filter, s.holds_samples[k]);
    for (int piece = 0; piece < s.last_pieces[k]; ++piece) {
      const auto terms = fitted<kTerms>([&](double x) {
        return kernel(piece / kPiecesInUnit, (piece % kPiecesInUnit + x) / kPiecesInUnit);
      });
      table.insert(table.end(), terms.begin(), terms.end());
    }
    table.resize(table.size() + kTerms);
  }
  return table;
}

template std::vector<float> filter_pieces(const FootprintSchedule&);
template std::vector<double> filter_pieces(const FootprintSchedule&);

}  // namespace pyinterp::plan
