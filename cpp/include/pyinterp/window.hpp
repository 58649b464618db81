// Which samples a part of the target reads, for running an operation a part at a time.
//
// A window is a short axis with the boundary of the long one. Where taps fold at an end of the
// axis, the window has that end too, so the kernels apply the boundary just as they would to the
// whole.
#pragma once

#include <cstdint>
#include <vector>

namespace pyinterp {

struct Interval {
  std::int64_t begin, end;

  std::int64_t size() const { return end - begin; }
};

// An interval on each axis.
using Box = std::vector<Interval>;

// The samples of `runs`, end to end. A position in it is one on the axis, less `shift`.
struct Window {
  std::vector<Interval> runs;
  std::int64_t shift = 0;
};

struct Region {
  std::vector<Window> windows;  // for each axis of the source
  bool is_blank = false;        // the result does not depend on the values in it
  std::int64_t points = 0;      // how many read it, if each point's position was found
};

}  // namespace pyinterp
