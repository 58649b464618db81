// The vectors of positions in a tile of the method by positions.
#pragma once

#include "cpu/convolution/plane_layout.hpp"

namespace pyinterp::cpu::convolution {

class PlaneSpots {
 public:
  PlaneSpots(const Shape& shape, const Schedule& schedule, const PlaneLayout& layout)
      : shape_(shape), schedule_(schedule), layout_(layout) {}

  // The list lasts until the next call, and is made again only if the box lies differently.
  std::span<const PlaneSpot> list(const Box& box);

 private:
  struct Extent {
    std::int64_t batch, slices, rows, row_bytes;
    int ends;

    bool operator==(const Extent&) const = default;
  };

  Extent extent_of(const Box& box) const;

  const Shape& shape_;
  const Schedule& schedule_;
  const PlaneLayout& layout_;
  Extent listed_{};
  std::vector<PlaneSpot> spots_;
};

}  // namespace pyinterp::cpu::convolution
