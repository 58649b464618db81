// Picks the prefilter's kernel.
#include "device/spline/sweep_lines.hpp"

namespace pyinterp::device {
namespace {

void sweep_lines(Stream& stream, const SweepLinesJob& job) {
  const std::int64_t groups = divide_up(job.lines, 1 << job.log2_tile_lines);
  if (job.target_dtype == DType::float64) return launch(stream, groups, SweepLines<double>{job});
  launch(stream, groups, SweepLines<float>{job});
}

[[maybe_unused]] const Export<SweepLinesJob, sweep_lines> lines;

}  // namespace
}  // namespace pyinterp::device
