// Item types.
#pragma once

namespace pyinterp {

enum class DType {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  double_double,  // only ever an intermediate
  // An engine takes these as two parts.
  complex64,
  complex128,
};

inline constexpr int kItemSizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 16, 8, 16};

// These two leave no copy behind, so the kernels of any instruction set may call them.
[[gnu::always_inline]] constexpr int item_size(DType dtype) {
  return kItemSizes[static_cast<int>(dtype)];
}

[[gnu::always_inline]] constexpr bool is_integer(DType dtype) { return dtype <= DType::uint64; }

constexpr bool is_complex(DType dtype) { return dtype >= DType::complex64; }

// The dtype of each part of an item.
constexpr DType real_dtype(DType dtype) {
  return !is_complex(dtype) ? dtype : dtype == DType::complex64 ? DType::float32 : DType::float64;
}

constexpr bool fits_float32(DType dtype) {
  return item_size(dtype) <= 2 || real_dtype(dtype) == DType::float32;
}

}  // namespace pyinterp
