// The elementwise functions that the stages of an operation need, as a device has them.
#pragma once

#include <cstdint>
#include <vector>

#include "pyinterp/device_array.hpp"

namespace pyinterp::cpu {

// As device::apply(), for any strides and byte order. `compute` is float32 or float64, or else the
// dtype of all the arrays that are not bools: boolean or a 64-bit integer, which is only compared
// for equality, or copied.
void apply(device::Elementwise function, DType compute, const device::Operand& result,
           const std::vector<device::Operand>& inputs);

// Whether an array of bools has a true one.
bool any(const device::Operand& bools);

// Whether an array of 64-bit integers has one over 2 ** bits in size.
bool has_integer_beyond(int bits, const device::Operand& array);

}  // namespace pyinterp::cpu
