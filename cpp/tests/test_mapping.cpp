// Checks a Mapping's positions, bounds and Jacobians, and that a part of a warp is as in the whole.
#include <cmath>
#include <numeric>

#include "checks.hpp"
#include "image_problem.hpp"
#include "pyinterp/mapping.hpp"

namespace {

using namespace checks;
using reference::Shape;
using Reals = std::vector<double>;

std::int64_t product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Reals index_of(std::int64_t point, const Shape& shape) {
  Reals index(shape.size());
  for (std::size_t d = shape.size(); d-- > 0; point /= shape[d]) index[d] = point % shape[d];
  return index;
}

struct Warp {
  int rank, rows;
  Reals matrix;
  Shape shape, first_index, shift;

  explicit Warp(std::mt19937_64& random) : rank(1 + random() % 4), rows(rank + random() % 2) {
    std::uniform_real_distribution<double> entries(-2, 2);
    for (int i = 0; i < rows * (rank + 1); ++i)
      matrix.push_back(entries(random) * (i < rank * (rank + 1) ? 1 : 1e-3));
    if (rows > rank) matrix.back() = random() % 2 ? 1 : -1;
    for (int d = 0; d < rank; ++d) {
      shape.push_back(1 + random() % 5);
      first_index.push_back(random() % 50);
      shift.push_back(static_cast<int>(random() % 200) - 100);
    }
  }

  Mapping mapping() const {
    return {matrix.data(), rows, nullptr, first_index.data(), shift.data()};
  }

  long double position(int component, const Reals& index) const {
    const auto times = [&](int row) {
      long double sum = matrix[row * (rank + 1) + rank];
      for (int c = 0; c < rank; ++c)
        sum += matrix[row * (rank + 1) + c] * (static_cast<long double>(index[c]) + first_index[c]);
      return sum;
    };
    return times(component) / (rows > rank ? times(rank) : 1) - shift[component];
  }
};

template <class Coord>
void positions_match(int seed, DType dtype) {
  std::mt19937_64 random(seed);
  const Warp warp(random);
  const int rank = warp.rank, form = random() % 3;
  const std::int64_t points = product(warp.shape);
  // The components lie outermost in memory, and backwards.
  std::vector<Coord> coords(rank * points);
  for (Coord& coord : coords) coord = Coord(random() % 1000) / 7;
  ArrayLayout layout = ArrayLayout::packed(dtype, warp.shape);
  layout.shape.push_back(rank);
  layout.strides.push_back(-points * item_size(dtype));

  Mapping mapping = warp.mapping();
  if (form > 0) mapping.coords = &coords[(rank - 1) * points];
  if (form > 1) mapping.matrix = nullptr, mapping.matrix_rows = 0;
  Reals positions(rank * points);
  positions_of(mapping, rank, warp.shape.data(), &layout, nullptr, positions.data());
  long double error = 0;
  for (int k = 0; k < rank; ++k) {
    for (std::int64_t p = 0; p < points; ++p) {
      const long double expected =
          (form > 1 ? -warp.shift[k] : warp.position(k, index_of(p, warp.shape))) +
          (form > 0 ? coords[(rank - 1 - k) * points + p] : 0);
      error += std::abs(positions[k * points + p] - expected) / (rank * points);
    }
  }
  check(error < 1e-12, "seed " + std::to_string(seed) + ": positions");
}

void bounds_are_tight_and_jacobians_match(int seed) {
  std::mt19937_64 random(seed);
  const Warp warp(random);
  const int rank = warp.rank;
  const std::string name = "seed " + std::to_string(seed);
  const double margins[] = {0, 1.5, 3, 0.25};
  Bounds bounds[4];
  check(bounds_of(warp.mapping(), rank, warp.shape.data(), margins, bounds), name + ": is clear");
  Reals index(rank), jacobian(rank * rank);
  for (double& each : index) each = random() % 100 / 16.0;
  jacobian_of(warp.mapping(), rank, index.data(), jacobian.data());

  for (int k = 0; k < rank; ++k) {
    long double low = INFINITY, high = -INFINITY;
    for (std::int64_t p = 0; p < product(warp.shape); ++p) {
      const long double position = warp.position(k, index_of(p, warp.shape));
      low = std::min(low, position - margins[k]), high = std::max(high, position + margins[k]);
    }
    const auto is_slack = [](long double gap) { return 0 < gap && gap < 0.002; };
    check(is_slack(low - bounds[k].low) && is_slack(bounds[k].high - high), name + ": bounds");
    for (int c = 0; c < rank; ++c) {
      constexpr double kStep = 0x1p-12;
      Reals before = index, after = index;
      before[c] -= kStep, after[c] += kStep;
      const long double slope = (warp.position(k, after) - warp.position(k, before)) / (2 * kStep);
      check(std::abs(jacobian[k * rank + c] - slope) < 1e-8, name + ": jacobian");
    }
  }
}

void bounds_survive_horizons_and_nan() {
  const std::int64_t shape[] = {11};
  Bounds bounds;
  const auto is_unbounded = [&] { return bounds.low == -INFINITY && bounds.high == INFINITY; };
  for (const double horizon : {0.0, 4.5, 10.0, 10 + 1e-9, double{NAN}}) {
    const double matrix[] = {1, 0, 1, -horizon};
    check(!bounds_of({matrix, 2}, 1, shape, nullptr, &bounds) && is_unbounded(), "a horizon");
  }
  for (const double entry : {INFINITY, -INFINITY, NAN}) {
    for (const int at : {0, 1, 2, 3}) {
      double matrix[] = {1, 0, 0, 1};
      matrix[at % 2] = entry;
      check(bounds_of({matrix, 1 + at / 2}, 1, shape, nullptr, &bounds) && is_unbounded(),
            "an entry that is not finite");
    }
  }
}

// Entries in tenths put many points within rounding of a tie.
void a_part_is_as_in_the_whole(int seed) {
  std::mt19937_64 random(seed);
  const int rank = 1 + random() % 3, rows = rank + random() % 2;
  const FilterKind filter = random() % 2 ? FilterKind::nearest : FilterKind::linear;
  const Shape input(rank, rank == 3 ? 60 : 200), output(rank, 20);
  Reals matrix(rows * (rank + 1));
  for (int i = 0; i < rank * (rank + 1); ++i)
    matrix[i] = i % (rank + 1) == rank ? 10 + random() % 50 * 0.1 : random() % 7 * 0.1;
  if (rows > rank) matrix.back() = 1, matrix[rank * (rank + 1)] = random() % 2 * 1e-3;
  Reals source(product(input)), whole(product(output));
  for (double& sample : source) sample = random() % 1000;
  PointProblem problem =
      image_problem(DType::float64, input, output, 1, false, filter, TapRule::edge, true);
  problem.matrix_rows = rows;
  PointPlan(problem).sample(source.data(), {matrix.data(), rows}, whole.data());

  Shape shape, first_index, shift;
  for (int d = 0; d < rank; ++d) {
    shape.push_back(random() % 2 ? 1 : 11);
    first_index.push_back(random() % 10);
  }
  Mapping mapping{matrix.data(), rows, nullptr, first_index.data()};
  Bounds bounds[3];
  bounds_of(mapping, rank, shape.data(), nullptr, bounds);
  PointProblem part =
      image_problem(DType::float64, input, shape, 1, false, filter, TapRule::edge, true);
  part.matrix_rows = rows;
  const double* window = source.data();
  for (int d = 0; d < rank; ++d) {
    shift.push_back(static_cast<std::int64_t>(bounds[d].low));
    window += shift[d] * part.axes[d].stride / sizeof(double);
    part.axes[d].size = std::min<std::int64_t>(bounds[d].high + 4, input[d]) - shift[d];
    part.axes[d].whole_size = input[d];
    part.points[d].whole_size = output[d];
  }
  mapping.shift = shift.data();
  const std::int64_t points = product(shape);
  Reals expected(points), target(points);
  for (std::int64_t p = 0; p < points; ++p) {
    std::int64_t at = 0;
    for (int d = 0; d < rank; ++d) at = at * output[d] + first_index[d] + index_of(p, shape)[d];
    expected[p] = whole[at];
  }
  const std::string name = "seed " + std::to_string(seed);
  PointPlan(part).sample(window, mapping, target.data());
  check(target == expected, name + ": a part");
  if (filter != FilterKind::nearest) return;

  Reals coords(rank * points);
  positions_of(mapping, rank, shape.data(), nullptr, input.data(), coords.data());
  part.matrix_rows = 0;
  part.has_coords = true;
  part.coords_dtype = DType::float64;
  part.coords_component_stride = points * sizeof(double);
  for (int d = 0; d < rank; ++d) part.points[d].coords_stride = part.points[d].target_stride;
  PointPlan(part).sample(window, {.coords = coords.data()}, target.data());
  check(target == expected, name + ": its positions as coords");
}

}  // namespace

int main() {
  for (int seed = 0; seed < 300; ++seed) {
    positions_match<float>(seed, DType::float32);
    positions_match<double>(seed, DType::float64);
    bounds_are_tight_and_jacobians_match(seed);
  }
  bounds_survive_horizons_and_nan();
  return run_on_every_isa([] {
    for (int seed = 0; seed < 300; ++seed) a_part_is_as_in_the_whole(seed);
  });
}
