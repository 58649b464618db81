// Reading labels, and writing them in any dtype.
#pragma once

#include "device/items.hpp"
#include "device/label/jobs.hpp"

namespace pyinterp::device {

using plan::Label;

// Key is int32 where the items are known to have at most 4 bytes, and else int64.
template <class Key, class Index>
PYINTERP_DEVICE Label load_label(const void* array, int size, Index offset) {
  const auto load = [&](auto item) {
    return plan::label_of(static_cast<const decltype(item)*>(array)[offset]);
  };
  if (sizeof(Key) == 8 && size == 8) return load(std::uint64_t{});
  if (size == 4) return load(std::uint32_t{});
  return size == 2 ? load(std::uint16_t{}) : load(std::uint8_t{});
}

template <class Index>
PYINTERP_DEVICE void store_bits(void* array, int size, Index offset, std::uint64_t bits) {
  const auto store = [&](auto item) {
    static_cast<decltype(item)*>(array)[offset] = static_cast<decltype(item)>(bits);
  };
  if (size == 8) return store(std::uint64_t{});
  if (size == 4) return store(std::uint32_t{});
  size == 2 ? store(std::uint16_t{}) : store(std::uint8_t{});
}

template <class Real>
PYINTERP_DEVICE Real real_of(Label label, DType dtype) {
  if constexpr (sizeof(Real) == 8) {
    if (dtype == DType::float64) return bit_cast<double>(label);
  }
  if (dtype == DType::float16) return half_to_float(plan::item_of<std::uint16_t>(label));
  return bit_cast<float>(plan::item_of<std::uint32_t>(label));
}

// Integers are rounded to even and saturated, and NaN becomes 0. Real is double if a dtype is.
template <class Real, class Index>
PYINTERP_DEVICE void store_label(const LabelItems& items, void* array, Index offset, Label label) {
  using plan::LabelKind;
  const int shift = 64 - 8 * items.rules.item_size;
  if (items.source_dtype == items.target_dtype) {
    return store_bits(array, items.target_size, offset, label >> shift);
  }
  const LabelKind kind = items.rules.kind;
  // An integer is the sum of these two, of which one is 0.
  std::int64_t negative = 0;
  std::uint64_t positive = kind == LabelKind::boolean ? label != 0 : label >> shift;
  if (kind == LabelKind::signed_integer && (label & plan::kLabelSign)) {
    negative = static_cast<std::int64_t>(label) >> shift, positive = 0;
  }
  const Real real = kind == LabelKind::real
                        ? real_of<Real>(label, items.source_dtype)
                        : static_cast<Real>(negative) + static_cast<Real>(positive);
  if (items.target_dtype > DType::uint64)
    return store_item(array, items.target_dtype, offset, real);
  if (kind == LabelKind::real) {
    const Real whole = math::rint(real);
    negative = whole < 0 ? static_cast<std::int64_t>(greater(whole, Real(-0x1p63f))) : 0;
    positive = whole >= Real(0x1p64f) ? ~0ull : whole > 0 ? static_cast<std::uint64_t>(whole) : 0;
  }
  store_bits(array, items.target_size, offset,
             greater(negative, items.lowest) + lesser(positive, items.highest));
}

}  // namespace pyinterp::device
