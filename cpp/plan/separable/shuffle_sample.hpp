// A stretch from the middle of an axis, on which the scheduler tries the forms of shuffle.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "plan/dims.hpp"
#include "plan/separable/shuffle_table.hpp"

namespace pyinterp::plan {

class ShuffleSample {
 public:
  // It serves all the forms that have this one's channels, target items and vectors.
  static std::shared_ptr<ShuffleSample> of(const Dim& dim, const ShuffleForm& form);
  ShuffleSample(const Dim& dim, const ShuffleForm& form);

  // For each vector.
  double steps(const ShuffleForm& form);
  // Never more than that, and known without counting.
  double fewest_steps(const ShuffleForm& form) const;

  std::size_t bytes() const;

 private:
  std::vector<std::int32_t> begin_, sources_;
  double lane_taps_;  // the mean
  std::vector<std::pair<ShuffleForm, double>> counted_;
};

}  // namespace pyinterp::plan
