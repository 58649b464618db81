#include "cpu/label/dtypes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "cpu/conversions.hpp"
#include "plan/limits.hpp"

namespace pyinterp::cpu {
namespace {

using plan::Label;
using plan::LabelKind;

LabelKind kind_of(DType dtype) {
  using enum DType;
  if (dtype == boolean) return LabelKind::boolean;
  if (!is_integer(dtype)) return LabelKind::real;
  const bool is_signed = dtype == int8 || dtype == int16 || dtype == int32 || dtype == int64;
  return is_signed ? LabelKind::signed_integer : LabelKind::unsigned_integer;
}

Label encode_label(const Kernels& kernels, DoubleDouble value, DType dtype) {
  Label item = 0;
  encode_item(kernels, value, dtype, reinterpret_cast<std::byte*>(&item));
  return item << (64 - 8 * item_size(dtype));
}

DoubleDouble decode_item(const Kernels& kernels, const std::byte* item, DType dtype) {
  DoubleDouble value;
  find_conversion(kernels, dtype, is_integer(dtype) ? DType::double_double : DType::float64)(
      item, reinterpret_cast<std::byte*>(&value), 1);
  return value;
}

// The fill value is the label nearest to it, if that gives the same result.
bool is_fill_foreign(const Kernels& kernels, const LabelDTypes& dtypes) {
  if (dtypes.source == dtypes.target) return false;
  const Label bits = dtypes.rules.fill >> (64 - 8 * dtypes.rules.item_size);
  const auto* const nearest = reinterpret_cast<const std::byte*>(&bits);
  std::byte result[8];
  dtypes.convert(nearest, result, 1);
  const DoubleDouble fill = decode_item(kernels, dtypes.fill_item, dtypes.target);
  const DoubleDouble converted = decode_item(kernels, result, dtypes.target);
  return !(converted == fill || std::isnan(converted.high));
}

}  // namespace

LabelDTypes LabelDTypes::describe(const Kernels& kernels, DType source, DType target,
                                  DoubleDouble fill, float nan_limit) {
  LabelDTypes dtypes{source, target, {}, {}, nullptr, nullptr};
  encode_item(kernels, fill, target, dtypes.fill_item);
  if (source != target) {
    const auto is_long = [](DType dtype) { return is_integer(dtype) && item_size(dtype) == 8; };
    const DType between = is_long(source) && is_long(target)             ? DType::double_double
                          : fits_float32(source) && fits_float32(target) ? DType::float32
                                                                         : DType::float64;
    dtypes.widen = find_conversion(kernels, source, between);
    dtypes.narrow = find_conversion(kernels, between, target);

    if (between == source) dtypes.widen = nullptr;
    if (between == target) dtypes.narrow = nullptr;
  }
  plan::LabelRules& rules = dtypes.rules;
  rules.item_size = item_size(source);
  rules.kind = kind_of(source);
  rules.infinity = is_integer(source) ? 0 : encode_label(kernels, HUGE_VAL, source);
  rules.nan_limit = nan_limit;
  rules.fill = rules.fill_result = encode_label(kernels, fill, source);
  rules.fill_is_nan = std::isnan(fill.high);
  rules.has_foreign_fill = is_fill_foreign(kernels, dtypes);
  rules.is_binary = source == DType::boolean && target == source && !rules.fill_is_nan;
  // It must stay finite, for a weight of zero.
  rules.fill_lead = static_cast<float>(std::clamp(2 * fill.high - 1, -1e30, 1e30));
  return dtypes;
}

void LabelDTypes::convert(const std::byte* winners, std::byte* results,
                          std::ptrdiff_t count) const {
  if (!widen || !narrow) return (widen ? widen : narrow)(winners, results, count);
  constexpr std::ptrdiff_t kBlock = 256;
  alignas(plan::kCacheLine) std::byte between[kBlock * sizeof(DoubleDouble)];
  for (std::ptrdiff_t i = 0; i < count; i += kBlock) {
    widen(winners + i * item_size(source), between, std::min(kBlock, count - i));
    narrow(between, results + i * item_size(target), std::min(kBlock, count - i));
  }
}

plan::LabelRules LabelDTypes::rules_of_recount() const {
  plan::LabelRules other = rules;
  other.fill_result ^= plan::kLabelSign;
  return other;
}

void LabelDTypes::restore_fill(const std::byte* winners, const std::byte* recounted,
                               std::byte* results, std::ptrdiff_t count) const {
  const int from = item_size(source), to = item_size(target);
  for (std::ptrdiff_t i = 0, sign = from - 1; i < count; ++i, sign += from) {
    if (winners[sign] == recounted[sign]) continue;
    for (int b = 0; b < to; ++b) results[i * to + b] = fill_item[b];
  }
}

}  // namespace pyinterp::cpu
