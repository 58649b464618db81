// Compiled once per instruction set, with PYINTERP_ISA naming it.
#include "cpu/label/kernels.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

extern const LabelKernels label_kernels;
constinit const LabelKernels label_kernels{};

}  // namespace pyinterp::cpu::PYINTERP_ISA
