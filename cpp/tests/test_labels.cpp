// Votes on every instruction set, against one-hot interpolation.
#include "checks.hpp"
#include "image_problem.hpp"

namespace {

using namespace checks;
using reference::Shape;

constexpr int kLabels = 4;

// Label k is k in its lowest byte and again in its highest. 0 is also the fill value.
Bytes encoded(const std::vector<int>& labels, int item) {
  Bytes bytes(labels.size() * item);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    bytes[i * item] = bytes[i * item + item - 1] = labels[i];
  }
  return bytes;
}

// The label of the nearest tap of output `number` that is tied, and of the last such tap.
int nearest_label(const std::vector<int>& labels, const Shape& input, const Shape& sizes,
                  TapRule boundary, std::int64_t number, const std::array<bool, kLabels>& is_tied) {
  constexpr std::int64_t kParts = 40320;  // of a sample, to which positions are rounded
  struct Tap {
    std::int64_t distance, item;
    bool is_outside;
  };
  std::vector<Tap> taps{{0, number % input.back(), false}};
  number /= input.back();
  for (std::int64_t d = std::ssize(sizes) - 1, stride = input.back(); d >= 0;
       stride *= input[d--]) {
    const std::int64_t n = input[d], m = sizes[d], reach = std::max(n, m) * 2;
    const std::int64_t position = (2 * (number % m) + 1) * n - m;  // over 2 m
    const std::int64_t rounded = std::llrint(static_cast<double>(position * kParts) / (2.0 * m));
    number /= m;
    std::vector<Tap> products;
    for (std::int64_t j = (position - reach) / (2 * m); j * 2 * m < position + reach; ++j) {
      if (j * 2 * m <= position - reach) continue;
      const std::int64_t sample = reference::fold(boundary, j, n), way = j * kParts - rounded;
      for (const Tap& tap : taps) {
        products.push_back(
            {tap.distance + way * way, tap.item + sample * stride, tap.is_outside || sample < 0});
      }
    }
    taps = products;
  }
  int winner = -1;
  std::int64_t least = INT64_MAX;
  for (const Tap& tap : taps) {
    const int label = tap.is_outside ? 0 : labels[tap.item];
    if (is_tied[label] && tap.distance <= least) winner = label, least = tap.distance;
  }
  return winner;
}

std::vector<int> winners(const std::vector<int>& labels, const Shape& input, const Shape& sizes,
                         TapRule boundary) {
  std::vector<std::vector<double>> weights(kLabels);
  for (int k = 1; k < kLabels; ++k) {
    for (const int label : labels) weights[k].push_back(label == k);
    Shape shape = input;
    for (int d = 0; d < std::ssize(sizes); ++d) {
      const auto matrix = reference::weights(FilterKind::linear, boundary, input[d], sizes[d]);
      weights[k] = reference::multiply(matrix, false, d, shape, weights[k]);
    }
    weights[0].resize(weights[k].size(), 1);
    std::ranges::transform(weights[0], weights[k], weights[0].begin(), std::minus());
  }
  std::vector<int> result(weights[0].size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    double most = 0;
    for (const auto& shares : weights) most = std::max(most, shares[i]);
    std::array<bool, kLabels> is_tied;
    for (int k = 0; k < kLabels; ++k) is_tied[k] = weights[k][i] >= most * (1 - 0x1p-19);
    result[i] = nearest_label(labels, input, sizes, boundary, i, is_tied);
  }
  return result;
}

void a_random_mask_matches_the_reference(int seed) {
  std::mt19937_64 random(seed);
  const auto any = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  const DType dtype = any(std::array{DType::uint8, DType::int16, DType::float32, DType::int64});
  const auto boundary = static_cast<TapRule>(random() % 5);
  const int rank = 1 + random() % 3, item = item_size(dtype);
  const bool grows = random() % 2;
  const std::int64_t channels = any(std::array{1, 1, 1, 3, rank < 3 ? 33 : 2});
  Shape input, sizes;
  ResizeProblem problem;
  std::vector<double> matrix(rank * (rank + 1));
  for (int d = 0; d < rank; ++d) {
    input.push_back(1 + random() % std::array{300, 40, 12}[rank - 1]);
    sizes.push_back(grows ? input[d] + random() % input[d] : 1 + random() % input[d]);
    const auto map = AxisMap::aligned(Align::half_pixel, 0, input[d], sizes[d]);
    problem.axes.push_back({d, map, FilterKind::label, boundary});
    matrix[d * (rank + 1) + d] = map.step / map.unit;
    matrix[d * (rank + 1) + rank] = map.origin / map.unit;
  }
  Shape shape = input, output = sizes;
  shape.push_back(channels), output.push_back(channels);
  problem.source = ArrayLayout::packed(dtype, shape);
  problem.target = ArrayLayout::packed(dtype, output);

  std::vector<int> labels(shape[0] * problem.source.strides[0] / item);
  const int run = any(std::array{1, 10, 300});
  for (std::size_t i = 1; i < labels.size(); ++i) {
    labels[i] = random() % run ? labels[i - 1] : random() % kLabels;
  }
  const Bytes source = encoded(labels, item);
  const Bytes expected = encoded(winners(labels, shape, sizes, boundary), item);
  Bytes target(expected.size(), 0xff);
  ResizePlan(problem).run(source.data(), target.data());
  check(target == expected, "seed " + std::to_string(seed) + ": resize");
  if (!grows) return;
  std::ranges::fill(target, 0xff);
  PointPlan(image_problem(dtype, input, sizes, channels, true, FilterKind::label, boundary, true))
      .sample(source.data(), {matrix.data(), rank}, target.data());
  check(target == expected, "seed " + std::to_string(seed) + ": warp");
}

}  // namespace

int main() {
  return run_on_every_isa([] {
    for (int seed = 0; seed < 500; ++seed) a_random_mask_matches_the_reference(seed);
  });
}
