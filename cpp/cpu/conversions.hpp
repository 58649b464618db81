// Finds the conversion between two dtypes.
#pragma once

#include "cpu/kernels.hpp"
#include "pyinterp/double_double.hpp"

namespace pyinterp::cpu {

// One of the two must be a compute type. If that is DoubleDouble, the other must be an integer.
Convert find_conversion(const Kernels& kernels, DType from, DType to);

void encode_item(const Kernels& kernels, DoubleDouble value, DType dtype, std::byte* item);

}  // namespace pyinterp::cpu
