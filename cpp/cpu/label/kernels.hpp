// The label kernels of one instruction set. Plain data only.
#pragma once

namespace pyinterp::cpu {

struct LabelKernels {};

}  // namespace pyinterp::cpu
