// Limits that the plans and kernels of several engines share. Plain data only.
#pragma once

#include "pyinterp/dtype.hpp"

namespace pyinterp::plan {

inline constexpr int kMaxRank = 34;  // 32 axes, the parts of a complex item, and one to spare

// Whether kernels that compute in float32 read and write this dtype themselves.
constexpr bool blends_directly(DType dtype) {
  return dtype == DType::uint8 || dtype == DType::uint16 || dtype == DType::int16 ||
         dtype == DType::float16 || dtype == DType::float32;
}

}  // namespace pyinterp::plan
