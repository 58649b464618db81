// Submits the footprint engine's jobs.
#include <algorithm>
#include <span>

#include "device/footprint/job.hpp"
#include "device/host/layouts.hpp"
#include "device/plans.hpp"
#include "plan/checks.hpp"
#include "plan/footprint/schedule.hpp"

namespace pyinterp::device {

using Operation = FootprintJob::Operation;

class FootprintPlan::Engine {
 public:
  Engine(const Device& device, const FootprintProblem& problem)
      : device_(device), s_(plan::make_footprint_schedule(problem)) {
    refuse_byte_swapped(s_.source_swapped || s_.target_swapped);
    refuse_omitting_nan(s_.omits_nan);
    refuse_cpu_options(s_.marks.any() || s_.fills || s_.has_alpha);
    device.require_float64("working out the positions of points");
    compute_type_for(device, {s_.source_dtype, s_.target_dtype});
    schedule_ = device.copy_of(std::vector{s_});
    if (s_.kind == FootprintKind::widened)
      pieces_ = device.copy_of(plan::filter_pieces<double>(s_));
  }

  void submit(Operation operation, const void* source, const Mapping& mapping, const void* target,
              MappingChange change = {}) const {
    plan::require(!mapping.first_index && !mapping.shift, "a device does not run parts of a job");
    FootprintJob job{operation,
                     static_cast<const plan::FootprintSchedule*>(schedule_.data()),
                     static_cast<const double*>(pieces_.data()),
                     s_.axis_count,
                     s_.point_count * (operation == Operation::position_gradient ? 1 : s_.channels),
                     const_cast<void*>(source),
                     const_cast<void*>(target),
                     mapping,
                     {},
                     change};
    const int entries = s_.matrix_rows * (s_.axis_count + 1);
    Buffer matrix;
    if (entries <= FootprintJob::kSmallMatrix) {
      std::copy_n(mapping.matrix, entries, job.small_matrix);
    } else {
      matrix = device_.copy_of(std::vector(mapping.matrix, mapping.matrix + entries));
    }
    job.mapping.matrix = static_cast<const double*>(matrix.data());
    device_.submit(job);
  }

 private:
  const Device& device_;
  plan::FootprintSchedule s_;
  Buffer schedule_, pieces_;
};

FootprintPlan::FootprintPlan(const Device& device, const FootprintProblem& problem)
    : engine_(std::make_unique<const Engine>(device, problem)) {}

FootprintPlan::~FootprintPlan() = default;

void FootprintPlan::sample(const void* source, const Mapping& mapping, void* target, Masks) const {
  engine_->submit(Operation::sample, source, mapping, target);
}

void FootprintPlan::splat(const void* target, const Mapping& mapping, void* source) const {
  engine_->submit(Operation::splat, source, mapping, target);
}

void FootprintPlan::position_gradient(const void* source, const Mapping& mapping,
                                      const void* target, MappingChange gradient) const {
  engine_->submit(Operation::position_gradient, source, mapping, target, gradient);
}

void FootprintPlan::position_tangent(const void* source, const Mapping& mapping,
                                     MappingChange change, void* target) const {
  engine_->submit(Operation::position_tangent, source, mapping, target, change);
}

void FootprintPlan::measure(const Mapping& mapping, void* target) const {
  engine_->submit(Operation::measure, nullptr, mapping, target);
}

}  // namespace pyinterp::device
