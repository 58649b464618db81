// How the prefilter is carried out: the order of the axes, and the lines that each sweep covers.
// Nothing here depends on the thread count, and nothing that affects rounding depends on strides.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/range.hpp"
#include "plan/spline/tables.hpp"
#include "plan/strided_loop.hpp"

namespace pyinterp::plan {

// Lines that are swept alike. A long axis is cut into segments, which count as lines.
struct LineSet {
  std::vector<StridedLoop> loops;  // from line to line, the innermost in the target last
  Range swept;                     // on an axis that wraps, it may pass the ends
  Range kept;                      // the rest of `swept` is a halo, where the recursion settles
};

struct PrefilterPass {
  SplineSolver solver;
  int poles, halo;
  StridedLoop axis;
  std::vector<LineSet> sets;
};

// The first pass reads the source, and the others work in place on the target. Only the first cuts
// its axis, if that is over kLongestWholeLine, into segments of `segment`.
std::vector<PrefilterPass> make_prefilter_passes(const PrefilterProblem& problem,
                                                 std::int64_t segment);

}  // namespace pyinterp::plan
