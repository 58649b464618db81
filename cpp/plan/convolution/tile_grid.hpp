// The tiles along some of the loops, numbered with the last of them changing fastest.
#pragma once

#include <vector>

#include "plan/convolution/schedule.hpp"

namespace pyinterp::plan::convolution {

// Makes `hull` cover `box` too.
void widen(Box& hull, const Box& box);

class TileGrid {
 public:
  TileGrid(const Schedule& schedule, const std::vector<int>& loops);

  std::int64_t count() const { return count_; }
  // Sets the ranges of those loops.
  void place(std::int64_t number, Box& box) const;
  // The numbers of the tiles that overlap a box, which lies within the extents.
  std::vector<std::int64_t> meeting(const Box& box) const;

 private:
  struct Cut {
    int loop;
    std::int64_t extent, tile, count;
  };
  std::vector<Cut> cuts_;
  std::int64_t count_ = 1;
};

}  // namespace pyinterp::plan::convolution
