// Lets one resize kernel either sum reals or copy bits.
#pragma once

#include "device/items.hpp"
#include "device/resize/jobs.hpp"
#include "plan/overflow.hpp"

namespace pyinterp::device {

template <class Value>
PYINTERP_DEVICE Value add_tap(Value sum, Value weight, Value value) {
  if constexpr (std::is_integral_v<Value>) {
    return value;
  } else {
    return math::fma(weight, value, sum);
  }
}

// What the weights that meet the source are multiplied by.
template <class Value>
PYINTERP_DEVICE Value source_scale(const ResizeArrays& arrays) {
  constexpr auto kScale = std::is_integral_v<Value> ? Value(1) : Value(kDeviceScale);
  return arrays.scales_down ? kScale : Value(1);
}

// Zero only if one of them is, since that marks padding.
template <class Value>
PYINTERP_DEVICE Value multiply_weights(Value a, Value b) {
  const Value product = a * b;
  return product == 0 && a != 0 && b != 0 ? std::numeric_limits<Value>::min() : product;
}

// As with_item_type(), for bits too.
template <class Value, class Known, class Use>
PYINTERP_DEVICE void with_items(DType dtype, Use use) {
  if constexpr (std::is_integral_v<Value> && std::is_same_v<Known, AnyItem>) {
    with_item_bits(dtype, use);
  } else {
    with_item_type<Value, Known>(dtype, use);
  }
}

template <class Item, class Value>
PYINTERP_DEVICE Item to_item(Value value, const ResizeArrays& arrays) {
  if constexpr (std::is_integral_v<Value>) {
    return static_cast<Item>(value);
  } else {
    constexpr bool kIsWhole = std::is_integral_v<Item> || std::is_same_v<Item, Boolean>;
    if (arrays.scales_back) value = scaled_back<Value, true>(value);
    return encode<Item>(kIsWhole && arrays.rounds_away ? math::round(value) : value);
  }
}

}  // namespace pyinterp::device
