// A pass that copies: each target row is one source row, bit for bit.
#pragma once

#include "cpu/kernels.hpp"
#include "cpu/separable/blend_rows.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Moves rows of at least `Size` bytes, that many at a time. A row with no tap is left as it is.
template <int Size>
void select_rows_in_blocks(const PassJob& shared_job, Index bytes) {
  const PassJob job = shared_job;  // a copy, which no store can alias
  constexpr int kMove = Size < kVectorBytes ? Size : kVectorBytes;
  for (Index b = 0; b < job.batch; ++b) {
    const std::byte* const source = job.source + b * job.source_batch_stride;
    std::byte* target = job.target + b * job.target_batch_stride;
    for (int t = 0; t < job.table.targets; ++t, target += job.target_stride) {
      const int tap = job.table.begin[t];
      if (tap == job.table.begin[t + 1]) continue;
      const std::byte* const row = source + job.table.sources[tap] * job.source_stride;
      for_each_block<Size>(bytes, [&](Index i) {
        PYINTERP_UNROLL
        for (int k = 0; k < Size; k += kMove) {
          store(target + i + k, load<Vector<std::uint8_t, kMove>>(row + i + k));
        }
      });
    }
  }
}

inline void select_rows(const PassJob& job) {
  const Index bytes = job.width * kItemSizes[static_cast<int>(job.source_dtype)];
  if (bytes >= 2 * kVectorBytes) return select_rows_in_blocks<2 * kVectorBytes>(job, bytes);
  if (bytes >= 16) return select_rows_in_blocks<16>(job, bytes);
  if (bytes >= 8) return select_rows_in_blocks<8>(job, bytes);
  if (bytes >= 4) return select_rows_in_blocks<4>(job, bytes);
  if (bytes >= 2) return select_rows_in_blocks<2>(job, bytes);
  select_rows_in_blocks<1>(job, bytes);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
