#include "op/no_data.hpp"

#include <cmath>

#include "cpu/conversions.hpp"
#include "op/elementwise.hpp"

namespace pyinterp::op {
namespace {

double decoded(std::uint64_t item, DType dtype) {
  double value;
  cpu::find_conversion(cpu::current_kernels(), dtype, DType::float64)(
      reinterpret_cast<const std::byte*>(&item), reinterpret_cast<std::byte*>(&value), 1);
  return value;
}

std::uint64_t encoded(double value, DType dtype) {
  std::uint64_t item = 0;
  cpu::encode_item(cpu::current_kernels(), value, dtype, reinterpret_cast<std::byte*>(&item));
  return item;
}

// The next value of the dtype in the direction of `sign`, or an infinity if there is none.
double neighbour(double value, double sign, DType dtype) {
  if (is_integer(dtype)) {
    const double limit = decoded(encoded(sign * 1e300, dtype), dtype);
    return value == limit ? sign * INFINITY : value + sign;
  }
  // Without their signs, floats are ordered as their bits are.
  const std::uint64_t size = encoded(std::abs(value), dtype);
  if (value == 0 || (value < 0) == (sign < 0)) return sign * decoded(size + 1, dtype);
  return -sign * decoded(size - 1, dtype);
}

Number blank_value(const Output& output, DType dtype) {
  return output.no_data.value_or(is_integer(dtype) ? 0 : NAN);
}

}  // namespace

Marks target_marks(const Output& output, DType dtype, bool is_blended) {
  const double value = blank_value(output, dtype).real.high;
  Marks marks{.has_blank = true, .blank = value};
  // A bool has no level to spare.
  if (!output.no_data || !is_blended || !std::isfinite(value) || dtype == DType::boolean ||
      is_complex(dtype))
    return marks;
  const double below = neighbour(value, -1, dtype), above = neighbour(value, 1, dtype);
  // Integers beyond the last one saturate to it, but floats become infinite.
  const auto halfway = [&](double other) {
    return std::isinf(other) && !is_integer(dtype) ? value : other / 2 + value / 2;
  };
  marks.lowest_blank = halfway(below);
  marks.highest_blank = halfway(above);
  marks.below_blank = std::isinf(below) ? above : below;
  marks.above_blank = std::isinf(above) ? below : above;
  return marks;
}

void blank(const Output& output, const Masked& target) {
  overwrite(target.mask, blank_value(output, target.values.dtype), target.values);
}

}  // namespace pyinterp::op
