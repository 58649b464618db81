// One loop over two arrays at once. Plain data only: each instruction set includes this.
#pragma once

#include <cstddef>

#include "pyinterp/inline.hpp"

namespace pyinterp::plan {

struct StridedLoop {
  std::ptrdiff_t size, source_stride, target_stride;  // the strides are in bytes

  // Whether each step starts where `inner` ends, in both arrays, so that the two make one loop.
  PYINTERP_INLINE bool continues(const StridedLoop& inner) const {
    return source_stride == inner.size * inner.source_stride &&
           target_stride == inner.size * inner.target_stride;
  }
};

}  // namespace pyinterp::plan
