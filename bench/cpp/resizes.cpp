// The separable engine's workloads.
#include "cpu/resize.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

struct Workload {
  std::string name;
  DType dtype;
  Shape input, output;
  FilterKind filter;
  bool antialias = false;
  bool backward = false;
};

std::vector<Workload> workloads() {
  using enum FilterKind;
  constexpr DType f32 = DType::float32, f64 = DType::float64, u8 = DType::uint8;
  return {
      // One pass each, small enough to stay in cache.
      {"kernel-blend-rows", f32, {4, 128, 1024}, {4, 300, 1024}, cubic},
      {"kernel-blend-halves", DType::float16, {4, 128, 1024}, {4, 300, 1024}, cubic},
      {"kernel-blend-bytes", u8, {1000, 4096}, {300, 4096}, lanczos3, true},
      {"kernel-select-rows", f32, {4, 128, 1024}, {4, 300, 1024}, nearest},
      {"kernel-shuffle-lines", f32, {1024, 500}, {1024, 1200}, cubic},
      {"kernel-shuffle-bytes", u8, {1024, 500, 3}, {1024, 1200, 3}, nearest},
      {"kernel-transpose-lines", f32, {1024, 1200}, {1024, 500}, cubic, true},

      {"resize-decoder", f32, {512, 56, 56}, {512, 112, 112}, linear},
      {"resize-decoder-nhwc", f32, {8, 56, 56, 64}, {8, 112, 112, 64}, linear},
      {"resize-nearest", f32, {512, 56, 56}, {512, 112, 112}, nearest},
      {"resize-cubic", f32, {3, 512, 512}, {3, 1200, 1200}, cubic},
      {"resize-shrink", f32, {3, 1080, 1920}, {3, 360, 640}, cubic, true},
      {"resize-volume", f32, {128, 128, 128}, {192, 192, 192}, linear},
      {"resize-f64", f64, {1024, 1024}, {1500, 1500}, linear},
      {"resize-signal", f32, {512, 4000}, {512, 11025}, linear},
      {"resize-tiny", f32, {3, 16, 16}, {3, 32, 32}, linear},
      {"image-thumbnail", u8, {1080, 1920, 3}, {224, 224, 3}, linear, true},
      {"image-lanczos", u8, {2160, 3840, 3}, {900, 1600, 3}, lanczos3, true},
      {"image-video", u8, {1080, 1920, 3}, {720, 1280, 3}, linear},
      {"resize-back-decoder", f32, {512, 56, 56}, {512, 112, 112}, linear, false, true},
      {"resize-back-nearest", f32, {512, 56, 56}, {512, 112, 112}, nearest, false, true},
      {"resize-back-cubic", f32, {3, 512, 512}, {3, 1200, 1200}, cubic, false, true},
      {"resize-back-volume", f32, {128, 128, 128}, {192, 192, 192}, linear, false, true},
  };
}

ResizeProblem problem_of(const Workload& job) {
  ResizeProblem problem;
  problem.source = ArrayLayout::packed(job.dtype, job.backward ? job.output : job.input);
  problem.target = ArrayLayout::packed(job.dtype, job.backward ? job.input : job.output);
  problem.transposed = job.backward;
  for (int d = 0; d < std::ssize(job.input); ++d) {
    const auto map = AxisMap::aligned(Align::half_pixel, 0, job.input[d], job.output[d]);
    problem.axes.push_back({d, map, job.filter, TapRule::edge, job.antialias});
  }
  return problem;
}

void time_workload(const Workload& job) {
  const ResizeProblem problem = problem_of(job);
  const std::vector<std::uint8_t> source = random_array(problem.source);
  std::vector<std::uint8_t> target = random_array(problem.target);
  const double planning = milliseconds(0.002, [&] { ResizePlan{problem}; });
  const ResizePlan plan(problem);
  const double running = milliseconds(0.06, [&] { plan.run(source.data(), target.data()); });
  report(job.name, running, source.size() + target.size(), planning, plan.describe());
}

}  // namespace

void time_resizes(const std::string& pattern) {
  for (const Workload& job : workloads()) {
    if (job.name.find(pattern) != std::string::npos) time_workload(job);
  }
}

}  // namespace bench
