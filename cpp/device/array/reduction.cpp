// One round of a reduction. It has no atomics, so the order of the sums is fixed.
#include "device/array/numbers.hpp"

namespace pyinterp::device {
namespace {

template <class Number>
struct ReductionKernel {
  static constexpr int kThreads = 256;
  static constexpr int kChain = 64;
  ReductionJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread) const {
    const auto number = item_number<std::int64_t>(thread, *this);
    if (number >= job.outputs.count * job.parts) return;
    const std::int64_t inner_count = job.parts_are_inner ? job.parts : job.outputs.count;
    const std::int64_t outer = number / inner_count, inner = number - outer * inner_count;
    const std::int64_t part = job.parts_are_inner ? inner : outer;
    const Offsets<3> output = advanced({}, job.outputs, job.parts_are_inner ? outer : inner);

    // Many outputs leave each thread many terms, which lose less if they are summed in chains.
    Number total = 0;
    for (std::int64_t first = part; first < job.terms.count; first += kChain * job.parts) {
      const std::int64_t end = lesser(first + kChain * job.parts, job.terms.count);
      Number chain = 0;
      for (std::int64_t k = first; k < end; k += job.parts) {
        const Offsets<3> at = advanced(output, job.terms, k);
        Number term = read<Number>(job.arrays[1], at.of[1]);
        if (job.arrays[2].first) term = times(term, read<Number>(job.arrays[2], at.of[2]));
        chain = k == first ? term : combined(chain, term);
      }
      total = first == part ? chain : combined(total, chain);
    }
    if constexpr (std::is_floating_point_v<Number>) total /= static_cast<Number>(job.divisor);
    write(job.arrays[0], job.parts > 1 ? number : output.of[0], total);
  }

  PYINTERP_DEVICE Number combined(Number total, Number term) const {
    if (job.reduction == Reduction::sum) return plus(total, term);
    return job.reduction == Reduction::maximum ? maximum(total, term) : minimum(total, term);
  }
};

void run(Stream& stream, const ReductionJob& job) {
  launch_in_compute_type<ReductionKernel>(stream, job.outputs.count * job.parts, job);
}

[[maybe_unused]] const Export<ReductionJob, run> exported;

}  // namespace
}  // namespace pyinterp::device
