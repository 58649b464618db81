// Storing the sums of planes, with the phases of a row woven together.
#pragma once

#include "cpu/convolution/kernels.hpp"
#include "cpu/convolution/prefetching.hpp"
#include "cpu/simd/weave.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Stores the first `bytes` of the items of `phases`, taken in turn.
template <int Phases, class V>
PYINTERP_INLINE void store_woven(std::byte* to, const V* phases,
                                 Index bytes = Phases * kVectorBytes) {
  V values[Phases];
  weave_all<Phases>(phases, values);
  prefetch_ahead_of(to, Phases * kVectorBytes);
  V rest = values[0];
  PYINTERP_UNROLL
  for (int p = 1; p <= Phases; ++p, to += kVectorBytes) {
    if (bytes < p * kVectorBytes) break;
    store(to, rest);
    rest = values[p % Phases];
  }
  if (bytes & (kVectorBytes - 1)) store_first(to, Words(rest), bytes);
}

// Writes the spots that have a bit in `chosen`, whole or not. `sums` are by spot, row and phase.
template <class Real, int Phases>
[[gnu::noinline]] void write_spots(const PlaneJob& job, const PlaneBlock& block,
                                   const PlaneSpot* spots, unsigned chosen, Vector<Real>* sums) {
  const bool adds = Phases == 1 && job.first_channel > 0;
  const int rows = block.rows;
  for (int r = 0; r < rows && block.channels[r] < job.target_channels; ++r) {
    std::byte* const plane = job.target + block.planes[r];
    for (unsigned left = chosen; left != 0; left &= left - 1) {
      const int v = __builtin_ctz(left);
      if (block.cropped_rows[spots[v].ends] >> r & 1) continue;
      Vector<Real>* const phases = sums + (v * rows + r) * kMostWoven;
      if (adds) phases[0] += load<Vector<Real>>(plane + spots[v].target);
      store_woven<Phases>(plane + spots[v].target, phases, spots[v].bytes);
    }
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
