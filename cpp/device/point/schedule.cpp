#include "device/point/schedule.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "device/host/layouts.hpp"
#include "plan/point/schedule.hpp"

namespace pyinterp::device {
namespace {

// Two periods of a mirrored axis, and their sum, then fit in an int32.
constexpr std::int64_t kMaxNarrowAxis = 1 << 27;

void set_carried(PointJob& job, const plan::PointSchedule& problem) {
  if (problem.carried_count > kMaxDeviceCarriedDims) {
    throw std::invalid_argument(
        "on a device, at most 8 axes may be carried along, once neighbours in memory are counted "
        "as one");
  }
  job.channels = 1;
  for (const CarriedDim& dim : std::span(problem.carried, problem.carried_count)) {
    job.carried[job.carried_count++] = {Divider::by(dim.size),
                                        stride_in_items(dim.source_stride, problem.source_dtype),
                                        stride_in_items(dim.target_stride, problem.target_dtype)};
    job.channels *= dim.size;
  }
}

// Each dim costs every point a division, so neighbours are merged unless a matrix tells them apart.
// The rows of an image stay, since its points are near their neighbours in the next row.
std::vector<PointDim> merged_point_dims(const PointProblem& problem) {
  std::vector<PointDim> dims;
  constexpr std::int64_t kShortestRow = 8;
  for (int d = 0; d < problem.point_dim_count; ++d) {
    PointDim dim = problem.points[d];
    if (dim.size == 1) continue;
    const bool is_row = d + 1 == problem.point_dim_count && dim.size >= kShortestRow;
    const auto continues = [&](std::int64_t PointDim::* stride) {
      return dims.back().*stride == dim.size * dim.*stride;
    };
    if (!dims.empty() && !is_row && problem.matrix_rows == 0 &&
        continues(&PointDim::source_stride) && continues(&PointDim::target_stride) &&
        continues(&PointDim::coords_stride) && continues(&PointDim::gradient_stride)) {
      dim.size *= dims.back().size;
      dims.pop_back();
    }
    dims.push_back(dim);
  }
  if (dims.size() > kMaxDevicePointDims) {
    throw std::invalid_argument(
        "on a device, the points may have at most 13 axes, once neighbours in memory are counted "
        "as one");
  }
  return dims;
}

void set_geometry(PointJob& job, const PointProblem& problem, const std::vector<PointDim>& dims) {
  PointGeometry& geometry = job.geometry;
  const auto in_coords = [&](std::int64_t stride) {
    return problem.has_coords ? stride_in_items(stride, problem.coords_dtype) : 0;
  };
  for (const SampledAxis& axis : std::span(problem.axes, problem.axis_count)) {
    const std::int64_t stride = stride_in_items(axis.stride, problem.source_dtype);
    geometry.axes[geometry.axis_count++] = {axis.size,
                                            stride,
                                            axis.boundary,
                                            axis.filter.kind,
                                            std::uint8_t(axis.component),
                                            std::uint8_t(axis.derivative),
                                            std::uint8_t(axis.number),
                                            axis.filter.parameter,
                                            axis.scale,
                                            axis.offset};
    job.has_derivatives |= axis.derivative > 0;
  }
  geometry.dim_count = static_cast<int>(dims.size());
  geometry.point_count = 1;
  for (int d = geometry.dim_count - 1; d >= 0; --d) {
    geometry.dims[d] = {Divider::by(geometry.point_count),
                        stride_in_items(dims[d].source_stride, problem.source_dtype),
                        stride_in_items(dims[d].target_stride, problem.target_dtype),
                        in_coords(dims[d].coords_stride),
                        in_coords(dims[d].gradient_stride),
                        dims[d].column};
    geometry.point_count *= dims[d].size;
  }
  geometry.coords_dtype = problem.coords_dtype;
  geometry.coords_component_stride = in_coords(problem.coords_component_stride);
  job.gradient_component_stride = in_coords(problem.gradient_component_stride);
  geometry.has_matrix = problem.matrix_rows > 0;
  geometry.is_projective = problem.matrix_rows > problem.axis_count;
}

bool fits_int32(const PointJob& job, const std::vector<PointDim>& dims) {
  const PointGeometry& geometry = job.geometry;
  std::int64_t source = 0, target = 0;
  std::int64_t coords = (geometry.axis_count - 1) * std::abs(geometry.coords_component_stride);
  std::int64_t gradient = (geometry.axis_count - 1) * std::abs(job.gradient_component_stride);
  for (const PointAxis& axis : std::span(geometry.axes, geometry.axis_count)) {
    if (axis.size > kMaxNarrowAxis) return false;
    source += (axis.size - 1) * std::abs(axis.stride);
  }
  for (const PointJob::Carried& dim : std::span(job.carried, job.carried_count)) {
    source += (dim.size.divisor - 1) * std::abs(dim.source_stride);
    target += (dim.size.divisor - 1) * std::abs(dim.target_stride);
  }
  for (int d = 0; d < geometry.dim_count; ++d) {
    const std::int64_t last = dims[d].size - 1;
    source += last * std::abs(geometry.dims[d].source_stride);
    target += last * std::abs(geometry.dims[d].target_stride);
    coords += last * std::abs(geometry.dims[d].coords_stride);
    gradient += last * std::abs(geometry.dims[d].gradient_stride);
  }
  coords *= item_size(geometry.coords_dtype) / 4;  // Patches read them as 32-bit words.
  return std::max({source, target, coords, gradient, geometry.point_count, job.channels}) <=
         kMaxInt32Count;
}

void set_stand_ins(PointJob& job, const PointProblem& problem) {
  const auto nan_for = [&](int parity) {
    return is_integer(problem.target_dtype)
               ? problem.fill[parity]
               : DoubleDouble(std::numeric_limits<double>::quiet_NaN());
  };
  job.nan_result = job.has_derivatives ? 0 : nan_for(0).high;
  for (int parity = 0; parity < 2; ++parity) {
    job.fill[parity] = problem.fill[parity].high;
    job.has_fill |= job.fill[parity] != 0;
    job.fill_bits[parity] = item_bits(problem.fill[parity], problem.target_dtype);
    job.nan_bits[parity] = item_bits(nan_for(parity), problem.target_dtype);
  }
}

// With channels innermost, a point's lanes read them side by side. Otherwise neighbouring threads
// take neighbouring points, and lanes only serve to fill the device when points are few.
void choose_tile(PointJob& job, std::int64_t fewest_lanes) {
  // Half a warp reads two whole sectors of floats, and leaves each thread more channels over which
  // to spread the fetching of its taps.
  constexpr std::int64_t kAdjacentLanes = 16, kWarp = 32;
  const PointGeometry& geometry = job.geometry;
  const PointJob::Carried& inner = job.carried[job.carried_count - 1];
  const bool are_adjacent =
      inner.size.divisor >= 4 &&
      std::abs(inner.source_stride) < std::abs(geometry.axes[geometry.axis_count - 1].stride);
  const auto power_of_two = [](std::int64_t most) {
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(most)));
  };

  const std::int64_t fitting =
      tap_capacity(job.is_narrow) / (geometry.axis_count * job.taps.divisor);
  std::int64_t points = power_of_two(std::min<std::int64_t>(kPointThreads, fitting));
  std::int64_t lanes =
      are_adjacent ? power_of_two(std::min(inner.size.divisor, kAdjacentLanes)) : 1;
  while (points > 1 && geometry.point_count < kGroupsToFillDevice * points) {
    const bool keeps_coalescing =
        are_adjacent || points > kWarp || geometry.point_count <= points / 2;
    if (!keeps_coalescing || points / 2 * job.channels < kPointThreads) break;
    points /= 2;
  }
  lanes = std::max({lanes, std::min(kPointThreads / points, job.channels), fewest_lanes});
  job.tile_points = static_cast<int>(points);
  job.lanes = LaneLayout::at_most(lanes, are_adjacent);
}

}  // namespace

PointJob make_point_job(const Device& device, const PointProblem& problem) {
  // The CPU's schedule checks the limits, merges the carried dims and counts the taps.
  const plan::PointSchedule checked = plan::make_point_schedule(problem, 16);
  refuse_byte_swapped(problem.source_swapped || problem.target_swapped);
  refuse_omitting_nan(problem.omits_nan && !checked.votes);
  refuse_cpu_options(problem.marks.any() || problem.fills || problem.has_alpha);
  device.require_float64("working out the positions of points");

  PointJob job{};
  job.filter = widest_filter(problem).kind;
  job.mixes_filters = checked.mixes_filters;
  job.taps = Divider::by(checked.taps);
  job.tap_rows = checked.tap_rows;
  job.slack = std::ranges::max(checked.rounding_slacks);
  job.sample_slack = checked.sample_slack;
  job.lowest_tie = 0.5 - job.slack;
  job.rounds_away = checked.rounds_away;
  job.tail = problem.tail;
  const std::vector<PointDim> dims = merged_point_dims(problem);
  set_geometry(job, problem, dims);
  set_carried(job, checked);
  set_stand_ins(job, problem);

  job.operation = checked.copies ? PointJob::Operation::copy : PointJob::Operation::sample;
  job.source_dtype =
      checked.copies ? unsigned_of_same_size(problem.source_dtype) : problem.source_dtype;
  job.target_dtype = checked.copies ? job.source_dtype : problem.target_dtype;
  const bool sums_floats =
      checked.copies || checked.votes ||
      (compute_type_for(device, {job.source_dtype, job.target_dtype}) == DType::float32 &&
       !problem.is_precise);
  // For the positions' gradient a lane sums its channels in turn, so many need more lanes, or else
  // float64. Only the inner dim is sure to be shared out.
  const std::uint64_t chains = problem.transposed ? divide_up(job.channels, kMaxFloat32Terms) : 1;
  const auto lanes = static_cast<std::int64_t>(std::bit_ceil(chains));
  const bool has_lanes =
      lanes <=
      std::min<std::int64_t>(kPointThreads, job.carried[job.carried_count - 1].size.divisor);
  job.is_narrow = sums_floats && has_lanes && fits_int32(job, dims);
  choose_tile(job, has_lanes ? lanes : 1);
  return job;
}

}  // namespace pyinterp::device
