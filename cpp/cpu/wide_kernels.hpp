// Kernels in double-double arithmetic, for integers too large for float64 to keep within one level.
#pragma once

#include "cpu/kernels.hpp"

namespace pyinterp::cpu {

// Both take an integer dtype.
Convert conversion_to_wide(DType from);
Convert conversion_from_wide(DType to);

void blend_wide_rows(const PassJob& job);

}  // namespace pyinterp::cpu
