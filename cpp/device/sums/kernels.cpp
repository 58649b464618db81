// Adds up the slices of a sum.
#include "device/indexing.hpp"
#include "device/items.hpp"
#include "device/lanes.hpp"
#include "device/sums/job.hpp"

namespace pyinterp::device {
namespace {

template <class Real>
struct SumSlices {
  static constexpr int kThreads = SumSlicesJob::kThreads;

  struct Shared {
    Real sums[1][kThreads];
  };

  SumSlicesJob job;
  LaneLayout lanes;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Lane lane(thread, lanes, kThreads);
    std::int64_t item = thread.group * (kThreads >> lanes.log2_lanes) + lane.item;
    Real sum = 0;
    for (int slice = lane.index; item < job.items && slice < job.slices; slice += lane.count) {
      sum += static_cast<const Real*>(job.partial_sums)[slice * job.items + item];
    }
    shared.sums[0][thread.index] = sum;
    sum_lanes(thread, lane, shared.sums);
    if (item >= job.items || lane.index > 0) return;

    std::int64_t offset = 0;
    for (int d = job.dim_count - 1; d >= 0; --d) {
      offset += take_digit(item, job.dims[d].size) * job.dims[d].stride;
    }
    store_item(job.result, job.result_dtype, offset, shared.sums[0][thread.index]);
  }
};

void sum_slices(Stream& stream, const SumSlicesJob& job) {
  // With 32 lanes at most, each still reads a whole sector of eight neighbouring items.
  const auto lanes = LaneLayout::at_most(std::clamp(job.slices / 8, 1, 32), false);
  const std::int64_t threads = job.items << lanes.log2_lanes;
  if (job.compute == DType::float32)
    return launch_items(stream, threads, SumSlices<float>{job, lanes});
  launch_items(stream, threads, SumSlices<double>{job, lanes});
}

[[maybe_unused]] const Export<SumSlicesJob, sum_slices> exported;

}  // namespace
}  // namespace pyinterp::device
