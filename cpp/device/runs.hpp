// Neighbouring items that are read or written in one access.
#pragma once

#include "device/kernel.hpp"
#include "device/lane_layout.hpp"

namespace pyinterp::device {

template <class Item>
struct alignas(kRun * sizeof(Item) < 16 ? kRun * sizeof(Item) : 16) Run {
  Item items[kRun];
};

template <class Item>
PYINTERP_DEVICE Run<Item> load_run(const Item* first) {
  return *reinterpret_cast<const Run<Item>*>(first);
}

template <class Item>
PYINTERP_DEVICE void store_run(Item* first, const Run<Item>& run) {
  *reinterpret_cast<Run<Item>*>(first) = run;
}

}  // namespace pyinterp::device
