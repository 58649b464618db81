// A point problem as a job that lacks only its pointers.
#pragma once

#include "device/point/jobs.hpp"
#include "pyinterp/device.hpp"

namespace pyinterp::device {

// A running sum of this many equal terms errs by 5e-6 at most.
inline constexpr std::int64_t kMaxFloat32Terms = 256;

// Throws std::invalid_argument.
PointJob make_point_job(const Device& device, const PointProblem& problem);

}  // namespace pyinterp::device
