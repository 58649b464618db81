// Whether an array is fit for a filter that would spread NaN, or magnify its values.
#pragma once

#include "pyinterp/array.hpp"

namespace pyinterp {

// The largest absolute value of a float array that is not empty; not finite if any item is not.
// `items` points to index 0. Throws std::invalid_argument.
double largest_magnitude(const ArrayLayout& layout, const void* items);

}  // namespace pyinterp
