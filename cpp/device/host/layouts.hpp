// What every device plan asks of its arrays.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include "cpu/conversions.hpp"
#include "device/lane_layout.hpp"
#include "pyinterp/device.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::device {

// An H100 runs about this many groups at once, so launches should have no fewer.
inline constexpr std::int64_t kGroupsToFillDevice = 1024;

inline std::int64_t stride_in_items(std::int64_t bytes, DType dtype) {
  if (bytes % item_size(dtype) == 0) return bytes / item_size(dtype);
  throw std::invalid_argument("on a device, strides must be multiples of the item's size");
}

inline bool starts_a_run(const void* item, DType dtype) {
  return reinterpret_cast<std::uintptr_t>(item) % (kRun * item_size(dtype)) == 0;
}

inline void refuse_byte_swapped(bool is_swapped) {
  if (is_swapped) throw std::invalid_argument("on a device, items must be in native byte order");
}

inline void refuse_omitting_nan(bool omits_nan) {
  if (omits_nan) throw std::invalid_argument("on a device, sums cannot leave out NaN");
}

inline void refuse_cpu_options(bool has_any) {
  if (has_any)
    throw std::invalid_argument("a device takes no marks, alpha or fill for each channel");
}

// float32 or float64, whichever is enough to compute with these dtypes.
inline DType compute_type_for(const Device& device, std::initializer_list<DType> dtypes) {
  DType compute = DType::float32;
  for (const DType dtype : dtypes) {
    if (dtype == DType::int64 || dtype == DType::uint64) {
      throw UnsupportedDType(device.info().name +
                             " can only copy 64-bit integers; convert them to float64 or int32");
    }
    if (!fits_float32(dtype)) compute = DType::float64;
  }
  if (compute == DType::float64) device.require_float64("arithmetic on this dtype");
  return compute;
}

constexpr DType unsigned_of_same_size(DType dtype) {
  const int size = item_size(dtype);
  return size == 1   ? DType::uint8
         : size == 2 ? DType::uint16
         : size == 4 ? DType::uint32
                     : DType::uint64;
}

// The value as an item of the dtype, in the low bytes.
inline std::uint64_t item_bits(DoubleDouble value, DType dtype) {
  std::uint64_t bits = 0;
  cpu::encode_item(cpu::current_kernels(), value, dtype, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

}  // namespace pyinterp::device
