// Limits and sizes that the plans and kernels of several engines share. Plain data only.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pyinterp/dtype.hpp"

namespace pyinterp::plan {

inline constexpr int kMaxRank = 34;  // 32 axes, the parts of a complex item, and one to spare

inline constexpr std::ptrdiff_t kCacheLine = 64;
// A vector is one or more pieces. Shuffles stay within a piece, which is cheap at every width.
inline constexpr int kPieceBytes = 16;
// The index of a byte shuffle that picks zero, on x86 and on Arm.
inline constexpr std::uint8_t kPickZero = 0x80;

// Whether kernels that compute in float32 read and write this dtype themselves.
constexpr bool blends_directly(DType dtype) {
  return dtype == DType::uint8 || dtype == DType::uint16 || dtype == DType::int16 ||
         dtype == DType::float16 || dtype == DType::float32;
}

}  // namespace pyinterp::plan
