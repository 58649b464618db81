#include "cpu/convolution/plane_weights.hpp"

#include <algorithm>
#include <cstring>

namespace pyinterp::cpu::convolution {

PlaneWeights::PlaneWeights(const Shape& shape, const Schedule& schedule, const PlaneLayout& layout)
    : shape_(shape),
      schedule_(schedule),
      layout_(layout),
      group_stride_(layout.weight_bytes * divide_up(schedule.extents[target_channel(shape)],
                                                    schedule.tile[target_channel(shape)])),
      items_(shape.groups * group_stride_) {}

bool PlaneWeights::pack(const Block& weights, const Box& box) const {
  return shape_.compute == DType::float32 ? pack_as<float>(weights, box)
                                          : pack_as<double>(weights, box);
}

// Rows past the last channel repeat it.
template <class Real>
bool PlaneWeights::pack_as(const Block& weights, const Box& box) const {
  const auto [rows, row_stride] = weights.dims[target_channel(shape_) - kGroup];
  const auto [depth, depth_stride] = weights.dims[source_channel(shape_) - kGroup];
  const auto offset_of = [&](const TapIndex& tap) {
    return tap[0] * weights.dims[kFirstAxis].stride + tap[1] * weights.dims[kFirstAxis + 1].stride +
           tap[2] * weights.dims[kFirstAxis + 2].stride;
  };
  std::vector<std::ptrdiff_t> offsets;
  offsets.reserve(layout_.weight_bytes / sizeof(Real) / schedule_.extents[source_channel(shape_)]);
  for (const BlockPlan& plan : layout_.block_plans) {
    const PlaneBlock& block = plan.block;
    for (const TapIndex& tap : layout_.row_sets[plan.row_set].taps) {
      for (int r = 0; r < block.rows; ++r) {
        offsets.push_back(std::min<std::ptrdiff_t>(block.channels[r], rows - 1) * row_stride +
                          offset_of(plan.first_taps[r]) + offset_of(tap));
      }
    }
  }
  bool are_finite = true;
  for (std::int64_t g = 0; g < box[kGroup].size(); ++g) {
    std::byte* const group = of(box[kGroup].begin + g, box);
    const std::int64_t first = box[source_channel(shape_)].begin;
    for (std::ptrdiff_t c = 0; c < depth; ++c) {
      const std::byte* const from = weights.data + g * weights.dims[0].stride + c * depth_stride;
      const std::ptrdiff_t* next = offsets.data();
      for (const PlaneBlock& block : layout_.blocks) {
        const std::ptrdiff_t count = block.taps * block.rows;
        Real* const to = reinterpret_cast<Real*>(group + block.weights) + (first + c) * count;
#pragma GCC unroll 4
        for (std::ptrdiff_t i = 0; i < count; ++i)
          std::memcpy(to + i, from + *next++, sizeof(Real));
      }
    }
    for (const PlaneBlock& block : layout_.blocks) {
      const std::ptrdiff_t bytes = block.taps * block.rows * sizeof(Real);
      are_finite &=
          all_finite(shape_.compute, group + block.weights + first * bytes, depth * bytes);
    }
  }
  return are_finite;
}

}  // namespace pyinterp::cpu::convolution
