// Checks the convolution engine without Python, so that it also runs under an emulator.
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>
#include <utility>

#include "batch_layout.hpp"
#include "checks.hpp"
#include "pyinterp/convolution.hpp"

namespace {

using namespace checks;
using reference::Shape;

// Keeps the naive loop quick under an emulator.
constexpr std::int64_t kMostProducts = 100'000;
// Set under an emulator or a sanitizer, where a second run of every problem takes a minute.
const bool kRepeatsFew = std::getenv("PYINTERP_FEW_REPEATS") != nullptr;

std::int64_t product(const Shape& shape, int first = 0) {
  return std::accumulate(shape.begin() + first, shape.end(), std::int64_t{1}, std::multiplies());
}

const Kind& kind_of(DType dtype) { return *std::ranges::find(kKinds, dtype, &Kind::dtype); }

// Its result is yet to be chosen.
ConvolutionProblem random_problem(std::mt19937_64& random) {
  const auto any = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  const auto up_to = [&](std::int64_t most) -> std::int64_t { return 1 + random() % most; };
  const bool is_depthwise = random() % 4 == 0;
  const std::int64_t groups = is_depthwise ? up_to(20) : any(std::array{1, 1, 1, 2, 3});
  const std::int64_t inputs = is_depthwise ? 1 : up_to(any(std::array{4, 20, 40}));
  const std::int64_t outputs = up_to(is_depthwise ? 2 : any(std::array{4, 20, 40}));

  ConvolutionProblem problem;
  Shape coarse, fine, weight;
  do {
    const std::int64_t batch = up_to(3);
    coarse = {batch, groups * inputs}, fine = {batch, groups * outputs};
    weight = {groups * inputs, outputs};
    problem.axes.resize(up_to(kMaxConvolvedAxes));
    for (ConvolvedAxis& axis : problem.axes) {
      const std::int64_t length = up_to(&axis == &problem.axes.back() ? 40 : 5), kernel = up_to(5);
      axis.stride = any(std::array{1, 1, 2, 2, 2, 3, 4, 7});
      axis.dilation = any(std::array{1, 1, 1, 2, 3});
      axis.padding = random() % (kernel + 2);
      const std::int64_t reach = (length - 1) * axis.stride + (kernel - 1) * axis.dilation + 1;
      coarse.push_back(length), weight.push_back(kernel);
      fine.push_back(std::max<std::int64_t>(1, reach - 2 * axis.padding + up_to(4) - 2));
    }
  } while (std::max(product(coarse) * product(weight, 1), 4 * product(fine)) > kMostProducts);

  using enum DType;
  constexpr std::array floats{float16, bfloat16, float32, float32, float32, float64};
  const DType usual_dtype = any(floats);
  const bool usual_order = random() % 2;
  const auto stored = [&](const Shape& shape) {
    const DType dtype = random() % 8 ? usual_dtype : any(floats);
    return batch_layout(dtype, shape, random() % 4 ? usual_order : !usual_order);
  };
  problem.coarse = stored(coarse), problem.fine = stored(fine), problem.weight = stored(weight);
  return problem;
}

// Few random problems suit Winograd's method, or take many tiles.
std::vector<ConvolutionProblem> wide_problems() {
  struct Geometry {
    std::int64_t kernel, stride, dilation;
    Shape input;
  };
  const Geometry geometries[] = {{3, 1, 1, {1, 48, 14, 17}}, {4, 2, 1, {1, 80, 14, 17}},
                                 {5, 2, 1, {2, 16, 9, 11}},  {3, 1, 2, {2, 16, 13, 10}},
                                 {8, 4, 1, {2, 112, 70}},    {7, 3, 1, {1, 32, 100}}};
  std::vector<ConvolutionProblem> problems;
  for (const auto& [kernel, stride, dilation, input] : geometries) {
    for (const auto& [dtype, channels_last] :
         {std::pair(DType::float32, false), {DType::float32, true}, {DType::float64, false}}) {
      Shape output{input[0], 48}, weight{input[1], 48};
      for (std::size_t d = 2; d < input.size(); ++d)
        output.push_back(input[d] * stride), weight.push_back(kernel);
      problems.push_back({batch_layout(dtype, input, channels_last),
                          batch_layout(dtype, output, channels_last),
                          batch_layout(dtype, weight, channels_last),
                          std::vector(input.size() - 2, ConvolvedAxis{stride, dilation, 1})});
    }
  }
  return problems;
}

// Calls `visit` with the byte offsets of the coarse item, fine item and weight of every term.
template <class Visit>
void for_each_term(const ConvolutionProblem& problem, Visit visit) {
  const ArrayLayout &coarse = problem.coarse, &fine = problem.fine, &weight = problem.weight;
  std::vector<std::array<std::int64_t, 3>> meetings{{0, 0, 0}};
  for (std::size_t d = 2; d < coarse.shape.size(); ++d) {
    const ConvolvedAxis& axis = problem.axes[d - 2];
    const auto outer = std::exchange(meetings, {});
    for (std::int64_t i = 0; i < coarse.shape[d]; ++i) {
      for (std::int64_t k = 0; k < weight.shape[d]; ++k) {
        const std::int64_t j = i * axis.stride + k * axis.dilation - axis.padding;
        if (j < 0 || j >= fine.shape[d]) continue;
        for (const auto& [x, y, w] : outer) {
          meetings.push_back(
              {x + i * coarse.strides[d], y + j * fine.strides[d], w + k * weight.strides[d]});
        }
      }
    }
  }
  for (std::int64_t n = 0; n < coarse.shape[0]; ++n) {
    for (std::int64_t c = 0; c < coarse.shape[1]; ++c) {
      const std::int64_t group = c / (coarse.shape[1] / problem.groups());
      for (std::int64_t f = 0; f < weight.shape[1]; ++f) {
        for (const auto& [x, y, w] : meetings) {
          visit(x + n * coarse.strides[0] + c * coarse.strides[1],
                y + n * fine.strides[0] + (group * weight.shape[1] + f) * fine.strides[1],
                w + c * weight.strides[0] + f * weight.strides[1]);
        }
      }
    }
  }
}

// One of the three arrays: its values as an operand, and what it should hold as the result.
struct Operand {
  Operand(const ArrayLayout& layout, std::mt19937_64& random)
      : dtype(layout.dtype),
        bytes(random_array(kind_of(dtype), layout, random)),
        values(decoded(dtype, bytes)),
        sums(values.size()),
        magnitudes(values.size()) {}

  double at(std::int64_t offset) const { return values[offset / item_size(dtype)]; }

  // For float32. Winograd's method must give way around them.
  void plant_outliers(std::mt19937_64& random) {
    constexpr float kOutlier = -1e7;
    for (const std::size_t i : {std::size_t{0}, std::size_t(random() % values.size())}) {
      std::memcpy(&bytes[i * sizeof kOutlier], &kOutlier, sizeof kOutlier);
      values[i] = kOutlier;
    }
  }

  void add(std::int64_t offset, double term) {
    sums[offset / item_size(dtype)] += term;
    magnitudes[offset / item_size(dtype)] += std::abs(term);
  }

  // A sum's error scales with the magnitudes of its terms, and then it is rounded once.
  bool is_held_by(const Bytes& result, DType compute_type) const {
    const double magnitude = std::max(1.0, std::ranges::max(magnitudes));
    const double summing = magnitude * (compute_type == DType::float32 ? 0x1p-20 : 0x1p-45);
    const double least_normal = dtype == DType::float16 ? 0x1p-14 : 0;
    const double own_share = 128 * (compute_type == DType::float32 ? 0x1p-23 : 0x1p-52);
    return std::ranges::equal(
        decoded(dtype, result), sums, [&](double actual, const double& exact) {
          const double rounding =
              kind_of(dtype).tolerance * std::max(std::abs(exact), least_normal);
          // Products of random bfloat16 bits can underflow.
          const double own = own_share * magnitudes[&exact - sums.data()] + 0x1p-126;
          return std::abs(actual - exact) <= std::min(summing, own) + rounding;
        });
  }

  DType dtype;
  Bytes bytes;
  std::vector<double> values, sums, magnitudes;
};

Bytes result_of(const ConvolutionPlan& plan, const Operand& first, const Operand& second,
                const void* bias, std::size_t size, int threads) {
  Bytes result(size, 0xff);  // NaN in every dtype
  set_num_threads(threads);
  plan.run(first.bytes.data(), second.bytes.data(), bias, result.data());
  return result;
}

constexpr std::array kMethods{"by_channels", "by_groups", "by_patches", "by_positions",
                              "by_transforms"};
std::set<std::string> methods_used;

void check_against_the_naive_loop(ConvolutionProblem problem, int seed, bool has_outliers = false) {
  std::mt19937_64 random(seed);
  Operand coarse(problem.coarse, random), fine(problem.fine, random);
  Operand weight(problem.weight, random);
  if (has_outliers) coarse.plant_outliers(random), fine.plant_outliers(random);
  for_each_term(problem, [&](std::int64_t x, std::int64_t y, std::int64_t w) {
    coarse.add(x, fine.at(y) * weight.at(w));
    fine.add(y, coarse.at(x) * weight.at(w));
    weight.add(w, coarse.at(x) * fine.at(y));
  });

  const std::int64_t channels = problem.fine.shape[1];
  const Operand bias(ArrayLayout::packed(problem.compute_type(), {channels}), random);
  const bool has_bias = random() % 2;
  for (std::size_t y = 0; has_bias && y < fine.bytes.size(); y += item_size(fine.dtype)) {
    fine.add(y, bias.values[y / problem.fine.strides[1] % channels]);
  }

  const auto check_result = [&](ConvolutionResult which, const std::string& name,
                                const Operand& first, const Operand& second, const void* offsets,
                                const Operand& expected) {
    problem.result = which;
    for (const std::string method : kMethods) {
      const ConvolutionPlan plan(problem, method);
      if (!plan.describe().starts_with(method)) continue;
      const std::string claim =
          "seed " + std::to_string(seed) + ", " + plan.describe() + ": " + name;
      methods_used.insert(method);
      const Bytes result = result_of(plan, first, second, offsets, expected.bytes.size(), 1);
      check(expected.is_held_by(result, problem.compute_type()), claim);
      if (kRepeatsFew && seed % 4 != 0) continue;
      check(result == result_of(plan, first, second, offsets, result.size(), 3),
            claim + " has the same bits on three threads");
    }
  };
  check_result(ConvolutionResult::fine, "the transposed convolution", coarse, weight,
               has_bias ? bias.bytes.data() : nullptr, fine);
  check_result(ConvolutionResult::coarse, "the strided convolution", fine, weight, nullptr, coarse);
  check_result(ConvolutionResult::weight, "the weight's gradient", coarse, fine, nullptr, weight);
}

}  // namespace

int main() {
  return run_on_every_isa([] {
    methods_used.clear();
    std::mt19937_64 random;
    int seed = 0;
    while (seed < 600) check_against_the_naive_loop(random_problem(random), seed++);
    for (const ConvolutionProblem& problem : wide_problems()) {
      const bool is_planar = problem.coarse.strides.back() == sizeof(float);
      if (problem.coarse.dtype == DType::float32 && is_planar)
        check_against_the_naive_loop(problem, seed, true);
      check_against_the_naive_loop(problem, seed++);
    }
    check(methods_used.size() == kMethods.size(), "every method was run");
  });
}
