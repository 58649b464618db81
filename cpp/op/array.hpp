// An array on the CPU or a device, and the views and new arrays that stages make of it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "pyinterp/array.hpp"
#include "pyinterp/device.hpp"
#include "pyinterp/output.hpp"

namespace pyinterp::op {

using Order = std::vector<int>;  // of axes, from the outermost in memory to the innermost

Order c_order(std::size_t rank);
Order memory_order(const ArrayLayout& layout);
ArrayLayout packed(DType dtype, const Shape& shape, const Order& order);

// But for the strides of axes of length 1, which do not matter.
bool is_packed(const ArrayLayout& layout);
bool lies_like(const ArrayLayout& a, const ArrayLayout& b);  // in items

// As an engine takes it: the axes in that order, and a complex item as a last axis of two reals.
ArrayLayout for_engine(const ArrayLayout& layout, const Order& order);

struct Array : ArrayLayout {
  std::byte* items = nullptr;  // the one at index 0; null for no array
  const device::Device* device = nullptr;
  std::shared_ptr<void> owner;

  Array() = default;
  // Whoever passes const items only reads the array.
  Array(const ArrayLayout& layout, const void* at, const device::Device* on)
      : ArrayLayout(layout), items(static_cast<std::byte*>(const_cast<void*>(at))), device(on) {}

  // `layout` is packed.
  static Array allocate(const ArrayLayout& layout, const device::Device* device);
  // A new array of this shape and memory order.
  Array alike(DType new_dtype) const;

  explicit operator bool() const { return items; }
  bool is_empty() const;
  bool has_dtype(DType native) const { return dtype == native && !byte_swapped; }

  Array slice(int axis, std::int64_t begin, std::int64_t end) const;
  Array broadcast(const Shape& to) const;  // along the axes of length 1
  // The real part, and the imaginary one if it is complex.
  std::vector<Array> parts() const;
};

// Zeros that take no memory, on the CPU.
Array zeros(DType dtype, const Shape& shape);

}  // namespace pyinterp::op
