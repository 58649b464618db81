// A batch whose items each have their own geometry, as one plan for each item.
#pragma once

#include <cstddef>
#include <functional>

#include "pyinterp/plan.hpp"

namespace pyinterp::op {

// Where an item lies in each of the batch's arrays, in bytes.
struct BatchItem {
  Mapping mapping;
  std::ptrdiff_t source = 0, target = 0, source_mask = 0, target_mask = 0;
  std::ptrdiff_t packed_coords = 0, matrix = 0;
};

// Null stays null.
template <class Item>
Item* moved(Item* items, std::ptrdiff_t bytes) {
  return items ? reinterpret_cast<Item*>(reinterpret_cast<std::uintptr_t>(items) + bytes) : nullptr;
}

// Threads share the items where those are many, and else each item's tiles.
void for_each_item(const Spec& spec, const Layouts& layouts, const device::Device* device,
                   const Mapping& mapping,
                   const std::function<void(const Plan&, const BatchItem&)>& run);

}  // namespace pyinterp::op
