// From a footprint problem to its schedule and the tables of its filters.
#pragma once

#include <cmath>
#include <vector>

#include "plan/footprint/problem.hpp"

namespace pyinterp::plan {

// For the templates that every backend shares.
struct HostMath {
  PYINTERP_INLINE static double sqrt(double x) { return __builtin_sqrt(x); }
  PYINTERP_INLINE static double floor(double x) { return __builtin_floor(x); }
  PYINTERP_INLINE static double fmod(double a, double b) { return __builtin_fmod(a, b); }
  PYINTERP_INLINE static double abs(double x) { return __builtin_fabs(x); }
};

// Throws std::invalid_argument.
FootprintSchedule make_footprint_schedule(const FootprintProblem& problem);

// Where a filter ends. An interpolating spline never does, so it is cut off where its lobes have
// fallen below 2**-12.
double footprint_radius(FilterKind filter, bool holds_samples);

// For each piece, its kPieceTerms<Real> coefficients, the constant first.
template <class Real>
std::vector<Real> filter_pieces(const FootprintSchedule& schedule);

}  // namespace pyinterp::plan
