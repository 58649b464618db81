// The convolution engine's workloads.
#include "batch_layout.hpp"
#include "pyinterp/convolution.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

struct Layer {
  std::string name;
  Shape input;  // (N, C, *spatial)
  std::int64_t out_channels, kernel, stride = 1, padding = 0, groups = 1;
  bool channels_last = false;
  DType dtype = DType::float32;
};

struct Workload {
  std::string name;
  ConvolutionProblem problem;
};

std::vector<Layer> layers() {
  return {
      {"dcgan", {16, 256, 16, 16}, 128, 4, 2, 1},
      {"unet", {4, 128, 64, 64}, 64, 2, 2},
      {"to-rgb", {16, 64, 64, 64}, 3, 4, 2, 1},
      {"depthwise", {4, 64, 64, 64}, 64, 4, 2, 1, 64},
      {"audio", {1, 256, 1000}, 128, 16, 8, 4},
      {"volume", {1, 64, 24, 24, 24}, 32, 2, 2},
      {"dcgan-nhwc", {16, 256, 16, 16}, 128, 4, 2, 1, 1, true},
      {"depthwise-nhwc", {4, 64, 64, 64}, 64, 4, 2, 1, 64, true},
      {"stride-1", {4, 64, 56, 56}, 64, 3, 1, 1},
      {"latent", {64, 100, 1, 1}, 512, 4},
      {"f64", {16, 256, 16, 16}, 128, 4, 2, 1, 1, false, DType::float64},
      {"halves", {16, 256, 16, 16}, 128, 4, 2, 1, 1, false, DType::float16},
      {"istft", {1, 1026, 224}, 1, 1024, 256},
  };
}

ConvolutionProblem problem_of(const Layer& layer, ConvolutionResult result) {
  Shape output{layer.input[0], layer.out_channels};
  Shape weight{layer.input[1], layer.out_channels / layer.groups};
  std::vector<ConvolvedAxis> axes;
  for (std::size_t d = 2; d < layer.input.size(); ++d) {
    output.push_back((layer.input[d] - 1) * layer.stride + layer.kernel - 2 * layer.padding);
    weight.push_back(layer.kernel);
    axes.push_back({.stride = layer.stride, .padding = layer.padding});
  }
  const auto stored = [&](const Shape& shape) {
    return batch_layout(layer.dtype, shape, layer.channels_last);
  };
  return {stored(layer.input), stored(output), stored(weight), axes, result};
}

// Each layer forward, then its gradients for the input and for the weight.
std::vector<Workload> workloads() {
  std::vector<Workload> jobs;
  for (const Layer& layer : layers()) {
    jobs.push_back({"deconv-" + layer.name, problem_of(layer, ConvolutionResult::fine)});
    jobs.push_back({"deconv-dx-" + layer.name, problem_of(layer, ConvolutionResult::coarse)});
    jobs.push_back({"deconv-dw-" + layer.name, problem_of(layer, ConvolutionResult::weight)});
  }
  return jobs;
}

// Of the defining sum, cropped terms included.
double flops_of(const ConvolutionProblem& problem) {
  double flops = 2;
  for (const std::int64_t length : problem.coarse.shape) flops *= length;
  for (const std::int64_t length : problem.weight.shape) flops *= length;
  return flops / problem.weight.shape[0];
}

// Running includes packing the weights.
void time_workload(const Workload& job) {
  const ConvolutionProblem& problem = job.problem;
  std::vector<std::uint8_t> coarse = random_array(problem.coarse),
                            fine = random_array(problem.fine),
                            weight = random_array(problem.weight);
  const double planning = milliseconds(0.002, [&] { ConvolutionPlan{problem}; });
  const ConvolutionPlan plan(problem);
  const double running = milliseconds(0.06, [&] {
    switch (problem.result) {
      case ConvolutionResult::coarse:
        return plan.run(fine.data(), weight.data(), nullptr, coarse.data());
      case ConvolutionResult::fine:
        return plan.run(coarse.data(), weight.data(), nullptr, fine.data());
      case ConvolutionResult::weight:
        return plan.run(coarse.data(), fine.data(), nullptr, weight.data());
    }
  });
  report(job.name, running, coarse.size() + fine.size() + weight.size(), planning, plan.describe(),
         flops_of(problem));
}

}  // namespace

void time_convolutions(const std::string& pattern) {
  for (const Workload& job : workloads()) {
    if (job.name.find(pattern) != std::string::npos) time_workload(job);
  }
}

}  // namespace bench
