#include "cpu/convolution/plane_spots.hpp"

#include <algorithm>
#include <utility>

namespace pyinterp::cpu::convolution {

std::span<const PlaneSpot> PlaneSpots::list(const Box& box) {
  const Extent extent = extent_of(box);
  if (std::exchange(listed_, extent) != extent) {
    const auto &from = layout_.source, &to = layout_.target;
    const std::int64_t vector = schedule_.lanes * item_size(shape_.compute),
                       step = layout_.weaves * vector;
    const std::int64_t rows = extent.batch * extent.slices * extent.rows;
    spots_.assign(rows * divide_up(extent.row_bytes, step) + kMostSpots, {});
    PlaneSpot* spot = spots_.data();
    for (std::int64_t n = 0; n < extent.batch; ++n) {
      for (std::int64_t z = 0; z < extent.slices; ++z) {
        for (std::int64_t y = 0; y < extent.rows; ++y) {
          const auto row_in = [&](const PlaneTile& tile) {
            return n * tile.view.strides[0] + z * tile.position_strides[0] +
                   y * tile.position_strides[1];
          };
          const std::uint8_t ends =
              extent.ends & ((z + 1 == extent.slices) + 2 * (y + 1 == extent.rows));
          std::int32_t source = row_in(from);
          for (std::int64_t at = 0; at < extent.row_bytes; at += step, source += vector) {
            const std::int16_t bytes = std::min(step, extent.row_bytes - at);
            *spot++ = {row_in(to) + at, source, bytes, bytes == step && ends == 0, ends};
          }
        }
      }
    }
  }
  return {spots_.data(), spots_.size() - kMostSpots};
}

PlaneSpots::Extent PlaneSpots::extent_of(const Box& box) const {
  const std::int64_t item = item_size(shape_.compute);
  const Range z = box[kPosition], y = box[kPosition + 1], x = box[kPosition + 2];
  if (!schedule_.writes_rows) {
    const std::int64_t slice =
        (y.size() - 1) * layout_.target.view.strides[kFirstAxis + 1] + x.size() * item;
    return {box[kBatch].size(), z.size(), 1, round_up(slice, schedule_.lanes * item), 0};
  }
  const std::int64_t width =
      layout_.weaves > 1
          ? std::min(layout_.weaves * x.end, shape_.axes[2].fine) - layout_.weaves * x.begin
          : x.size();
  const auto ends = [&](int a) {
    return shape_.result == ConvolutionResult::fine &&
           box[kPosition + a].end * shape_.axes[a].stride > shape_.axes[a].fine;
  };
  return {box[kBatch].size(), z.size(), y.size(), width * item, ends(0) + 2 * ends(1)};
}

}  // namespace pyinterp::cpu::convolution
