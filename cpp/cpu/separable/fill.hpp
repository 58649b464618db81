// The value beyond a constant boundary, as a tile's passes use it.
#pragma once

#include <vector>

#include "cpu/block.hpp"
#include "plan/separable/schedule.hpp"

namespace pyinterp::cpu {

// One value, or one for each index of the dims that are carried along.
struct Fill {
  const DoubleDouble* first;
  const std::vector<plan::Dim>* dims = nullptr;  // for their `fill_stride`, if there are several
  double scale = 1;

  bool is_zero() const { return !dims && *first == 0; }
  Fill from(int dim, std::ptrdiff_t index) const {
    return {dims ? first + index * (*dims)[dim].fill_stride : first, dims, scale};
  }

  // Calls use(part, value) for the parts of `block` that each have one value.
  template <class Use>
  void for_each_part(const Block& block, Use use, int dim = 0) const {
    while (dims && dim < block.rank && (*dims)[dim].fill_stride == 0) ++dim;
    if (!dims || dim == block.rank)
      return use(block, DoubleDouble{first->high * scale, first->low * scale});
    for (std::ptrdiff_t i = 0; i < block.dims[dim].size; ++i)
      from(dim, i).for_each_part(block.slice(dim, i, 1), use, dim + 1);
  }
};

}  // namespace pyinterp::cpu
