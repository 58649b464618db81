// The arrays of a resize, and the order in which its tiles are numbered.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "cpu/block.hpp"
#include "plan/dims.hpp"

namespace pyinterp::cpu {

using TileIndex = std::array<std::int64_t, plan::kMaxRank>;

class ResizeTiles {
 public:
  ResizeTiles(const ResizeProblem& problem, const std::vector<plan::Dim>& dims)
      : source(problem.source.dtype, problem.source.byte_swapped, dims.size()),
        target(problem.target.dtype, problem.target.byte_swapped, dims.size()) {
    for (int d = source.rank - 1; d >= 0; --d) {
      source.dims[d] = {dims[d].source_size, dims[d].source_stride};
      target.dims[d] = {dims[d].target_size, dims[d].target_stride};
      order_[source.rank - 1 - d] = d;
      count_ *= counts_[d] = dims[d].tile_count();
    }
  }

  // For a dim whose tables are not kept. One that is built then serves all the tiles that need it.
  void change_last(int dim) {
    *std::remove(order_.begin(), order_.begin() + source.rank, dim) = dim;
  }

  std::int64_t count() const { return count_; }
  // The dims, the fastest-changing first.
  std::span<const int> order() const { return std::span(order_).first(source.rank); }

  TileIndex index(std::int64_t number) const {
    TileIndex index;
    for (const int d : order()) {
      index[d] = number % counts_[d];
      number /= counts_[d];
    }
    return index;
  }

  Block source, target;  // with no data

 private:
  std::array<int, plan::kMaxRank> order_;
  TileIndex counts_;
  std::int64_t count_ = 1;
};

}  // namespace pyinterp::cpu
