// Finding, reading and writing items of any dtype, converted as NumPy's astype does.
//
// Number is int64, uint64, float or double. Only double touches a double, which some devices lack.
#pragma once

#include <limits>

#include "device/array/jobs.hpp"
#include "device/indexing.hpp"
#include "device/items.hpp"

namespace pyinterp::device {

template <int kArrays>
struct Offsets {
  std::int64_t of[kArrays];
};

template <int kArrays>
PYINTERP_DEVICE Offsets<kArrays> advanced(Offsets<kArrays> offsets, const Walk<kArrays>& walk,
                                          std::int64_t number) {
  for (int d = 0; d < walk.rank; ++d) {
    std::int64_t index = number;
    if (d + 1 < walk.rank && walk.count <= kMaxInt32Count) {
      auto narrow = static_cast<std::int32_t>(number);
      index = take_digit(narrow, walk.sizes[d]);
      number = narrow;
    } else if (d + 1 < walk.rank) {
      index = take_digit(number, walk.sizes[d]);
    }
    for (int k = 0; k < kArrays; ++k) offsets.of[k] += index * walk.strides[d][k];
  }
  return offsets;
}

template <class Number, class Use>
PYINTERP_DEVICE void with_any_item_type(DType dtype, Use use) {
  if constexpr (std::is_same_v<Number, double>) {
    if (dtype == DType::float64) return use(double{});
  }
  if (dtype == DType::int32) return use(std::int32_t{});
  if (dtype == DType::uint32) return use(std::uint32_t{});
  if (dtype == DType::int64) return use(std::int64_t{});
  if (dtype == DType::uint64) return use(std::uint64_t{});
  with_item_type<float>(dtype, use);
}

// Floats are cut towards zero, and integers wrap. What no 64-bit integer holds becomes 0.
template <class To, class From>
PYINTERP_DEVICE To converted(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (!(value >= From(-0x1p63f) && value < From(0x1p64f))) return 0;
    if (value < 0) return static_cast<To>(static_cast<std::int64_t>(value));
    return static_cast<To>(static_cast<std::uint64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

template <class Number>
PYINTERP_DEVICE Number read(const Items& array, std::int64_t offset) {
  if (!array.first) {
    using Bits = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;
    return bit_cast<Number>(static_cast<Bits>(array.scalar_bits));
  }
  Number value;
  with_any_item_type<Number>(array.dtype, [&](auto type) {
    const auto item = static_cast<const decltype(type)*>(array.first)[offset];
    if constexpr (std::is_arithmetic_v<decltype(type)>) {
      value = converted<Number>(item);
    } else {
      value = converted<Number>(decode<float>(item));
    }
  });
  return value;
}

template <class Number>
PYINTERP_DEVICE void write(const Items& array, std::int64_t offset, Number value) {
  with_any_item_type<Number>(array.dtype, [&](auto type) {
    using Item = decltype(type);
    Item& item = static_cast<Item*>(array.first)[offset];
    if constexpr (std::is_arithmetic_v<Item>) {
      item = converted<Item>(value);
    } else if constexpr (std::is_same_v<Item, Boolean>) {
      item = {value != 0};
    } else if constexpr (std::is_integral_v<Number>) {
      item = encode<Item>(static_cast<float>(value));
    } else {
      item = encode<Item>(value);
    }
  });
}

// Signed integers go through unsigned ones, where overflow is defined.
template <class Number>
using Wrapping = std::conditional_t<std::is_integral_v<Number>, std::uint64_t, Number>;

template <class Number>
PYINTERP_DEVICE Number plus(Number a, Number b) {
  return static_cast<Number>(Wrapping<Number>(a) + Wrapping<Number>(b));
}

template <class Number>
PYINTERP_DEVICE Number times(Number a, Number b) {
  return static_cast<Number>(Wrapping<Number>(a) * Wrapping<Number>(b));
}

template <class Number>
PYINTERP_DEVICE Number negated(Number a) {
  return static_cast<Number>(-Wrapping<Number>(a));
}

// Both give NaN if either operand is.
template <class Number>
PYINTERP_DEVICE Number maximum(Number a, Number b) {
  return a > b || a != a ? a : b;
}

template <class Number>
PYINTERP_DEVICE Number minimum(Number a, Number b) {
  return a < b || a != a ? a : b;
}

template <template <class> class Kernel, class Job>
void launch_in_compute_type(Stream& stream, std::int64_t threads, const Job& job) {
  if (job.compute == DType::float32) return launch_items(stream, threads, Kernel<float>{job});
  if (job.compute == DType::float64) return launch_items(stream, threads, Kernel<double>{job});
  if (job.compute == DType::int64) return launch_items(stream, threads, Kernel<std::int64_t>{job});
  launch_items(stream, threads, Kernel<std::uint64_t>{job});
}

}  // namespace pyinterp::device
