// What every plan asks of its problem. Each throws std::invalid_argument.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "plan/missing.hpp"
#include "plan/spline/problem.hpp"
#include "pyinterp/array.hpp"

namespace pyinterp::plan {

inline void require(bool is_true, const char* rule) {
  if (!is_true) throw std::invalid_argument(rule);
}

inline void check_dtype(DType dtype) {
  require(DType::boolean <= dtype && dtype < DType::double_double,
          "an array's dtype must be from boolean to float64");
}

inline void check_layout(const ArrayLayout& layout) {
  check_dtype(layout.dtype);
  require(layout.strides.size() == layout.shape.size(), "an array needs a stride for each axis");
  require(std::ranges::all_of(layout.shape, [](std::int64_t size) { return size >= 0; }),
          "an axis cannot have a negative length");
}

inline void check_masks(const Marks& marks, Masks masks) {
  require(marks.has_source_mask == (masks.source != nullptr) && (marks.has_blank || !masks.target),
          "the masks are not those that the plan was made for");
}

inline void check_tail(int tail) {
  static_assert(kMaxTail == 1024);
  require(0 <= tail && tail <= kMaxTail, "a spline's tail must be from 0 to 1024");
}

}  // namespace pyinterp::plan
