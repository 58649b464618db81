// Reading and writing the items of an array, as float or double. Offsets count items.
//
// float serves the dtypes that fits_float32() accepts, and touches no double, which some devices
// lack. double serves all the dtypes but the 64-bit integers.
#pragma once

#include "device/kernel.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::device {

struct Half {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};
struct Boolean {
  std::uint8_t byte;
};
// Stands for an item type that is only known at run time.
struct AnyItem {};

template <class Real, class Item>
PYINTERP_DEVICE Real decode(Item item) {
  if constexpr (std::is_same_v<Item, Half>) {
    return half_to_float(item.bits);
  } else if constexpr (std::is_same_v<Item, BFloat16>) {
    return bit_cast<float>(std::uint32_t{item.bits} << 16);
  } else if constexpr (std::is_same_v<Item, Boolean>) {
    return item.byte != 0;
  } else {
    return static_cast<Real>(item);
  }
}

// A float that rounds to 16 bits as `value` itself would: an inexact one is made odd.
template <class Real>
PYINTERP_DEVICE float on_the_way_to_16_bits(Real value) {
  const auto nearest = static_cast<float>(value);
  if constexpr (sizeof(Real) == 8) {
    if (nearest != value && value == value) {
      const bool overshot = math::fabs(static_cast<double>(nearest)) > math::fabs(value);
      return bit_cast<float>((bit_cast<std::uint32_t>(nearest) - overshot) | 1);
    }
  }
  return nearest;
}

// Integers are rounded to even and saturated, and NaN becomes 0.
template <class Item, class Real>
PYINTERP_DEVICE Item encode(Real value) {
  if constexpr (std::is_same_v<Item, Half>) {
    return {float_to_half(on_the_way_to_16_bits(value))};
  } else if constexpr (std::is_same_v<Item, BFloat16>) {
    const auto bits = bit_cast<std::uint32_t>(on_the_way_to_16_bits(value));
    const auto rounded = value == value ? bits + 0x7fff + (bits >> 16 & 1) : bits | 0x400000;
    return {static_cast<std::uint16_t>(rounded >> 16)};
  } else if constexpr (std::is_same_v<Item, Boolean>) {
    return {value > Real(0.5f)};
  } else if constexpr (std::is_integral_v<Item>) {
    constexpr auto kLowest = static_cast<Real>(std::numeric_limits<Item>::min());
    constexpr auto kHighest = static_cast<Real>(std::numeric_limits<Item>::max());
    const Real number = value == value ? value : Real(0);
    return static_cast<Item>(math::rint(lesser(greater(number, kLowest), kHighest)));
  } else {
    return static_cast<Item>(value);
  }
}

// Calls use(Item{}) for the dtype's item type, unless Known already is one.
template <class Real, class Known = AnyItem, class Use>
PYINTERP_DEVICE void with_item_type(DType dtype, Use use) {
  if constexpr (!std::is_same_v<Known, AnyItem>) {
    use(Known{});
  } else {
    if constexpr (sizeof(Real) == 8) {
      if (dtype == DType::float64) return use(double{});
      if (dtype == DType::int32) return use(std::int32_t{});
      if (dtype == DType::uint32) return use(std::uint32_t{});
    }
    if (dtype == DType::float32) return use(float{});
    if (dtype == DType::float16) return use(Half{});
    if (dtype == DType::uint8) return use(std::uint8_t{});
    if (dtype == DType::bfloat16) return use(BFloat16{});
    if (dtype == DType::uint16) return use(std::uint16_t{});
    if (dtype == DType::int16) return use(std::int16_t{});
    if (dtype == DType::int8) return use(std::int8_t{});
    use(Boolean{});
  }
}

template <class Real, class Known = AnyItem, class Index>
PYINTERP_DEVICE Real load_item(const void* array, DType dtype, Index offset) {
  Real value;
  with_item_type<Real, Known>(dtype, [&](auto item) {
    value = decode<Real>(static_cast<const decltype(item)*>(array)[offset]);
  });
  return value;
}

template <class Known = AnyItem, class Real, class Index>
PYINTERP_DEVICE void store_item(void* array, DType dtype, Index offset, Real value) {
  with_item_type<Real, Known>(dtype, [&](auto item) {
    using Item = decltype(item);
    static_cast<Item*>(array)[offset] = encode<Item>(value);
  });
}

// For copying items bit for bit: `dtype` is the unsigned integer of their size.
template <class Use>
PYINTERP_DEVICE void with_item_bits(DType dtype, Use use) {
  if (dtype == DType::uint32) return use(std::uint32_t{});
  if (dtype == DType::uint16) return use(std::uint16_t{});
  if (dtype == DType::uint8) return use(std::uint8_t{});
  use(std::uint64_t{});
}

}  // namespace pyinterp::device
