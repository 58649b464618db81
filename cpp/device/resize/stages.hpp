// Splits a resize into stages, each of which is one launch. Pure functions.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "plan/dims.hpp"

namespace pyinterp::device {

struct StageTable {
  plan::WeightTable<double> table;
  int longest_row;
};

// Strides count items.
struct StageDim {
  std::int64_t source_size, target_size;
  std::int64_t source_stride, target_stride;
  std::shared_ptr<const StageTable> weights;  // null if the stage only carries this dim
};

// Every stage but the last writes a packed intermediate.
struct Stage {
  std::vector<StageDim> dims;
  bool is_tiled;  // else it has one resized axis

  std::int64_t targets() const;
};

// The dims' strides count items.
std::vector<Stage> split_into_stages(const std::vector<plan::Dim>& dims);

}  // namespace pyinterp::device
