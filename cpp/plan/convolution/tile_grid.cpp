#include "plan/convolution/tile_grid.hpp"

#include <algorithm>

#include "plan/checks.hpp"

namespace pyinterp::plan::convolution {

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

}  // namespace pyinterp::plan::convolution
