// How the products on channels want weights: by group, panel, tap, source channel and lane.
#pragma once

#include <cstring>

#include "cpu/convolution/tiles.hpp"

namespace pyinterp::cpu::convolution {

class PackedWeights {
 public:
  // `sizes` are those of a tile, or of the whole weight.
  PackedWeights(const Shape& shape, const Schedule& schedule, const Sizes& sizes)
      : lanes_{dim_of(target_channel(shape)), schedule.panel, item_size(shape.compute)},
        has_idle_lanes_(schedule.extents[target_channel(shape)] % schedule.lanes != 0) {
    const Loop source = source_channel(shape);
    strides_[dim_of(source)] = lanes_.factor * lanes_.inner_stride;
    bytes_ = odd_cache_lines(strides_[dim_of(source)] * sizes[source]);
    for (int a = kAxes - 1; a >= 0; --a) {
      strides_[kFirstAxis + a] = bytes_;
      bytes_ *= sizes[kTap + a];
    }
    strides_[lanes_.dim] = odd_cache_lines(bytes_);
    bytes_ = panel_stride() * divide_up(sizes[target_channel(shape)], lanes_.factor);
    strides_[dim_of(kGroup)] = bytes_;
    bytes_ *= sizes[kGroup];
  }

  std::size_t bytes() const { return bytes_; }
  std::ptrdiff_t panel_stride() const { return strides_[lanes_.dim]; }

  // Idle lanes are multiplied too, and stale subnormals in them would be slow.
  void prepare(std::byte* data) const {
    if (has_idle_lanes_) std::memset(data, 0, bytes_);
  }

  TileView view(std::byte* data) const { return {data, strides_, {lanes_}, 1}; }

  // A box of the whole weight.
  TileView view(std::byte* data, const Box& box) const {
    for (int d = 0; d < kArrayRank; ++d) {
      const std::int64_t first = box[d < kFirstAxis ? kGroup + d : kTap + d - kFirstAxis].begin;
      data += (d == lanes_.dim ? first / lanes_.factor : first) * strides_[d];
    }
    return view(data);
  }

 private:
  static int dim_of(Loop loop) { return loop - kGroup; }

  Split lanes_;
  bool has_idle_lanes_;
  std::array<std::ptrdiff_t, kArrayRank> strides_{};
  std::ptrdiff_t bytes_;
};

}  // namespace pyinterp::cpu::convolution
