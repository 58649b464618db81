// How much of its input a part of a resize reads.
#pragma once

#include <cstdint>

#include "plan/resize_problem.hpp"

namespace pyinterp {

// In samples. Taps lie nearer than this to an output's position, except that nearest's may lie just
// this far after it. Throws std::invalid_argument.
double resize_reach(const ResizeAxis& axis, std::int64_t inputs, std::int64_t outputs);

}  // namespace pyinterp
