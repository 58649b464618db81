// The loop over tiles that all methods share.
#pragma once

#include <functional>

#include "cpu/convolution/line_list.hpp"
#include "cpu/transfer/transfer.hpp"
#include "plan/convolution/tile_grid.hpp"

namespace pyinterp::cpu::convolution {

using namespace plan::convolution;
using plan::divide_down;
using plan::divide_up;
using plan::Range;
using plan::round_up;

static_assert(kArrayRank == kTileRank && kAxes <= kMaxSplits);

inline const ConvolutionKernels& kernels_for(const Kernels& kernels, DType compute) {
  return compute == DType::float32 ? *kernels.float_convolutions : *kernels.double_convolutions;
}

using Ranges = std::array<Range, kAxes>;

inline Ranges positions_of(const Box& box) {
  return {box[kPosition], box[kPosition + 1], box[kPosition + 2]};
}

// Parts of the result, whose positions are its own indices. The loops that are summed over play no
// part in them.
using Regions = std::vector<Box>;

// What the box's taps join to `positions` of the other array, in the one that has `channel`.
inline Ranges window_in(const Shape& shape, Loop channel, const Box& box, Ranges positions) {
  for (int a = 0; a < kAxes; ++a) {
    const Axis& axis = shape.axes[a];
    const Range window = channel == kFineChannel ? axis.fine_window(positions[a], box[kTap + a])
                                                 : axis.coarse_window(positions[a], box[kTap + a]);
    positions[a] = window.size() > 0 ? window : Range{0, 0};
  }
  return positions;
}

// The arrays of one call, with the dims of their Operands.
struct Arrays {
  Block coarse, fine, weight;
  const std::byte* bias;  // may be null; readable for a whole tile past its end
  std::ptrdiff_t bias_item;

  const Block& with(Loop channel) const { return channel == kFineChannel ? fine : coarse; }

  // The part of each in a box. `window` takes the place of the box's positions.
  Block data_in(const Box& box, Loop channel, const Ranges& window) const;
  Block weight_in(const Box& box) const;
  const std::byte* bias_in(const Box& box) const;
};

class TileWorker;

// What the methods have in common.
class Convolver {
 public:
  Convolver(const Kernels& kernels, const Shape& shape, const Schedule& schedule);
  virtual ~Convolver() = default;

  const Kernels& kernels() const { return kernels_; }
  const Shape& shape() const { return shape_; }
  const Schedule& schedule() const { return schedule_; }

  // Computes the `wanted` regions at least, or everything if there are none. Only a method that
  // `is_exact` may be given any. The others return the regions that they leave to such a one.
  virtual Regions run(const Arrays& arrays, const Regions& wanted) const = 0;

 protected:
  // Returns the regions in which the workers gave way.
  Regions for_each_tile(
      const Regions& wanted, std::size_t sums_bytes,
      const std::function<std::unique_ptr<TileWorker>(Scratch&)>& make_worker) const;

  // Calls pack(box, transfer) for each tile of the weight's groups and channels, with all its taps.
  void for_each_weight_tile(const std::function<void(const Box&, Transfer&)>& pack) const;

  const Kernels& kernels_;
  const Shape shape_;
  const Schedule schedule_;

 private:
  std::vector<Box> tasks_in(const Regions& wanted) const;

  TileGrid tasks_, steps_;
};

// One thread's state. A tile of the result is started, added to once for each tile of the summed
// loops, and finished. Until then it lies in `sums`, in a layout of the worker's choice.
class TileWorker {
 public:
  virtual ~TileWorker() = default;
  virtual void start(const Box& box, std::byte* sums) = 0;
  // `next` is likely the box of the next call.
  virtual void add(const Box& box, const Box& next, bool is_last, std::byte* sums) = 0;
  virtual void finish(const Box& box, std::byte* sums) = 0;

  Regions given_way;

 protected:
  TileWorker(const Convolver& method, const Arrays& arrays, Scratch& scratch)
      : shape_(method.shape()),
        schedule_(method.schedule()),
        arrays_(arrays),
        scratch_(scratch),
        transfer_(method.kernels(), shape_.compute, scratch),
        products_(kernels_for(method.kernels(), shape_.compute)) {}

  const Shape& shape_;
  const Schedule& schedule_;
  const Arrays& arrays_;
  Scratch& scratch_;
  Transfer transfer_;
  const ConvolutionKernels& products_;
  const std::ptrdiff_t item_ = item_size(shape_.compute);
  const bool is_fine_ = shape_.result == ConvolutionResult::fine;
  const bool is_weight_ = shape_.result == ConvolutionResult::weight;
};

// A part of an array in the compute type, as a tile.
TileView view_of(const Block& block);

// target += source, in the compute type.
void add_items(DType compute, const std::byte* source, std::byte* target, std::size_t bytes);

bool all_finite(DType compute, const std::byte* items, std::size_t bytes);

}  // namespace pyinterp::cpu::convolution
