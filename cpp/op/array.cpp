#include "op/array.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cpu/kept_memory.hpp"
#include "pyinterp/plan.hpp"

namespace pyinterp::op {

Order c_order(std::size_t rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order memory_order(const ArrayLayout& layout) {
  const auto step = [&](int axis) { return std::abs(layout.strides[axis]); };
  Order order = c_order(layout.shape.size());
  // The stride of an axis of length 1 is arbitrary, so the two usual orders go first.
  for (int turn = 0; turn < 2; ++turn) {
    std::int64_t outer = INT64_MAX;
    const auto falls = [&](int axis) {
      return layout.shape[axis] < 2 ||
             (step(axis) > 0 && step(axis) <= std::exchange(outer, step(axis)));
    };
    if (std::ranges::all_of(order, falls)) return order;
    std::ranges::reverse(order);
  }
  // A broadcast axis has no place in memory, so it keeps the one it has in the shape.
  Order placed = order;
  std::erase_if(placed, [&](int axis) { return step(axis) == 0; });
  std::ranges::stable_sort(placed, std::greater{}, step);
  auto next = placed.begin();
  for (int& axis : order) axis = step(axis) ? *next++ : axis;
  return order;
}

ArrayLayout packed(DType dtype, const Shape& shape, const Order& order) {
  ArrayLayout layout{dtype, false, shape, Shape(shape.size())};
  std::int64_t stride = item_size(dtype);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    layout.strides[*axis] = stride;
    stride *= shape[*axis];
  }
  return layout;
}

bool lies_like(const ArrayLayout& a, const ArrayLayout& b) {
  for (std::size_t d = 0; d < a.shape.size(); ++d) {
    if (a.shape[d] > 1 && a.strides[d] * item_size(b.dtype) != b.strides[d] * item_size(a.dtype))
      return false;
  }
  return true;
}

bool is_packed(const ArrayLayout& layout) {
  return lies_like(layout, packed(layout.dtype, layout.shape, memory_order(layout)));
}

ArrayLayout for_engine(const ArrayLayout& layout, const Order& order) {
  ArrayLayout result = layout;
  for (std::size_t d = 0; d < order.size(); ++d) {
    result.shape[d] = layout.shape[order[d]];
    result.strides[d] = layout.strides[order[d]];
  }
  if (!is_complex(layout.dtype)) return result;
  result.dtype = real_dtype(layout.dtype);
  result.shape.push_back(2);
  result.strides.push_back(item_size(result.dtype));
  return result;
}

Array Array::allocate(const ArrayLayout& layout, const device::Device* device) {
  std::size_t size = item_size(layout.dtype);
  for (const std::int64_t length : layout.shape) size *= length;
  Array array(layout, nullptr, device);
  if (!device) {
    array.owner.reset(cpu::allocate_items(size), cpu::release_items);
    if (!array.owner) throw std::bad_alloc();
  } else {
    const auto buffer = std::make_shared<device::Buffer>();
    try {
      *buffer = device->allocate(size);
    } catch (const device::OutOfMemory&) {
      clear_plans();
      *buffer = device->allocate(size);
    }
    array.owner = {buffer, buffer->data()};
  }
  array.items = static_cast<std::byte*>(array.owner.get());
  return array;
}

Array Array::alike(DType new_dtype) const {
  return allocate(op::packed(new_dtype, shape, memory_order(*this)), device);
}

bool Array::is_empty() const { return std::ranges::count(shape, 0) > 0; }

Array Array::slice(int axis, std::int64_t begin, std::int64_t end) const {
  Array part = *this;
  part.items += begin * strides[axis];
  part.shape[axis] = end - begin;
  return part;
}

Array Array::broadcast(const Shape& to) const {
  Array view = *this;
  for (std::size_t d = 0; d < to.size(); ++d) view.strides[d] *= shape[d] == to[d];
  view.shape = to;
  return view;
}

std::vector<Array> Array::parts() const {
  std::vector<Array> result(is_complex(dtype) ? 2 : 1, *this);
  for (std::size_t k = 0; k < result.size(); ++k) {
    result[k].dtype = real_dtype(dtype);
    result[k].items += k * item_size(result[k].dtype);
  }
  return result;
}

Array zeros(DType dtype, const Shape& shape) {
  static constexpr double kZero[2] = {};
  return {{dtype, false, shape, Shape(shape.size())}, kZero, nullptr};
}

}  // namespace pyinterp::op
