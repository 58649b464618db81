// The weights of the method by positions, in the order in which its blocks read them.
#pragma once

#include "cpu/convolution/plane_layout.hpp"

namespace pyinterp::cpu::convolution {

class PlaneWeights {
 public:
  PlaneWeights(const Shape& shape, const Schedule& schedule, const PlaneLayout& layout);

  // `weights` are the box's, in the compute type. Returns whether all are finite.
  bool pack(const Block& weights, const Box& box) const;

  // Those of one group, for the box's target channels.
  std::byte* of(std::int64_t group, const Box& box) const {
    const Loop channel = target_channel(shape_);
    return items_.data() + group * group_stride_ +
           box[channel].begin / schedule_.tile[channel] * layout_.weight_bytes;
  }
  std::ptrdiff_t group_stride() const { return group_stride_; }

 private:
  template <class Real>
  bool pack_as(const Block& weights, const Box& box) const;

  const Shape& shape_;
  const Schedule& schedule_;
  const PlaneLayout& layout_;
  std::ptrdiff_t group_stride_;
  plan::AlignedBytes items_;
};

}  // namespace pyinterp::cpu::convolution
