// From samples to the B-spline coefficients that interpolate them, and the transpose of that.
#pragma once

#include <vector>

#include "pyinterp/array.hpp"
#include "pyinterp/boundary.hpp"
#include "pyinterp/filter.hpp"

namespace pyinterp {

inline constexpr int kMaxTail = 1024;

struct PrefilterAxis {
  int axis;
  FilterKind filter;
  TapRule boundary;
  // Beyond a constant or edge boundary the samples are level at once, but the coefficients only
  // settle down. This many of them do so, and follow from the first few inside, so none is stored.
  // Whatever evaluates the spline must be given the same number.
  int tail;
};

// After this many samples, one sample's effect on the coefficients is lost in rounding. A tail that
// long is as good as an endless one, and so is a halo where a line is cut.
int spline_horizon(FilterKind filter, DType compute);

// A longer axis is cut into segments. The narrowest tile of it would not stay in a core's L2.
inline constexpr std::int64_t kLongestWholeLine = 4096;

struct PrefilterProblem {
  // They have one shape, and the target is float32 or float64 in native byte order. They do not
  // overlap, unless they are one array with no axis to filter that is over kLongestWholeLine.
  ArrayLayout source;
  ArrayLayout target;
  std::vector<PrefilterAxis> axes;  // at least one
  bool transposed = false;
  double fill = 0;
};

}  // namespace pyinterp
