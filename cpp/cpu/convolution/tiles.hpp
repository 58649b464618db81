// The loop over tiles that both methods share.
#pragma once

#include <functional>

#include "cpu/convolution/transfer.hpp"
#include "plan/convolution/schedule.hpp"

namespace pyinterp::cpu::convolution {

// The arrays of one call, with the dims of their Operands.
struct Arrays {
  Block coarse, fine, weight;
  const std::byte* bias;  // may be null; readable for a whole tile past its end

  // The part of each in a box. `window` takes the place of the box's positions.
  Block coarse_in(const Box& box, const std::array<Range, kAxes>& window) const;
  Block fine_in(const Box& box, const std::array<Range, kAxes>& window) const;
  Block weight_in(const Box& box) const;
};

// One thread's state. A tile of the result is started, added to once for each tile of the summed
// loops, and finished. Until then it lies in `sums`, in a layout of the worker's choice.
class TileWorker {
 public:
  virtual ~TileWorker() = default;
  virtual void start(const Box& box, std::byte* sums) = 0;
  virtual void add(const Box& box, std::byte* sums) = 0;
  virtual void finish(const Box& box, std::byte* sums) = 0;
};

class TileLoop {
 public:
  TileLoop(const Shape& shape, const Schedule& schedule);

  void run(std::size_t sums_bytes,
           const std::function<std::unique_ptr<TileWorker>(Scratch&)>& make_worker) const;

 private:
  DType compute_;
  std::int64_t parts_;
  double cycles_;
  TileGrid tasks_, steps_;
};

// Calls pack(box, transfer) for each tile of the weight's groups and channels, with all its taps.
void for_each_weight_tile(const Kernels& kernels, const Shape& shape, const Schedule& schedule,
                          const std::function<void(const Box&, Transfer&)>& pack);

}  // namespace pyinterp::cpu::convolution
