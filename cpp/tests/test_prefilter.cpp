// The prefilter on every instruction set: the spline of its coefficients must hit the samples.
#include "checks.hpp"
#include "cpu/spline/prefilter.hpp"

namespace {

using namespace checks;
using reference::Shape;

// By order from 2: the B-spline at the distances 0, 1 and 2.
constexpr double kKnots[][3] = {{6 / 8., 1 / 8., 0},
                                {4 / 6., 1 / 6., 0},
                                {230 / 384., 76 / 384., 1 / 384.},
                                {66 / 120., 26 / 120., 1 / 120.}};

std::int64_t folded(TapRule boundary, std::int64_t index, std::int64_t size) {
  if (size == 1) return 0;
  if (boundary == TapRule::wrap) return (index + 2 * size) % size;
  const int shift = boundary == TapRule::symmetric;
  while (index < 0 || index >= size)
    index = index < 0 ? -index - shift : 2 * size - 2 + shift - index;
  return index;
}

std::vector<double> at_samples(const PrefilterAxis& axis, bool transposed, const Shape& shape,
                               const std::vector<double>& coefficients) {
  std::int64_t step = 1;
  for (std::size_t d = axis.axis + 1; d < shape.size(); ++d) step *= shape[d];
  std::vector<double> samples(coefficients.size());
  for (std::int64_t at = 0; at < std::ssize(samples); ++at) {
    const std::int64_t index = at / step % shape[axis.axis];
    for (int k = -2; k <= 2; ++k) {
      const std::int64_t tap =
          at + (folded(axis.boundary, index + k, shape[axis.axis]) - index) * step;
      samples[transposed ? tap : at] +=
          kKnots[traits_of(axis.filter).spline_order - 2][std::abs(k)] *
          coefficients[transposed ? at : tap];
    }
  }
  return samples;
}

void a_random_problem_is_interpolated(int seed) {
  std::mt19937_64 random(seed);
  const auto any = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  const Kind kind = any(kKinds);
  const int rank = 1 + random() % 3;
  Shape shape;
  for (int d = 0; d < rank; ++d) shape.push_back(1 + random() % any(std::array{3, 120 / rank}));
  if (seed % 8 == 0) shape = {std::int64_t(4000 + random() % 3000), any(std::array{1, 2})};

  const DType compute = fits_float32(kind.dtype) ? DType::float32 : DType::float64;
  PrefilterProblem problem{ArrayLayout::packed(kind.dtype, shape),
                           ArrayLayout::packed(compute, shape),
                           {},
                           random() % 2 == 0};
  for (int d = 0; d < std::ssize(shape); ++d) {
    if (d > 0 && random() % 3 == 0) continue;
    problem.axes.push_back({d,
                            any(std::array{FilterKind::spline2, FilterKind::spline3,
                                           FilterKind::spline4, FilterKind::spline5}),
                            any(std::array{TapRule::reflect, TapRule::symmetric, TapRule::wrap}),
                            0});
  }
  const Bytes source = random_array(kind, problem.source, random);
  const auto run = [&](int threads) {
    set_num_threads(threads);
    Bytes target(shape[0] * problem.target.strides[0]);
    PrefilterPlan(problem).run(source.data(), target.data());
    return target;
  };

  const Bytes target = run(1);
  std::vector<double> samples = decoded(compute, target);
  const double tolerance = (compute == DType::float32 ? 1e-6 : 1e-14) *
                           std::abs(std::ranges::max(samples, {}, [](double x) { return x * x; }));
  for (const PrefilterAxis& axis : problem.axes) {
    samples = at_samples(axis, problem.transposed, shape, samples);
  }
  const std::string name = "seed " + std::to_string(seed);
  check(std::ranges::equal(samples, decoded(kind.dtype, source),
                           [&](double a, double b) { return std::abs(a - b) <= tolerance; }),
        name + ": values");
  check(run(3) == target, name + ": same bits on three threads");
}

}  // namespace

int main() {
  return run_on_every_isa([] {
    for (int seed = 0; seed < 400; ++seed) a_random_problem_is_interpolated(seed);
  });
}
