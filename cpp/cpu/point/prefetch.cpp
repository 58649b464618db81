#include "cpu/point/prefetch.hpp"

#include "cpu/point/positions.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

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
  const auto start_of = [&](int row) PYINTERP_LAMBDA {
    return position_of_point(job, job.rows[row], axis, 0, kMultiplyAdd);
  };
  const bool retreats = start_of(job.row_count - 1) < start_of(0);
  return axis.stride * (retreats ? -lead : lead + s.taps - 1);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
