// Sampling in double-double arithmetic, for integers too large for float64 to keep within a level.
#pragma once

#include "cpu/point/kernels.hpp"

namespace pyinterp::cpu {

// Both dtypes are integers, and no axis has a derivative.
void sample_in_double_double(const TileJob& job);

}  // namespace pyinterp::cpu
