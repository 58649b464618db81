// Picks a point kernel. Common stencils on common dtypes have their own, and the rest share two.
#include "device/point/gradient.hpp"
#include "device/point/matrix_gradient.hpp"
#include "device/point/sample.hpp"

namespace pyinterp::device {
namespace {

template <class Item, int Axes, int Taps>
using Narrow = PointKind<float, std::int32_t, Item, Axes, Taps>;
template <class Item, int Taps>
using Broad = PointKind<double, std::int64_t, Item, 0, Taps>;

template <class Kernel>
void launch_points(Stream& stream, const PointJob& job) {
  launch(stream, divide_up(job.geometry.point_count, job.tile_points), Kernel{job});
}

bool has_filter(const PointJob& job, Filter filter) {
  return job.filter == filter && !job.has_derivatives;
}

// Returns whether there is a kernel for the job's stencil.
template <template <class> class Kernel, class Item>
bool launch_fixed_stencil(Stream& stream, const PointJob& job) {
  const int axes = job.geometry.axis_count;
  if (has_filter(job, Filter::linear) && axes == 2) {
    launch_points<Kernel<Narrow<Item, 2, 2>>>(stream, job);
  } else if (has_filter(job, Filter::linear) && axes == 3) {
    launch_points<Kernel<Narrow<Item, 3, 2>>>(stream, job);
  } else if (has_filter(job, Filter::cubic) && axes == 2) {
    launch_points<Kernel<Narrow<Item, 2, 4>>>(stream, job);
  } else {
    return false;
  }
  return true;
}

template <template <class> class Kernel>
void launch_any_stencil(Stream& stream, const PointJob& job) {
  if (job.is_narrow && job.data_dtype == DType::float32) {
    if (launch_fixed_stencil<Kernel, float>(stream, job)) return;
    if (has_filter(job, Filter::cubic))
      return launch_points<Kernel<Narrow<float, 0, 4>>>(stream, job);
  }
  if (job.is_narrow) return launch_points<Kernel<Narrow<AnyItem, 0, 0>>>(stream, job);
  if (job.data_dtype == DType::float64 && has_filter(job, Filter::linear)) {
    return launch_points<Kernel<Broad<double, 2>>>(stream, job);
  }
  launch_points<Kernel<Broad<AnyItem, 0>>>(stream, job);
}

void run_points(Stream& stream, const PointJob& job) {
  const auto reads = [&](DType dtype) { return job.is_narrow && job.data_dtype == dtype; };
  switch (job.operation) {
    case PointJob::Operation::sample:
      if (reads(DType::float16) && launch_fixed_stencil<SamplePoints, Half>(stream, job)) return;
      if (reads(DType::uint8) && launch_fixed_stencil<SamplePoints, std::uint8_t>(stream, job))
        return;
      return launch_any_stencil<SamplePoints>(stream, job);
    case PointJob::Operation::copy:
      if (job.is_narrow) return launch_points<CopyPoints<Narrow<AnyItem, 0, 1>>>(stream, job);
      return launch_points<CopyPoints<Broad<AnyItem, 1>>>(stream, job);
    case PointJob::Operation::splat:
      return launch_any_stencil<SplatPoints>(stream, job);
    case PointJob::Operation::differentiate:
      if (reads(DType::float16) && launch_fixed_stencil<DifferentiatePoints, Half>(stream, job))
        return;
      return launch_any_stencil<DifferentiatePoints>(stream, job);
  }
}

void run_matrix_gradient(Stream& stream, const MatrixGradientJob& job) {
  const MatrixGradient kernel{job};
  launch(stream, job.slices * kernel.rows() * kernel.blocks(), kernel);
}

[[maybe_unused]] const Export<PointJob, run_points> points;
[[maybe_unused]] const Export<MatrixGradientJob, run_matrix_gradient> matrix_gradient;

}  // namespace
}  // namespace pyinterp::device
