#include "cpu/conversions.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace pyinterp::cpu {
namespace {

__extension__ using Int128 = __int128;

template <class T>
void to_wide(const std::byte* source, std::byte* target, std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    T item;
    std::memcpy(&item, source + i * sizeof item, sizeof item);
    const DoubleDouble value =
        DoubleDouble::sum(static_cast<double>(item - item % 2048), item % 2048);
    std::memcpy(target + i * sizeof value, &value, sizeof value);
  }
}

template <class T>
void from_wide(const std::byte* source, std::byte* target, std::ptrdiff_t count) {
  using Limits = std::numeric_limits<T>;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    DoubleDouble value;
    std::memcpy(&value, source + i * sizeof value, sizeof value);
    if (!(std::abs(value.high) < 0x1p65)) {
      value = std::isnan(value.high) ? 0 : std::copysign(0x1p65, value.high);
    }
    const double whole = std::rint(value.high);
    const Int128 rounded = static_cast<Int128>(whole) + std::llrint(value.high - whole + value.low);
    const auto item = static_cast<T>(std::clamp<Int128>(rounded, Limits::min(), Limits::max()));
    std::memcpy(target + i * sizeof item, &item, sizeof item);
  }
}

// Calls `choose` with a value of the dtype's C++ type.
template <class Choose>
Convert for_integer(DType dtype, Choose choose) {
  // In the order of DType.
  const Convert choices[] = {
      choose(bool{}),          choose(std::int8_t{}),   choose(std::uint8_t{}),
      choose(std::int16_t{}),  choose(std::uint16_t{}), choose(std::int32_t{}),
      choose(std::uint32_t{}), choose(std::int64_t{}),  choose(std::uint64_t{})};
  if (!is_integer(dtype)) throw std::invalid_argument("wide arithmetic is for integers only");
  return choices[static_cast<int>(dtype)];
}

Convert conversion_to_double_double(DType from) {
  return for_integer(from, []<class T>(T) -> Convert {
    return to_wide<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>;
  });
}

Convert conversion_from_double_double(DType to) {
  return for_integer(to, []<class T>(T) -> Convert { return from_wide<T>; });
}

}  // namespace

Convert find_conversion(const Kernels& kernels, DType from, DType to) {
  if (to == DType::double_double) return conversion_to_double_double(from);
  if (from == DType::double_double) return conversion_from_double_double(to);
  const Conversions& reading = kernels.conversions[static_cast<int>(from)];
  const Conversions& writing = kernels.conversions[static_cast<int>(to)];
  if (to == DType::float64) return reading.to_double;
  if (from == DType::float64) return writing.from_double;
  return to == DType::float32 ? reading.to_float : writing.from_float;
}

void encode_item(const Kernels& kernels, DoubleDouble value, DType dtype, std::byte* item) {
  const DType from = is_integer(dtype) ? DType::double_double : DType::float64;
  find_conversion(kernels, from, dtype)(reinterpret_cast<const std::byte*>(&value), item, 1);
}

}  // namespace pyinterp::cpu
