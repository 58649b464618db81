// A point problem as a job that lacks only its pointers.
#pragma once

#include "device/point/jobs.hpp"
#include "pyinterp/device.hpp"

namespace pyinterp::device {

// Throws std::invalid_argument.
PointJob make_point_job(const Device& device, const PointProblem& problem);

}  // namespace pyinterp::device
