// Elementwise functions and reductions on a device, with NumPy's results. They only queue the work.
//
// Items are aligned and in native byte order. `compute` is int64, uint64, float32 or float64, and
// must be float64 if any array is. Both functions throw std::invalid_argument.
#pragma once

#include <cstdint>
#include <vector>

#include "pyinterp/array.hpp"
#include "pyinterp/device.hpp"

namespace pyinterp::device {

// Those from `divide` on are for floats.
enum class Elementwise {
  copy,
  where,
  add,
  subtract,
  multiply,
  maximum,
  minimum,
  negative,
  absolute,
  sign,
  square,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  logical_xor,
  logical_not,
  isnan,
  isinf,
  isfinite,
  divide,
  power,
  reciprocal,
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tanh,
};

enum class Reduction { sum, maximum, minimum };

struct Operand {
  void* items = nullptr;  // the one at index 0, or null for a scalar
  ArrayLayout layout;
  std::uint64_t scalar_bits = 0;  // in the compute type
};

// Up to three inputs, whose arrays have the result's shape. An input may be the result itself, but
// may not overlap it in any other way.
void apply(const Device& device, Elementwise function, DType compute, const Operand& result,
           const std::vector<Operand>& inputs);

// Reduces one array, or the product of two of one shape, over the axes on which the result has
// length 1, and divides floats by `divisor`. Every run gives the same bits.
void reduce(const Device& device, Reduction reduction, DType compute, const Operand& result,
            const std::vector<Operand>& factors, std::int64_t divisor);

}  // namespace pyinterp::device
