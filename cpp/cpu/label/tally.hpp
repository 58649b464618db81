// One vote among any number of labels, in a hash table. The vector kernels leave to it what they
// cannot decide, so nothing here is inline.
#pragma once

#include <cstddef>

#include "plan/label/rules.hpp"

namespace pyinterp::cpu {

struct LabelTap {
  std::ptrdiff_t offset;  // in bytes
  double weight;
};

class Tally {
 public:
  // Borrows this thread's table.
  explicit Tally(const plan::LabelRules& rules);
  ~Tally();
  Tally(const Tally&) = delete;

  // Weights are above zero.
  void add(plan::Label label, double weight);
  // The items at `taps`, whose weights are multiplied by `weight`.
  void add_taps(const std::byte* items, const LabelTap* taps, std::ptrdiff_t count, double weight,
                bool byte_swapped = false);

  // Returns the winner, and starts a new vote.
  plan::Label elect(double fill_weight);

 private:
  struct Table;
  const plan::LabelRules& rules_;
  Table& table_;
};

}  // namespace pyinterp::cpu
