// Checks the point engine without Python, so that it also runs under an emulator.
#include <numeric>

#include "checks.hpp"
#include "image_problem.hpp"

namespace {

using namespace checks;
using reference::Shape;
using Taps = std::vector<std::pair<std::int64_t, double>>;

std::int64_t product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

// The flat index and the weight of each sample that a position reads.
Taps taps_at(const std::vector<double>& position, const Shape& shape, FilterKind filter,
             TapRule boundary) {
  Taps taps{{0, 1}};
  for (std::size_t d = 0; d < shape.size(); ++d) {
    Taps longer;
    double total = 0;
    for (std::int64_t j = std::floor(position[d]) - 2; j < position[d] + 3; ++j) {
      const double weight = filter == FilterKind::nearest
                                ? j == std::floor(position[d] + 0.5)
                                : reference::filter(filter, std::abs(j - position[d]));
      const std::int64_t sample = reference::fold(boundary, j, shape[d]);
      total += weight;
      if (sample < 0 || weight == 0) continue;
      for (const auto& [index, outer] : taps)
        longer.emplace_back(index * shape[d] + sample, outer * weight);
    }
    for (auto& tap : longer) tap.second /= total;
    taps = longer;
  }
  return taps;
}

void a_random_problem_matches_the_reference(int seed) {
  std::mt19937_64 random(seed);
  const auto any = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  const Kind kind = random() % 2 ? any(kKinds) : any(std::array{kKinds[2], kKinds[9]});
  const FilterKind filter =
      any(std::array{FilterKind::nearest, FilterKind::linear, FilterKind::linear, FilterKind::cubic,
                     FilterKind::lanczos3});
  const auto boundary = static_cast<TapRule>(random() % 5);
  const int rank = 1 + random() % 3;
  const std::int64_t channels = any(std::array{1, 2, 3, 4, 5, 17});
  const bool channels_last = random() % 2;
  Shape input, output;
  for (int d = 0; d < rank; ++d) {
    input.push_back(1 + random() % 14);
    output.push_back(d + 1 < rank ? 1 + random() % 3 : any(std::array{3, 16, 21}));
  }
  const std::int64_t samples = product(input), points = product(output);
  const auto at = [&](std::int64_t channel, std::int64_t index, std::int64_t count) {
    return channels_last ? index * channels + channel : channel * count + index;
  };
  // Odd multiples of 1/64 are exact in float32, and no small step from them crosses a sample.
  std::vector<float> coords(points * rank);
  for (std::size_t i = 0; i < coords.size(); ++i) {
    coords[i] = (2 * (random() % (32 * (input[i % rank] + 2))) + 1) / 64.0 - 1.5;
  }
  const Bytes source =
      random_array(kind, ArrayLayout::packed(kind.dtype, {channels * samples}), random);
  const Bytes cotangents =
      random_array(kind, ArrayLayout::packed(kind.dtype, {channels * points}), random);
  const std::vector<double> x = decoded(kind.dtype, source), dy = decoded(kind.dtype, cotangents);

  std::vector<double> target(dy.size()), sums(x.size()), slopes(coords.size());
  for (std::int64_t p = 0; p < points; ++p) {
    const auto for_each_tap = [&](int moved, double step, auto visit) {
      std::vector<double> position(&coords[p * rank], &coords[p * rank] + rank);
      position[moved] += step;
      for (const auto& [index, weight] : taps_at(position, input, filter, boundary)) {
        for (std::int64_t c = 0; c < channels; ++c)
          visit(at(c, index, samples), at(c, p, points), weight);
      }
    };
    for_each_tap(0, 0, [&](auto i, auto j, double weight) {
      target[j] += weight * x[i], sums[i] += weight * dy[j];
    });
    for (int d = 0; d < rank && !is_integer(kind.dtype); ++d) {
      for (const double step : {-1e-5, 1e-5}) {
        for_each_tap(d, step, [&](auto i, auto j, double weight) {
          slopes[p * rank + d] += weight * x[i] * dy[j] / (2 * step);
        });
      }
    }
  }

  const std::string name = "seed " + std::to_string(seed);
  PointProblem problem =
      image_problem(kind.dtype, input, output, channels, channels_last, filter, boundary, false);
  Bytes sampled(cotangents.size()), splatted(source.size()),
      gradient(coords.size() * sizeof(float));
  PointPlan(problem).sample(source.data(), {.coords = coords.data()}, sampled.data());
  check(holds(kind, sampled, target), name + ": sample");
  if (kind.dtype != DType::float32 && kind.dtype != DType::float64) return;
  problem.transposed = true;
  const PointPlan plan(problem);
  plan.splat(cotangents.data(), {.coords = coords.data()}, splatted.data());
  check(holds(kind, splatted, sums), name + ": splat");
  plan.position_gradient(source.data(), {.coords = coords.data()}, cotangents.data(),
                         gradient.data(), nullptr);
  check(holds({DType::float32, 0, 0, 1e-5}, gradient, slopes),
        name + ": the gradient of the coords");
}

}  // namespace

int main() {
  return run_on_every_isa([] {
    for (int seed = 0; seed < 2000; ++seed) a_random_problem_matches_the_reference(seed);
  });
}
