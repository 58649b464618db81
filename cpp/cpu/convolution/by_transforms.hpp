// Winograd's method for wide layers: a matrix product at each point, between transformed tiles in
// which the phases of the fine array are further channels.
#pragma once

#include "cpu/convolution/packed_weights.hpp"
#include "plan/convolution/winograd.hpp"

namespace pyinterp::cpu::convolution {

class ByTransforms : public Convolver {
 public:
  using Convolver::Convolver;

  bool run(const Arrays& arrays) const override;

 private:
  class Worker;

  // At each point, the blocks of a tile as rows or its weights as panels.
  struct Matrices {
    std::byte* data;
    std::ptrdiff_t stride, point_stride;
  };

  std::int64_t points() const { return y_.points * x_.points; }
  // The point (1, 1). It holds the sum of the taps, and what is added there reaches a whole block.
  std::int64_t point_one() const { return y_.points > 1 ? x_.points + 1 : 1; }
  // The point at which the short phases of an axis have no weight, or their gradient no use.
  std::int64_t idle_point() const { return shape_.result == ConvolutionResult::fine ? 0 : 3; }
  std::int64_t blocks_in(const Box& box) const;
  std::int64_t columns(const Box& box, Loop channel) const;
  Matrices rows_of(const Box& box, Loop channel, std::byte* data) const;
  Matrices weights_of(const Box& box, std::byte* data) const;
  Box largest_box() const;
  std::byte* weight_tile(const Box& box, std::byte* all) const;

  // For a tile of the weight, with the taps that the short phases lack.
  PackedWeights packing() const;
  // False if the weights do not suit the method.
  bool read_weights(const Arrays& arrays, const Box& box, Transfer& transfer, std::byte* to) const;
  bool is_sparse(const Box& box, const Matrices& panels) const;

  // Each runs from the tile to the matrices, or the inverse way. False if that is inaccurate.
  bool transform_data(const Box& box, Loop channel, const TileView& tile, const Matrices& rows,
                      bool is_inverse) const;
  bool transform_weights(const Box& box, const TileView& tile, const Matrices& panels,
                         bool is_inverse) const;
  bool transform(TransformJob job, const Matrices& matrices,
                 std::initializer_list<PlaneLoop> loops) const;

  const WinogradAxis y_{shape_.axes[1], shape_.result}, x_{shape_.axes[2], shape_.result};
  const std::ptrdiff_t item_ = item_size(shape_.compute);
};

}  // namespace pyinterp::cpu::convolution
