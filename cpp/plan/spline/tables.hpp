// The tables that make B-splines interpolate.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/spline/problem.hpp"
#include "plan/spline/rows.hpp"

namespace pyinterp::plan {

// The prefilter of one axis. It inverts the very matrix that evaluates the spline at the samples,
// which is why it is exact for every boundary.
class SplineSolver {
 public:
  // Rows that are this far from both ends are all equal.
  static constexpr std::int64_t kSettled = 64;

  SplineSolver(const PrefilterAxis& axis, std::int64_t size, bool transposed, double fill);

  // An axis that wraps has no ends. It takes any index, and must be swept with a halo.
  template <class Real>
  SweepRow<Real> row(std::int64_t index) const {
    const auto [scale, addend, before, after] = rows_[model_index(index)];
    return {Real(scale),
            Real(addend),
            {Real(before[0]), Real(before[1])},
            {Real(after[0]), Real(after[1])}};
  }

 private:
  std::size_t model_index(std::int64_t index) const;

  std::int64_t size_;
  bool wraps_;
  std::vector<SweepRow<double>> rows_;  // of an axis just long enough to settle
};

// Row d is for the distance d from the end sample, and the last one for all beyond. Row 0 is zero.
// Empty if the boundary or the axis has no tail.
std::vector<TailRow<double>> spline_tail(const PrefilterAxis& axis, std::int64_t size);

// The coefficients of the spline that is 1 at sample 0 and 0 at all others, from index 0 on.
std::vector<double> cardinal_coefficients(FilterKind filter, int count);
// That spline at the distance whole + fraction.
double cardinal_weight(FilterKind filter, const std::vector<double>& coefficients, int whole,
                       double fraction);

}  // namespace pyinterp::plan
