#include "plan/convolution/tile_grid.hpp"

#include <algorithm>
#include <utility>

#include "plan/checks.hpp"

namespace pyinterp::plan::convolution {

void widen(Box& hull, const Box& box) {
  for (int l = 0; l < kLoops; ++l)
    hull[l] = {std::min(hull[l].begin, box[l].begin), std::max(hull[l].end, box[l].end)};
}

TileGrid::TileGrid(const Schedule& schedule, const std::vector<int>& loops) {
  for (const int loop : loops) {
    const std::int64_t extent = schedule.extents[loop], tile = schedule.tile[loop];
    cuts_.insert(cuts_.begin(), {loop, extent, tile, divide_up(extent, tile)});
    require(!__builtin_mul_overflow(count_, cuts_.front().count, &count_),
            "a convolution has too many terms");
  }
}

void TileGrid::place(std::int64_t number, Box& box) const {
  for (const Cut& cut : cuts_) {
    std::int64_t begin = 0;
    if (cut.count > 1) begin = number % cut.count * cut.tile, number /= cut.count;
    box[cut.loop] = {begin, std::min(begin + cut.tile, cut.extent)};
  }
}

std::vector<std::int64_t> TileGrid::meeting(const Box& box) const {
  std::vector<std::int64_t> numbers{0};
  std::int64_t stride = 1;
  for (const Cut& cut : cuts_) {
    const Range range = box[cut.loop];
    for (const std::int64_t inner : std::exchange(numbers, {})) {
      for (std::int64_t i = range.begin / cut.tile; i * cut.tile < range.end; ++i)
        numbers.push_back(i * stride + inner);
    }
    stride *= cut.count;
  }
  return numbers;
}

}  // namespace pyinterp::plan::convolution
