// A group's threads as lanes that share the work of each of several items.
#pragma once

#include "device/kernel.hpp"
#include "device/lane_layout.hpp"

namespace pyinterp::device {

struct Lane {
  int item;     // within the group
  int index;    // among the item's lanes
  int count;    // of the item's lanes
  int spacing;  // in threads, from one of them to the next

  PYINTERP_DEVICE Lane(const Thread& thread, const LaneLayout& layout, int threads)
      : count(1 << layout.log2_lanes) {
    const int items = threads >> layout.log2_lanes;
    spacing = layout.lanes_are_adjacent ? 1 : items;
    item =
        layout.lanes_are_adjacent ? thread.index >> layout.log2_lanes : thread.index & (items - 1);
    index = layout.lanes_are_adjacent ? thread.index & (count - 1)
                                      : (thread.index << layout.log2_lanes) / threads;
  }
};

// `values` is shared, with `rows` rows of a value for each thread. Leaves the sum of each item's
// lanes with its first lane, always added in the same order. The whole group must call it.
template <int Threads, class Real>
PYINTERP_DEVICE void sum_lanes(const Thread& thread, const Lane& lane, Real (*values)[Threads],
                               int rows = 1) {
  for (int step = lane.count / 2; step > 0; step /= 2) {
    thread.barrier();

    for (int r = 0; step > lane.index && r < rows; ++r) {
      values[r][thread.index] += values[r][thread.index + step * lane.spacing];
    }
  }
}

}  // namespace pyinterp::device
