// The rows of a spline's tables. Plain data only: each instruction set and backend includes this.
#pragma once

namespace pyinterp::plan {

// A row of a banded system after elimination, with y and c zero beyond the ends:
//   y[i] = scale * x[i] + addend + before[0] * y[i - 1] + before[1] * y[i - 2]
//   c[i] = y[i] + after[0] * c[i + 1] + after[1] * c[i + 2]
template <class Real>
struct SweepRow {
  Real scale, addend;
  Real before[2], after[2];
};

inline constexpr int kTailSources = 3;

// A coefficient outside an axis, as a weighted sum of the fill value and of the coefficients that
// are nearest to that end, the nearest first.
template <class Real>
struct TailRow {
  Real weights[kTailSources];
  Real fill;
};

}  // namespace pyinterp::plan
