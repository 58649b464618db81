// Checks that the kernels do what the tables of filters and boundaries say, for every row of them.
// Whether the rows themselves are right is for the tests with references of their own.
#include <cmath>

#include "checks.hpp"
#include "cpu/resize.hpp"
#include "image_problem.hpp"

namespace {

using namespace checks;
using Reals = std::vector<double>;

struct Case {
  Filter filter;
  TapRule rule;
  Kind kind;
  std::string name;

  // Of each sample, with a fill value of zero.
  Reals weights(double position, std::int64_t size) const {
    Reals result(size);
    double total = 0;
    const double radius = traits_of(filter.kind).radius;
    for (std::int64_t j = std::ceil(position - radius); j < position + radius; ++j) {
      const double distance = std::abs(j - position), whole = std::floor(distance);
      const double weight = filter_weight(filter.kind, filter.parameter, whole, distance - whole);
      const std::int64_t sample = fold_index(rule, j, size);
      if (sample != kOutside) result[sample] += weight;
      if (sample != kOutside || traits_of(rule).weighs_fill) total += weight;
    }
    for (double& weight : result) weight /= total;
    return result;
  }

  // Where the weights that are left do not cancel.
  double beyond_ends(std::int64_t size) const {
    return traits_of(rule).renormalizes() ? 0 : 2 * size;
  }
};

void points_follow(const Case& c, std::int64_t size, std::mt19937_64& random) {
  constexpr std::int64_t kPoints = 96;
  const auto noise = [&](std::int64_t count) {
    return random_array(c.kind, ArrayLayout::packed(c.kind.dtype, {count}), random);
  };
  const Bytes source = noise(size * size), cotangents = noise(kPoints);
  const Reals x = decoded(c.kind.dtype, source), dy = decoded(c.kind.dtype, cotangents);
  // A third stay in the middle, a third near the ends and a third far beyond them. None is on a
  // kink.
  std::vector<float> coords;
  for (int i = 0; i < 2 * kPoints; ++i) {
    const double beyond = std::min(c.beyond_ends(size), i < 128 ? 2.0 : INFINITY);
    const double low = i < 64 ? size / 2 - 1 : -beyond, span = i < 64 ? 1 : size - 1 + 2 * beyond;
    coords.push_back(low + (2 * (random() % static_cast<int>(32 * span)) + 1) / 64.0);
  }

  Reals target(kPoints), sums(x.size()), slopes(coords.size());
  for (int p = 0; p < kPoints; ++p) {
    const auto sample = [&](double down, double across, double cotangent) {
      const Reals rows = c.weights(coords[2 * p] + down, size);
      const Reals columns = c.weights(coords[2 * p + 1] + across, size);
      double sum = 0;
      for (std::size_t i = 0; i < x.size(); ++i) {
        sum += rows[i / size] * columns[i % size] * x[i];
        sums[i] += rows[i / size] * columns[i % size] * cotangent;
      }
      return sum;
    };
    constexpr double kStep = 1e-5;
    target[p] = sample(0, 0, dy[p]);
    slopes[2 * p] = dy[p] * (sample(kStep, 0, 0) - sample(-kStep, 0, 0)) / (2 * kStep);
    slopes[2 * p + 1] = dy[p] * (sample(0, kStep, 0) - sample(0, -kStep, 0)) / (2 * kStep);
  }

  PointProblem problem = image_problem(c.kind.dtype, {size, size}, {1, kPoints}, 1, false,
                                       c.filter.kind, c.rule, false);
  problem.axes[0].filter = problem.axes[1].filter = c.filter;
  const Mapping mapping{.coords = coords.data()};
  Bytes sampled(cotangents.size()), splatted(source.size()),
      gradient(coords.size() * sizeof(float));
  PointPlan(problem).sample(source.data(), mapping, sampled.data(), is_integer(c.kind.dtype));
  check(holds(c.kind, sampled, target), c.name + ": sample");
  if (is_integer(c.kind.dtype)) return;
  problem.transposed = true;
  PointPlan(problem).pull_back(source.data(), mapping, cotangents.data(), splatted.data(),
                               gradient.data());
  check(holds(c.kind, splatted, sums), c.name + ": splat");
  check(holds({DType::float32, 0, 0, 1e-5}, gradient, slopes), c.name + ": the coords' gradient");
}

void a_resize_follows(const Case& c, std::int64_t size, std::mt19937_64& random) {
  const double beyond = c.beyond_ends(size);
  const auto outputs = static_cast<std::int64_t>(2 * (size - 1 + 2 * beyond));
  const AxisMap map{4, 1 - 8 * beyond, 8};
  const ArrayLayout in = ArrayLayout::packed(c.kind.dtype, {size});
  const ArrayLayout out = ArrayLayout::packed(c.kind.dtype, {outputs});
  const Bytes source = random_array(c.kind, in, random),
              cotangents = random_array(c.kind, out, random);
  const Reals x = decoded(c.kind.dtype, source), dy = decoded(c.kind.dtype, cotangents);
  Reals target(outputs), sums(size);
  for (std::int64_t i = 0; i < outputs; ++i) {
    const Reals weights = c.weights((i * map.step + map.origin) / map.unit, size);
    for (std::int64_t j = 0; j < size; ++j)
      target[i] += weights[j] * x[j], sums[j] += weights[j] * dy[i];
  }

  Bytes resized(cotangents.size()), transposed(source.size());
  ResizeProblem problem{in, out, {{0, map, c.filter, c.rule}}};
  ResizePlan(problem).run(source.data(), resized.data());
  check(holds(c.kind, resized, target), c.name + ": resize");
  std::swap(problem.source, problem.target);
  problem.transposed = true;
  ResizePlan(problem).run(cotangents.data(), transposed.data());
  check(holds(c.kind, transposed, sums), c.name + ": its transpose");
}

void every_row_is_followed() {
  std::mt19937_64 random(0);
  for (int number = 0; number < kFilterCount; ++number) {
    Filter filter = static_cast<FilterKind>(number);
    const FilterTraits traits = traits_of(filter.kind);
    if (traits.role != FilterRole::weighs) continue;
    filter.parameter *= 1.25;
    for (const auto& [name, boundary] : kBoundaries) {
      if (boundary != Boundary(boundary.taps)) continue;
      for (const Kind& kind : {kKinds[5], kKinds[9], kKinds[10]}) {
        for (const std::int64_t size : {3, 24}) {
          const Case c{filter, boundary.taps, kind, std::string(traits.name) + ", " + name};
          points_follow(c, size, random);
          if (!is_integer(kind.dtype)) a_resize_follows(c, size, random);
        }
      }
    }
  }
}

}  // namespace

int main() { return run_on_every_isa(every_row_is_followed); }
