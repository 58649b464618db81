// Turns the prefilter's passes into jobs, with their tables on the device.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "device/host/layouts.hpp"
#include "device/plans.hpp"
#include "device/spline/jobs.hpp"
#include "plan/spline/schedule.hpp"

namespace pyinterp::device {
namespace {

using Job = SweepLinesJob;

// With the widest halo at both ends, it fills 32 parts.
constexpr std::int64_t kSegment = 29 * Job::kPart;
constexpr int kSectorBytes = 32, kCacheLineBytes = 128;

// Whether the innermost loop lies inside the axis, and has at least `count` lines.
bool has_inner_lines(const Job& job, std::int64_t Job::Loop::* stride, const Job::Side& side,
                     std::int64_t count) {
  if (job.loop_count == 0) return false;
  const Job::Loop& inner = job.loops[job.loop_count - 1];
  return inner.size.divisor >= count && std::abs(inner.*stride) < std::abs(side.stride);
}

// A tile is as long as its lines, unless they lie side by side. Then it spans a cache line of them,
// or as little as a sector if they are few. That leaves it 256 samples, which is over two halos.
void choose_tile(Job& job) {
  const int item = item_size(job.target_dtype), threads = Job::threads_for(item);
  const auto choose_side = [&](std::int64_t Job::Loop::* stride, Job::Side& side) {
    side.has_adjacent_lines = has_inner_lines(job, stride, side, kSectorBytes / item);
    return has_inner_lines(job, stride, side, 2);
  };
  const bool source_mixes = choose_side(&Job::Loop::source_stride, job.source_side);
  const bool target_mixes = choose_side(&Job::Loop::target_stride, job.target_side);
  std::int64_t lines = 1;
  if (source_mixes || target_mixes) {
    lines = std::clamp<std::int64_t>(job.lines / kGroupsToFillDevice, kSectorBytes / item,
                                     kCacheLineBytes / item);
  }
  lines = std::max(lines, threads / divide_up(job.swept, Job::kPart));
  job.log2_tile_lines = std::bit_width(static_cast<std::uint64_t>(lines)) - 1;
}

Job make_job(const plan::PrefilterPass& pass, const plan::LineSet& set, DType source,
             DType target) {
  if (set.loops.size() > Job::kMaxLoops) {
    throw std::invalid_argument("at most 32 axes may be longer than 1");
  }
  Job job{};
  job.source_dtype = source;
  job.target_dtype = target;
  job.source_side.stride = stride_in_items(pass.axis.source_stride, source);
  job.target_side.stride = stride_in_items(pass.axis.target_stride, target);
  job.axis_size = pass.axis.size;
  job.first_sample = set.swept.begin;
  // Only the longest axis could be too long for an int, and it is in segments.
  job.swept = static_cast<int>(set.swept.size());
  job.kept_begin = static_cast<int>(set.kept.begin - set.swept.begin);
  job.kept_end = static_cast<int>(set.kept.end - set.swept.begin);
  job.halo = pass.halo;
  job.is_ring = set.kept.size() == pass.axis.size && set.swept.begin < 0;
  constexpr int kSettled = plan::SplineSolver::kSettled;
  job.settled_first = std::min(kSettled, job.swept - 1);
  job.settled_last = std::max(job.settled_first, job.swept - 1 - kSettled);
  job.lines = 1;
  for (const plan::StridedLoop& loop : set.loops) {
    job.loops[job.loop_count++] = {Divider::by(loop.size),
                                   stride_in_items(loop.source_stride, source),
                                   stride_in_items(loop.target_stride, target)};
    job.lines *= loop.size;
  }
  choose_tile(job);
  return job;
}

}  // namespace

class PrefilterPlan::Engine {
 public:
  Engine(const Device& device, const PrefilterProblem& problem) : device_(device) {
    refuse_byte_swapped(problem.source.byte_swapped);
    const DType target = problem.target.dtype;
    DType source = problem.source.dtype;
    if (target == DType::float64) {
      device.require_float64("the prefilter of this dtype");
    } else if (!fits_float32(source)) {
      throw std::invalid_argument("on a device, the prefilter of this dtype must be in float64");
    }
    for (const auto& pass : plan::make_prefilter_passes(problem, kSegment)) {
      std::vector<Job>& jobs = passes_.emplace_back();
      for (const plan::LineSet& set : pass.sets) {
        Job& job = jobs.emplace_back(make_job(pass, set, source, target));
        target == DType::float32 ? keep_steps<float>(pass.solver, job)
                                 : keep_steps<double>(pass.solver, job);
      }
      source = target;
    }
  }

  void run(const void* source, void* target) const {
    for (const std::vector<Job>& jobs : passes_) {
      for (Job job : jobs) {
        job.source = source;
        job.target = target;
        device_.submit(job);
      }
      source = target;
    }
  }

 private:
  template <class Real>
  void keep_steps(const plan::SplineSolver& solver, Job& job) {
    const int shared = job.settled_last - job.settled_first, count = job.swept - shared;
    std::vector<SweepStep<Real>> steps(2 * count);
    for (int n = 0; n < count; ++n) {
      const auto [scale, addend, before, after] =
          solver.row<Real>(job.first_sample + (n > job.settled_first ? n + shared : n));
      steps[n] = {scale, addend, before[0], before[1]};
      steps[count + n] = {1, 0, after[0], after[1]};
    }
    job.forward_steps = tables_.emplace_back(device_.copy_of(steps)).data();
    job.backward_steps = static_cast<const SweepStep<Real>*>(job.forward_steps) + count;
  }

  const Device& device_;
  std::vector<Buffer> tables_;
  std::vector<std::vector<Job>> passes_;
};

PrefilterPlan::PrefilterPlan(const Device& device, const PrefilterProblem& problem)
    : engine_(std::make_unique<const Engine>(device, problem)) {}

PrefilterPlan::~PrefilterPlan() = default;

void PrefilterPlan::run(const void* source, void* target) const { engine_->run(source, target); }

}  // namespace pyinterp::device
