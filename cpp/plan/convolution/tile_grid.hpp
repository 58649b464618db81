// The tiles along some of the loops, numbered with the last of them changing fastest.
#pragma once

#include <vector>

#include "plan/convolution/schedule.hpp"

namespace pyinterp::plan::convolution {

class TileGrid {
 public:
  TileGrid(const Schedule& schedule, const std::vector<int>& loops);

  std::int64_t count() const { return count_; }
  // Sets the ranges of those loops.
  void place(std::int64_t number, Box& box) const;

 private:
  struct Cut {
    int loop;
    std::int64_t extent, tile, count;
  };
  std::vector<Cut> cuts_;
  std::int64_t count_ = 1;
};

}  // namespace pyinterp::plan::convolution
