#include "cpu/point/prefetch.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {
namespace {

// Roughly, and of the row's first point.
double position_of(const TileJob& job, const TileRow& row, const SampledAxis& axis) {
  const plan::PointSchedule& s = *job.schedule;
  const double product = s.matrix_rows ? row.origin[axis.component] : 0;
  if (!s.has_coords) return product;
  const std::byte* const item =
      job.coords + row.coords + axis.component * s.coords_component_stride;
  return product +
         axis.scale * (s.coords_dtype == DType::float32 ? load<float>(item) : load<double>(item));
}

}  // namespace

Index prefetch_distance(const TileJob& job) {
  const plan::PointSchedule& s = *job.schedule;
  if (s.is_turned || (s.matrix_rows == s.axis_count && job.row_count > 1)) {
    // Under a quarter turn, the next tile along the row is what reads new memory.
    Index ahead = s.is_turned ? 0 : s.axes[0].stride;
    for (int index = 0; index < s.axis_count; ++index) {
      const SampledAxis& axis = s.axes[index];
      const int k = axis.component;
      const double samples =
          s.is_turned ? job.slopes[k] * job.width
                      : (job.rows[1].origin[k] - job.rows[0].origin[k]) * 2 * job.row_count;
      if (max(samples, -samples) < double(axis.size)) ahead += Index(samples) * axis.stride;
    }
    return ahead;
  }
  constexpr Index kLead = 4096;
  const SampledAxis& axis = s.axes[max(s.axis_count - 2, 0)];
  const Index lead = job.row_count + 1 + kLead / max<Index>(max(axis.stride, -axis.stride), 1);
  const bool retreats =
      position_of(job, job.rows[job.row_count - 1], axis) < position_of(job, job.rows[0], axis);
  return axis.stride * (retreats ? -lead : lead + s.taps - 1);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
