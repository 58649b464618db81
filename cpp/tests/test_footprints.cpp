// Antialiased warps and `area`, against sums from their definitions.
#include <cmath>

#include "checks.hpp"
#include "pyinterp/plan.hpp"

using namespace checks;

namespace {

using Values = std::vector<double>;
using Point = std::array<double, 2>;

constexpr std::int64_t kRows = 23, kColumns = 29, kTargetRows = 7, kTargetColumns = 11;
// The matrix stretches the target's two axes by these, and then turns them.
constexpr double kSteps[] = {2.7, 1.1}, kCos = 0.8, kSin = 0.6;
constexpr double kMatrix[] = {kCos * kSteps[0], -kSin * kSteps[1], 7.3,
                              kSin * kSteps[0], kCos * kSteps[1],  -1.9};

Point mapped(double i, double j) {
  return {kMatrix[0] * i + kMatrix[1] * j + kMatrix[2],
          kMatrix[3] * i + kMatrix[4] * j + kMatrix[5]};
}

// Only the first step is long enough to widen the filter.
double widened_weight(FilterKind filter, Point offset) {
  const double along = (kCos * offset[0] + kSin * offset[1]) * (1 - 1 / kSteps[0]);
  return reference::filter(filter, std::abs(offset[0] - along * kCos)) *
         reference::filter(filter, std::abs(offset[1] - along * kSin));
}

// Of a sample's cell with the cell of an output that lies `offset` before it.
double overlap(Point offset) {
  std::vector<Point> polygon;
  for (const auto [i, j] : {Point{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}}) {
    const Point corner = mapped(i, j);
    polygon.push_back({corner[0] - kMatrix[2] - offset[0], corner[1] - kMatrix[5] - offset[1]});
  }
  for (const int d : {0, 1})
    for (const double side : {-1, 1}) {
      std::vector<Point> clipped;
      for (std::size_t k = 0; k < polygon.size(); ++k) {
        const Point a = polygon[k], b = polygon[(k + 1) % polygon.size()];
        const double from = side * a[d] - 0.5, to = side * b[d] - 0.5;
        if (from <= 0) clipped.push_back(a);
        if ((from <= 0) == (to <= 0)) continue;
        const double share = from / (from - to);
        clipped.push_back({std::lerp(a[0], b[0], share), std::lerp(a[1], b[1], share)});
      }
      polygon = clipped;
    }
  double area = 0;
  for (std::size_t k = 0; k < polygon.size(); ++k) {
    const Point a = polygon[k], b = polygon[(k + 1) % polygon.size()];
    area += (a[0] * b[1] - a[1] * b[0]) / 2;
  }
  return area;
}

// One row for each output. The fill is 0.
std::vector<Values> weights_of(FilterKind filter, TapRule boundary) {
  std::vector<Values> rows;
  for (std::int64_t p = 0; p < kTargetRows * kTargetColumns; ++p) {
    const auto [y, x] = mapped(p / kTargetColumns, p % kTargetColumns);
    Values& row = rows.emplace_back(kRows * kColumns);
    double total = 0;
    for (std::int64_t i = y - 10; i < y + 10; ++i)
      for (std::int64_t j = x - 10; j < x + 10; ++j) {
        const Point offset{i - y, j - x};
        const double weight =
            filter == FilterKind::area ? overlap(offset) : widened_weight(filter, offset);
        const std::int64_t r = reference::fold(boundary, i, kRows),
                           c = reference::fold(boundary, j, kColumns);
        total += weight;
        if (r >= 0 && c >= 0) row[r * kColumns + c] += weight;
      }
    for (double& weight : row) weight /= total;
  }
  return rows;
}

void a_warp_matches_the_sums(FilterKind filter, TapRule boundary, const std::vector<Values>& rows,
                             const Kind& kind, std::int64_t channels) {
  Spec spec;
  spec.operation = Operation::sample;
  spec.source_shape = {kRows, kColumns, channels};
  spec.target_shape = {kTargetRows, kTargetColumns, channels};
  spec.axes = {{0, filter, boundary}, {1, filter, boundary}};
  spec.point_axes = {0, 1};
  spec.carried = {{2, 2}};
  spec.antialias = true;
  spec.output.dtype = kind.dtype;
  const Layouts layouts{ArrayLayout::packed(kind.dtype, spec.source_shape),
                        ArrayLayout::packed(kind.dtype, spec.target_shape)};
  std::mt19937_64 random(channels);
  const Bytes source = random_array(kind, layouts.source, random),
              cotangents = random_array(kind, layouts.target, random);
  const Values x = decoded(kind.dtype, source), dy = decoded(kind.dtype, cotangents);
  Values y(dy.size()), dx(x.size());
  for (std::size_t to = 0; to < y.size(); ++to)
    for (std::size_t from = to % channels; from < x.size(); from += channels) {
      const double weight = rows[to / channels][from / channels];
      y[to] += weight * x[from];
      dx[from] += weight * dy[to];
    }

  const std::string name = std::string(traits_of(filter).name) + " under rule " +
                           std::to_string(int(boundary)) + ", dtype " +
                           std::to_string(int(kind.dtype)) + ", " + std::to_string(channels);
  const Plan plan(spec, layouts);
  Bytes target(cotangents.size(), 0xff), gradient(source.size(), 0xff);
  plan.run(source.data(), target.data(), {kMatrix, 2});
  check(holds(kind, target, y), name + " channels: forward");
  if (is_integer(kind.dtype)) return;
  plan.transpose(cotangents.data(), gradient.data(), {kMatrix, 2});
  check(holds(kind, gradient, dx), name + " channels: transpose");
}

}  // namespace

int main() {
  return run_on_every_isa([] {
    for (const FilterKind filter : {FilterKind::linear, FilterKind::cubic, FilterKind::area})
      for (const TapRule boundary : {TapRule::constant, TapRule::edge, TapRule::wrap}) {
        const auto rows = weights_of(filter, boundary);
        for (const Kind& kind : {kKinds[2], kKinds[7], kKinds[9], kKinds[10]})
          for (const int channels : {1, 3, 17})
            a_warp_matches_the_sums(filter, boundary, rows, kind, channels);
      }
  });
}
