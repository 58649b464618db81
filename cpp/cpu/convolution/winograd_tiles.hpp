// How the tiles of Winograd's method lie at its points, and the transforms to and from there.
#pragma once

#include "cpu/convolution/packed_weights.hpp"
#include "plan/convolution/winograd.hpp"

namespace pyinterp::cpu::convolution {

inline constexpr int kY = 1, kX = 2;

// Whether the array that has `channel` is cut into blocks, rather than read in windows.
inline bool is_in_blocks(const Shape& shape, Loop channel) {
  return (channel == kFineChannel) == (shape.result == ConvolutionResult::fine);
}

// At each point, the blocks of a tile as rows or its weights as panels.
struct Matrices {
  std::byte* data;
  std::ptrdiff_t stride, point_stride;
};

class WinogradTiles {
 public:
  WinogradTiles(const ConvolutionKernels& kernels, const Shape& shape, const Schedule& schedule)
      : kernels_(kernels), shape_(shape), schedule_(schedule) {}

  const ConvolutionKernels& kernels() const { return kernels_; }
  const Shape& shape() const { return shape_; }
  const Schedule& schedule() const { return schedule_; }
  const WinogradAxis& axis(int a) const { return a == kX ? x_ : y_; }
  std::int64_t points() const { return y_.points * x_.points; }
  // The point (1, 1). It holds the sum of the taps, and what is added there reaches a whole block.
  std::int64_t point_one() const { return y_.points > 1 ? x_.points + 1 : 1; }
  // The point at which the short phases of an axis have no weight, or their gradient no use.
  std::int64_t idle_point() const { return shape_.result == ConvolutionResult::fine ? 0 : 3; }

  std::int64_t blocks_in(const Box& box) const {
    return box[kBatch].size() * box[kPosition + kY].size() * shape_.axes[kY].dilation *
           box[kPosition + kX].size() * shape_.axes[kX].dilation;
  }

  std::int64_t columns(const Box& box, Loop channel) const {
    return box[channel].size() *
           (channel == kFineChannel ? shape_.axes[kY].stride * shape_.axes[kX].stride : 1);
  }

  Matrices rows_of(const Box& box, Loop channel, std::byte* data) const {
    const std::ptrdiff_t row = odd_cache_lines(columns(box, channel) * item_);
    return {data, row, odd_cache_lines(row * blocks_in(box))};
  }

  Matrices weights_of(const Box& box, std::byte* data) const {
    const std::ptrdiff_t panel = columns(box, source_channel(shape_)) * schedule_.panel * item_;
    return {data, panel,
            odd_cache_lines(panel * (columns(box, target_channel(shape_)) / schedule_.panel))};
  }

  Box largest_box() const {
    Box box;
    for (int l = 0; l < kLoops; ++l) box[l] = {0, schedule_.tile[l]};
    return box;
  }

  std::int64_t weight_number(const Box& box) const {
    std::int64_t number = box[kGroup].begin;
    for (const Loop l : {kCoarseChannel, kFineChannel}) {
      number = number * divide_up(schedule_.extents[l], schedule_.tile[l]) +
               box[l].begin / schedule_.tile[l];
    }
    return number;
  }

  std::byte* weight_tile(const Box& box, std::byte* all) const {
    return all + weight_number(box) * points() * weights_of(largest_box(), nullptr).point_stride;
  }

  // For a tile of the weight, with the taps that the short phases lack.
  PackedWeights packing() const;
  TileView read_weights(const Arrays& arrays, const Box& box, Transfer& transfer) const;

  // Calls use(offset, channel, columns) for each vector of the target's channels in such a tile.
  // The phases of a fine result are outputs of their own.
  template <class Use>
  void for_each_column(const Box& box, const TileView& tile, Use use) const {
    const bool is_fine = shape_.result == ConvolutionResult::fine;
    const Loop source = source_channel(shape_), target = target_channel(shape_);
    const Axis &rows = shape_.axes[kY], &columns = shape_.axes[kX];
    const std::int64_t y_phases = is_fine ? rows.stride : 1,
                       x_phases = is_fine ? columns.stride : 1;
    const std::ptrdiff_t y = tile.strides[kFirstAxis + kY], x = tile.strides[kFirstAxis + kX];
    for (std::int64_t c = 0; c < box[target].size(); c += schedule_.lanes) {
      const std::ptrdiff_t first =
          c / schedule_.panel * tile.strides[target - kGroup] + c % schedule_.panel * item_;
      for (std::int64_t i = 0; i < y_phases; ++i) {
        for (std::int64_t j = 0; j < x_phases; ++j) {
          const WeightColumns taps{{divide_up(rows.kernel - i, y_phases), y * y_phases, 0},
                                   {divide_up(columns.kernel - j, x_phases), x * x_phases, 0},
                                   box[source].size(),
                                   tile.strides[source - kGroup]};
          use(first + i * y + j * x, c, taps);
        }
      }
    }
  }

  // Between a tile and its matrices.
  void transform_data(const Box& box, Loop channel, const TileView& tile, const Matrices& rows,
                      Direction direction, std::byte* squares = nullptr) const;
  void transform_weights(const Box& box, const TileView& tile, const Matrices& panels,
                         Direction direction) const;

 private:
  void transform(TransformJob job, const Matrices& matrices,
                 std::initializer_list<StridedLoop> loops) const;

  const ConvolutionKernels& kernels_;
  const Shape& shape_;
  const Schedule& schedule_;
  const WinogradAxis y_{shape_.axes[kY], shape_.result}, x_{shape_.axes[kX], shape_.result};
  const std::ptrdiff_t item_ = item_size(shape_.compute);
};

}  // namespace pyinterp::cpu::convolution
