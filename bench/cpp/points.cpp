// The point engine's workloads.
#include "image_problem.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

enum class PointKernel { sample, warp, splat, gradient };

struct Workload {
  std::string name;
  PointKernel kernel;
  DType dtype;
  Shape shape;
  std::int64_t channels;
  bool channels_last = false;
  FilterKind filter = FilterKind::linear;
};

std::vector<Workload> workloads() {
  using enum PointKernel;
  constexpr DType f32 = DType::float32;
  const Shape image{720, 720}, volume{128, 128, 128};
  return {
      {"sample-image", sample, f32, image, 3},
      {"sample-features", sample, f32, {96, 96}, 128},
      {"sample-features-nhwc", sample, f32, {136, 136}, 64, true},
      {"sample-nearest", sample, f32, image, 3, false, FilterKind::nearest},
      {"sample-cubic", sample, f32, {720, 1280}, 3, false, FilterKind::cubic},
      {"sample-lanczos", sample, f32, image, 1, false, FilterKind::lanczos3},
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
void time_workload(const Workload& job) {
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
  std::vector<std::uint8_t> source = random_array(layout), target = random_array(layout);
  PointProblem problem = image_problem(job.dtype, job.shape, job.shape, job.channels,
                                       job.channels_last, job.filter, TapRule::constant, by_matrix);
  problem.transposed = job.kernel >= PointKernel::splat;
  const PointPlan plan(problem);
  const Mapping mapping{matrix.data(), problem.matrix_rows, coords.data()};
  const double running = milliseconds(0.06, [&] {
    if (!problem.transposed) return plan.sample(source.data(), mapping, target.data());
    if (job.kernel == PointKernel::splat) return plan.splat(target.data(), mapping, source.data());
    plan.position_gradient(source.data(), mapping, target.data(), slopes.data(), nullptr);
  });
  report(job.name, running, source.size() + target.size() + coords.size() * sizeof(float),
         milliseconds(0.002, [&] { PointPlan{problem}; }));
}

}  // namespace

void time_points(const std::string& pattern) {
  for (const Workload& job : workloads()) {
    if (job.name.find(pattern) != std::string::npos) time_workload(job);
  }
}

}  // namespace bench
