// Times each kernel alone and in whole operations, with no Python and no allocation.
// Usage: bench_kernels [part of a name]. OMP_NUM_THREADS and PYINTERP_ISA apply.
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "image_problem.hpp"
#include "pyinterp/resize.hpp"
#include "pyinterp/runtime.hpp"

namespace {

using namespace pyinterp;
using Shape = std::vector<std::int64_t>;

struct Workload {
  std::string name;
  DType dtype;
  Shape input, output;
  Filter filter;
  bool antialias = false;
  bool backward = false;
};

std::vector<Workload> workloads() {
  using enum Filter;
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
    problem.axes.push_back({d, map, job.filter, Boundary::edge, job.antialias});
  }
  return problem;
}

// Every byte is from 56 to 63, which makes an ordinary, finite number in any dtype.
std::vector<std::uint8_t> random_array(const ArrayLayout& layout) {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(layout.shape[0] * layout.strides[0]);
#ifdef MADV_HUGEPAGE  // as NumPy asks for
  const auto page = reinterpret_cast<std::uintptr_t>(bytes.data()) / 4096 * 4096;
  madvise(reinterpret_cast<void*>(page), bytes.capacity(), MADV_HUGEPAGE);
#endif
  std::minstd_rand random;
  while (bytes.size() < bytes.capacity()) bytes.push_back(56 + random() % 8);
  return bytes;
}

// The best of five medians, as the machine may be busy for a while.
template <class Call>
double milliseconds(double seconds_per_round, Call call) {
  using Clock = std::chrono::steady_clock;
  double best = 1e300;
  for (int round = 0; round < 5; ++round) {
    std::vector<double> times;
    for (double total = 0; total < 1e3 * seconds_per_round; total += times.back()) {
      const auto start = Clock::now();
      call();
      times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    best = std::min(best, times[times.size() / 2]);
  }
  return best;
}

void report(const std::string& name, double running, std::size_t bytes, double planning,
            const std::string& schedule = "") {
  std::printf("%-24s %8.4f %7.1f %8.3f  %s\n", name.c_str(), running, bytes / running / 1e6,
              planning, schedule.c_str());
}

void time_resize(const Workload& job) {
  const ResizeProblem problem = problem_of(job);
  const std::vector<std::uint8_t> source = random_array(problem.source);
  std::vector<std::uint8_t> target = random_array(problem.target);
  const double planning = milliseconds(0.002, [&] { ResizePlan{problem}; });
  const ResizePlan plan(problem);
  const double running = milliseconds(0.06, [&] { plan.run(source.data(), target.data()); });
  report(job.name, running, source.size() + target.size(), planning, plan.describe());
}

enum class PointKernel { sample, warp, splat, gradient };

struct PointWorkload {
  std::string name;
  PointKernel kernel;
  DType dtype;
  Shape shape;
  std::int64_t channels;
  bool channels_last = false;
  Filter filter = Filter::linear;
};

std::vector<PointWorkload> point_workloads() {
  using enum PointKernel;
  constexpr DType f32 = DType::float32;
  const Shape image{720, 720}, volume{128, 128, 128};
  return {
      {"sample-image", sample, f32, image, 3},
      {"sample-features", sample, f32, {96, 96}, 128},
      {"sample-features-nhwc", sample, f32, {136, 136}, 64, true},
      {"sample-nearest", sample, f32, image, 3, false, Filter::nearest},
      {"sample-cubic", sample, f32, {720, 1280}, 3, false, Filter::cubic},
      {"sample-lanczos", sample, f32, image, 1, false, Filter::lanczos3},
      {"sample-halves", sample, DType::float16, image, 3},
      {"sample-volume", sample, f32, volume, 1},
      {"splat-image", splat, f32, image, 3},
      {"splat-volume", splat, f32, volume, 1},
      {"gradient-image", gradient, f32, image, 3},
      {"gradient-volume", gradient, f32, volume, 1},
      {"warp-image", warp, DType::uint8, {1080, 1920}, 3, true},
      {"warp-volume", warp, f32, volume, 1},
  };
}

// The positions are those of a slight shear, as a matrix or as coords.
void time_points(const PointWorkload& job) {
  const int rank = job.shape.size();
  std::vector<double> matrix(rank * (rank + 1), 0.05);
  for (int d = 0; d < rank; ++d) matrix[d * (rank + 2)] = 0.95;
  const ArrayLayout indices = ArrayLayout::packed(DType::uint8, job.shape);
  const std::int64_t points = indices.shape[0] * indices.strides[0];
  const bool by_matrix = job.kernel == PointKernel::warp;
  std::vector<float> coords(by_matrix ? 0 : points * rank), slopes(coords.size());
  for (std::size_t i = 0; i < coords.size(); ++i) {
    for (int d = 0; d < rank; ++d) {
      coords[i] +=
          matrix[i % rank * (rank + 1) + d] * (i / rank / indices.strides[d] % job.shape[d]);
    }
  }
  const ArrayLayout layout = ArrayLayout::packed(job.dtype, {points * job.channels});
  std::vector<std::uint8_t> data = random_array(layout), values = random_array(layout);
  PointProblem problem =
      image_problem(job.dtype, job.shape, job.shape, job.channels, job.channels_last, job.filter,
                    Boundary::constant, by_matrix);
  problem.transposed = job.kernel >= PointKernel::splat;
  const PointPlan plan(problem);
  const PointSource source{coords.data(), matrix.data()};
  const double running = milliseconds(0.06, [&] {
    if (!problem.transposed) return plan.sample(data.data(), source, values.data());
    if (job.kernel == PointKernel::splat) return plan.splat(values.data(), source, data.data());
    plan.position_gradient(data.data(), source, values.data(), slopes.data(), nullptr);
  });
  report(job.name, running, data.size() + values.size() + coords.size() * sizeof(float),
         milliseconds(0.002, [&] { PointPlan{problem}; }));
}

}  // namespace

int main(int argc, char** argv) {
  std::printf("%s, %d threads\n%-24s %8s %7s %8s  %s\n", current_isa().c_str(), num_threads(),
              "workload", "ms", "GB/s", "plan ms", "schedule");
  const auto is_chosen = [&](const std::string& name) {
    return argc < 2 || name.find(argv[1]) != name.npos;
  };
  for (const Workload& job : workloads()) {
    if (is_chosen(job.name)) time_resize(job);
  }
  for (const PointWorkload& job : point_workloads()) {
    if (is_chosen(job.name)) time_points(job);
  }
}
