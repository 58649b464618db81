// Lets one resize kernel either sum reals or copy bits.
#pragma once

#include "device/items.hpp"
#include "device/resize/jobs.hpp"

namespace pyinterp::device {

template <class Value>
PYINTERP_DEVICE Value add_tap(Value sum, Value weight, Value value) {
  if constexpr (std::is_integral_v<Value>) {
    return value;
  } else {
    return math::fma(weight, value, sum);
  }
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
PYINTERP_DEVICE Item to_item(Value value, bool rounds_away) {
  if constexpr (std::is_integral_v<Value>) {
    return static_cast<Item>(value);
  } else {
    constexpr bool kIsWhole = std::is_integral_v<Item> || std::is_same_v<Item, Boolean>;
    return encode<Item>(kIsWhole && rounds_away ? math::round(value) : value);
  }
}

}  // namespace pyinterp::device
