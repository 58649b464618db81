#include "cpu/point/double_double.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "cpu/conversions.hpp"
#include "plan/interrupt_point.hpp"

namespace pyinterp::cpu {
namespace {

struct Tap {
  std::ptrdiff_t offset;
  DoubleDouble weight;
};

double position_of(const TileJob& job, const TileRow& row, int point, const SampledAxis& axis) {
  const plan::PointSchedule& s = *job.schedule;
  const auto product = [&](int k) {
    return std::fma(static_cast<double>(job.first + point), job.slopes[k], row.origin[k]);
  };
  double position = s.matrix_rows ? product(axis.component) : 0;
  if (s.matrix_rows > s.axis_count) position /= product(s.axis_count);
  if (!s.has_coords) return position;
  const std::byte* const item = job.coords + row.coords +
                                point * s.points[s.point_dim_count - 1].coords_stride +
                                axis.component * s.coords_component_stride;
  double coord;
  current_kernels().conversions[static_cast<int>(s.coords_dtype)].to_double(
      item, reinterpret_cast<std::byte*>(&coord), 1);
  return position + std::fma(coord, axis.scale, axis.offset);
}

// The taps that lie on the data. The rest of the weight is the fill value's.
std::vector<Tap> taps_at(const plan::PointSchedule& s, const SampledAxis& axis, double position) {
  const auto size = static_cast<double>(axis.size);
  const auto period = static_cast<double>(boundary_period(axis.boundary, axis.size));
  if (s.positions == PositionRule::cut) {
    const double inside = std::clamp(position, 0.0, size - 1);
    if (std::abs(position - inside) > (s.has_coords ? 0 : rounding_slack(axis.size))) return {};
    position = inside;
  }
  if (s.positions == PositionRule::cycled && size > 1) {
    const double rest = std::fmod(position, size - 1);
    position = cycle_position(position, rest < 0 ? rest + (size - 1) : rest, size - 1);
  }
  position = period ? std::fmod(position, 2 * period) : std::clamp(position, -16.0, size + 16);
  const bool renormalizes = axis.boundary == Boundary::renormalize;
  if (std::isnan(position) || (renormalizes && (position <= -1 || position >= size))) return {};
  const auto whole = static_cast<std::int64_t>(std::floor(position));
  const DoubleDouble fraction = DoubleDouble::sum(position, -std::floor(position));

  std::vector<Tap> taps;
  DoubleDouble total = 0;
  const auto add = [&](Boundary boundary, std::int64_t index, DoubleDouble weight) {
    const std::int64_t sample = fold_index(boundary, index, axis.size);
    if (sample != kOutside) taps.push_back({sample * axis.stride, weight});
    if (sample != kOutside || !renormalizes) total = total + weight;
  };
  const bool stays =
      fraction < 0.5 || (fraction == 0.5 && s.positions == PositionRule::mirrored &&
                         !tie_step<std::int64_t>(axis.boundary, whole, axis.size, floor_modulo));
  if (s.taps == 1) add(renormalizes ? Boundary::edge : axis.boundary, whole + !stays, 1);
  for (int k = 0; k < s.taps / 2; ++k) {
    add(axis.boundary, whole - k, filter_weight(s.filter, k, fraction, DoubleDouble(s.cubic_a)));
    add(axis.boundary, whole + 1 + k,
        filter_weight(s.filter, k, 1 - fraction, DoubleDouble(s.cubic_a)));
  }
  for (Tap& tap : taps) tap.weight = tap.weight / total;
  return taps;
}

std::vector<Tap> taps_of_point(const TileJob& job, const TileRow& row, int point) {
  std::vector<Tap> taps{{0, 1}};
  for (int index = 0; index < job.schedule->axis_count; ++index) {
    const SampledAxis& axis = job.schedule->axes[index];
    std::vector<Tap> longer;
    for (const Tap& next : taps_at(*job.schedule, axis, position_of(job, row, point, axis))) {
      for (const Tap& tap : taps)
        longer.push_back({tap.offset + next.offset, tap.weight * next.weight});
    }
    taps = std::move(longer);
  }
  return taps;
}

}  // namespace

void sample_in_double_double(const TileJob& job) {
  const plan::PointSchedule& s = *job.schedule;
  const Convert read = find_conversion(current_kernels(), s.data_dtype, DType::double_double);
  const Convert write = find_conversion(current_kernels(), DType::double_double, s.values_dtype);
  const int data_item = item_size(s.data_dtype), values_item = item_size(s.values_dtype);
  const auto sample = [&](const std::vector<Tap>& taps, const std::byte* data, std::byte* value) {
    DoubleDouble sum = 0, outside = 1;
    for (const Tap& tap : taps) {
      std::byte item[8];
      std::memcpy(item, data + tap.offset, data_item);
      if (s.data_swapped) std::reverse(item, item + data_item);
      DoubleDouble wide;
      read(item, reinterpret_cast<std::byte*>(&wide), 1);
      sum = sum + tap.weight * wide;
      outside = outside - tap.weight;
    }
    if (std::abs(outside.high) > 0x1p-90) sum = sum + outside * s.fill[0];
    write(reinterpret_cast<const std::byte*>(&sum), value, 1);
    if (s.values_swapped) std::reverse(value, value + values_item);
  };

  const CarriedDim& channels = s.carried[s.carried_count - 1];
  for (const TileRow* row = job.rows; row < job.rows + job.row_count; ++row) {
    for (int point = 0; point < job.width; ++point) {
      const std::vector<Tap> taps = taps_of_point(job, *row, point);
      std::byte* const values =
          job.values + row->values + point * s.points[s.point_dim_count - 1].values_stride;
      for (std::int64_t index = job.planes.begin; index < job.planes.end; ++index) {
        const plan::PlaneOffsets plane = plan::plane_offsets(s, index);
        for (std::int64_t c = job.channels.begin; c < job.channels.end; ++c) {
          if (job.is_long) stop_if_interrupted();
          sample(taps, job.data + plane.data + c * channels.data_stride,
                 values + plane.values + c * channels.values_stride);
        }
      }
    }
  }
}

}  // namespace pyinterp::cpu
