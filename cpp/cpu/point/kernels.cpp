// Compiled once per instruction set, with PYINTERP_ISA naming it.
#include "cpu/point/kernels.hpp"

#include "cpu/point/tile_kernels.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <auto OnFloats, auto OnDoubles>
auto by_compute_type(const TileJob& job) {
  return job.schedule->compute == DType::float32 ? OnFloats(job) : OnDoubles(job);
}

inline std::size_t scratch_bytes(const plan::PointSchedule& schedule) {
  return schedule.compute == DType::float32 ? Tile<float>::scratch_bytes(schedule)
                                            : Tile<double>::scratch_bytes(schedule);
}

extern const PointKernels point_kernels;
constinit const PointKernels point_kernels{
    .scratch_bytes = scratch_bytes,
    .sample = by_compute_type<sample_tile<float>, sample_tile<double>>,
    .vote = by_compute_type<vote_tile<float>, vote_tile<double>>,
    .splat = by_compute_type<splat_tile<float>, splat_tile<double>>,
    .reach = by_compute_type<tile_reach<float>, tile_reach<double>>,
    .position_gradient = by_compute_type<differentiate_tile<float>, differentiate_tile<double>>,
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
