// What stages do to each item, on the device of the arrays. A complex item counts as its two parts.
#pragma once

#include <variant>

#include "op/array.hpp"
#include "pyinterp/device_array.hpp"
#include "pyinterp/output.hpp"

namespace pyinterp::op {

using device::Elementwise;
using Term = std::variant<Array, Number>;

// A scalar or a real array goes with each part of a complex one, but for a scalar that is stored.
void apply(Elementwise function, const Array& result, const std::vector<Term>& inputs);

// A new array of bools, from real inputs.
Array test(Elementwise predicate, const std::vector<Term>& inputs);

Array is_nan(const Array& x);
Array is_not_finite(const Array& x);
Array is_equal(const Array& x, Number value);

// `value` where the condition holds, and the item of `x` elsewhere.
Array choose(const Array& condition, Number value, const Array& x);
void overwrite(const Array& condition, Number value, const Array& x);

// A new array with the same values, or the nearest floats.
Array copy_as(DType dtype, const Array& x);

// Of the parts of its items: not finite if one is not. For integers it is 0, and they are not read.
double largest_magnitude(const Array& x);

// Whether it has an integer over 2 ** bits in size, for 32 bits or more.
bool has_integer_beyond(int bits, const Array& x);

inline const Number kMissing{__builtin_nan(""), __builtin_nan("")};

}  // namespace pyinterp::op
