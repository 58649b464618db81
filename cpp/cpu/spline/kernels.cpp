// Compiled once per instruction set, with PYINTERP_ISA naming it.
#include "cpu/spline/kernels.hpp"

#include "cpu/spline/sweep_lines.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

extern const SplineKernels spline_kernels;
constinit const SplineKernels spline_kernels{.sweep_lines = sweep_lines};

}  // namespace pyinterp::cpu::PYINTERP_ISA
