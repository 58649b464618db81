// Adds the overlapping parts of patches.
#pragma once

#include "cpu/transfer/copies.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// The last vector of a row adds zeros to the items past its end.
template <class Real>
void add_rows(const CopyJob& job) {
  using V = Vector<Real>;
  const StridedLoop across = job.across;
  const Index bytes = job.along.size * sizeof(Real), last = (bytes - 1) & -kVectorBytes;
  Ints offsets;
  for (int lane = 0; lane < kLanes<std::int32_t>; ++lane) offsets[lane] = 4 * lane;
  const Ints inside = offsets < static_cast<std::int32_t>(bytes - last);
  for_each_outer(job, [&](const std::byte* from, std::byte* to) PYINTERP_LAMBDA {
    for (Index row = 0; row < across.size;
         ++row, from += across.source_stride, to += across.target_stride) {
      for (Index at = 0; at < last; at += kVectorBytes)
        store(to + at, load<V>(to + at) + load<V>(from + at));
      store(to + last, load<V>(to + last) + V(load<Ints>(from + last) & inside));
    }
  });
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
