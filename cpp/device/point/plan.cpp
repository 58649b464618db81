// Submits the point engine's jobs.
#include <algorithm>
#include <span>

#include "device/host/layouts.hpp"
#include "device/label/plan.hpp"
#include "device/point/patches.hpp"
#include "device/point/schedule.hpp"
#include "device/sums/job.hpp"
#include "plan/label/votes.hpp"
#include "plan/spline/tables.hpp"
#include "pyinterp/device_plans.hpp"

namespace pyinterp::device {
namespace {

// A matrix's gradient takes this many points at a time, whose gradients then stay in L2.
constexpr std::int64_t kPointsAtOnce = 1 << 21;
// Enough to pay for summing a group's threads.
constexpr std::int64_t kPointsInSlice = 16 * MatrixGradientJob::kThreads;

// As PointWork::tails, or empty.
template <class Real>
std::vector<plan::TailRow<Real>> tail_rows(const PointProblem& problem) {
  std::vector<plan::TailRow<Real>> all;
  for (const SampledAxis& axis : std::span(problem.axes, problem.axis_count)) {
    const auto rows =
        plan::spline_tail({0, problem.filter, axis.boundary, problem.tail}, axis.size);
    if (rows.empty()) continue;
    all.resize(problem.axis_count * rows.size());
    std::ranges::transform(rows, all.begin() + axis.component * rows.size(), [](const auto& row) {
      const auto [first, second, third] = row.weights;
      return plan::TailRow<Real>{{Real(first), Real(second), Real(third)}, Real(row.fill)};
    });
  }
  return all;
}

}  // namespace

class PointPlan::Engine {
 public:
  Engine(const Device& device, const PointProblem& problem)
      : device_(device),
        problem_(problem),
        blank_job_(make_point_job(device, problem)),
        patches_(lay_out_patches(blank_job_)) {
    const auto keep = [&](const auto& rows) {
      if (!rows.empty()) tails_ = device.copy_of(rows);
    };
    blank_job_.is_narrow ? keep(tail_rows<float>(problem)) : keep(tail_rows<double>(problem));
    blank_job_.tails = tails_.data();
    if (!plan::is_vote(problem)) return;
    labels_ = device.copy_of(std::vector{describe_labels(problem.data_dtype, problem.values_dtype,
                                                         problem.fill[0], problem.omits_nan)});
  }

  void sample(const void* data, PointSource points, void* values) const {
    Buffer matrix;
    submit(job_for(data, points, values, matrix));
  }

  void splat(const void* values, PointSource points, void* data) const {
    if (problem_.data_dtype != DType::float32 && problem_.data_dtype != DType::float64) {
      throw std::invalid_argument("splat writes float32 or float64");
    }
    Buffer matrix;
    PointJob job = job_for(data, points, values, matrix);
    job.operation = PointJob::Operation::splat;
    device_.clear(data, data_bytes());
    submit(job);
  }

  void position_gradient(const void* data, PointSource points, const void* values,
                         void* coords_gradient, double* matrix_gradient) const {
    if (problem_.filter == Filter::nearest) throw std::invalid_argument("nearest has no slope");
    Buffer matrix;
    PointJob job = job_for(data, points, values, matrix);
    job.operation = PointJob::Operation::differentiate;
    job.coords_gradient = coords_gradient;
    if (matrix_gradient && matrix_entries() > 0) {
      differentiate_with_matrix(job, matrix_gradient);
    } else {
      submit(job);
    }
  }

 private:
  void submit(const PointJob& job) const {
    if (labels_.data())
      return device_.submit(VotePointsJob{job, static_cast<LabelItems*>(labels_.data())});
    if (patches_ && has_patch_kernel(job)) return device_.submit(make_patch_job(job, *patches_));
    device_.submit(job);
  }

  int matrix_entries() const { return problem_.matrix_rows * (problem_.axis_count + 1); }

  std::size_t data_bytes() const {
    std::int64_t bytes = item_size(problem_.data_dtype) * blank_job_.channels;
    for (const SampledAxis& axis : std::span(problem_.axes, problem_.axis_count))
      bytes *= axis.size;
    for (const PointDim& dim : std::span(problem_.points, problem_.point_dim_count)) {
      if (dim.is_batch) bytes *= dim.size;
    }
    return bytes;
  }

  // `matrix` gets the device's copy of a large one, which must outlast the submitting.
  PointJob job_for(const void* data, PointSource points, const void* values, Buffer& matrix) const {
    PointJob job = blank_job_;
    job.data = const_cast<void*>(data);
    job.values = const_cast<void*>(values);
    job.geometry.coords = problem_.has_coords ? points.coords : nullptr;
    if (matrix_entries() <= PointGeometry::kSmallMatrix) {
      std::copy_n(points.matrix, matrix_entries(), job.geometry.small_matrix);
    } else {
      matrix = device_.copy_of(std::vector(points.matrix, points.matrix + matrix_entries()));
      job.geometry.large_matrix = static_cast<const double*>(matrix.data());
    }
    return job;
  }

  void differentiate_with_matrix(PointJob job, double* matrix_gradient) const {
    const std::int64_t total = job.geometry.point_count, at_once = std::min(total, kPointsAtOnce);
    const DType dtype = job.is_narrow ? DType::float32 : DType::float64;
    const int slices = static_cast<int>(divide_up(at_once, kPointsInSlice));
    const std::size_t sums_bytes = sizeof(double) * slices * matrix_entries();
    const Buffer positions = device_.allocate(at_once * problem_.axis_count * item_size(dtype));
    const Buffer sums = device_.allocate(sums_bytes);
    device_.clear(sums.data(), sums_bytes);

    job.position_gradient = positions.data();
    for (std::int64_t first = 0; first < total; first += at_once) {
      job.geometry.first_point = first;
      job.geometry.point_count = std::min(at_once, total - first);
      submit(job);
      device_.submit(MatrixGradientJob{job.geometry, positions.data(), dtype, slices,
                                       static_cast<double*>(sums.data())});
    }
    device_.submit(SumSlicesJob{.partial_sums = sums.data(),
                                .compute = DType::float64,
                                .slices = slices,
                                .result = matrix_gradient,
                                .result_dtype = DType::float64,
                                .dim_count = 1,
                                .dims = {{Divider::by(matrix_entries()), 1}},
                                .items = matrix_entries()});
  }

  const Device& device_;
  PointProblem problem_;
  PointJob blank_job_;
  std::optional<PatchGeometry> patches_;
  Buffer tails_;
  Buffer labels_;  // the LabelItems of a vote
};

PointPlan::PointPlan(const Device& device, const PointProblem& problem)
    : engine_(std::make_unique<const Engine>(device, problem)) {}

PointPlan::~PointPlan() = default;

void PointPlan::sample(const void* data, PointSource points, void* values) const {
  engine_->sample(data, points, values);
}

void PointPlan::splat(const void* values, PointSource points, void* data) const {
  engine_->splat(values, points, data);
}

void PointPlan::position_gradient(const void* data, PointSource points, const void* values,
                                  void* coords_gradient, double* matrix_gradient) const {
  engine_->position_gradient(data, points, values, coords_gradient, matrix_gradient);
}

}  // namespace pyinterp::device
