// How labels of one dtype are voted on, and become results of another.
#pragma once

#include <cstddef>

#include "cpu/kernels.hpp"
#include "plan/label/rules.hpp"
#include "pyinterp/double_double.hpp"

namespace pyinterp::cpu {

// Everything is in native byte order, and contiguous.
struct LabelDTypes {
  DType source, target;
  plan::LabelRules rules;
  std::byte fill_item[8];  // in the target's dtype
  Convert widen, narrow;   // to and from a type that holds both; null where that changes nothing

  static LabelDTypes describe(const Kernels& kernels, DType source, DType target, DoubleDouble fill,
                              float nan_limit);

  void convert(const std::byte* winners, std::byte* results, std::ptrdiff_t count) const;

  // No label can stand for a foreign fill value. So the vote is held again with another
  // `fill_result`, and the fill value has won wherever the two differ.
  plan::LabelRules rules_of_recount() const;
  void restore_fill(const std::byte* winners, const std::byte* recounted, std::byte* results,
                    std::ptrdiff_t count) const;
};

}  // namespace pyinterp::cpu
