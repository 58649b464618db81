// Depthwise layers that double a row. With four taps or fewer in a phase, the loops of the general
// product would cost more than its arithmetic, and all the weights fit in registers.
#pragma once

#include "cpu/convolution/plane_stores.hpp"
#include "cpu/convolution/prefetching.hpp"
#include "cpu/convolution/registers.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, int Taps>
struct HeldTaps {
  using V = Vector<Real>;
  V weights[Taps];
  const std::byte* places[Taps];

  PYINTERP_INLINE HeldTaps(const PlaneJob& job, const PlaneBlock& phase) {
    PYINTERP_UNROLL
    for (int t = 0; t < Taps; ++t) {
      weights[t] = load_broadcast<Real>(job.weights + phase.weights + t * sizeof(Real));
      places[t] = opaque(job.source + phase.places[t]);
    }
  }

  PYINTERP_INLINE V added_to(V sum, Index at) {
    PYINTERP_UNROLL
    for (int t = 0; t < Taps; ++t) sum = multiply_add(weights[t], load<V>(places[t] + at), sum);
    return sum;
  }
};

template <class Real, int EvenTaps, int OddTaps>
void double_spots(const PlaneJob& job, const PlaneBlock* phases, const PlaneSpot* spot,
                  const PlaneSpot* last) {
  using V = Vector<Real>;
  HeldTaps<Real, EvenTaps> even(job, phases[0]);
  HeldTaps<Real, OddTaps> odd(job, phases[1]);
  const V bias = job.bias ? load_broadcast<Real>(job.bias) : V{};
  std::byte* const plane = job.target + phases->planes[0];
  for (; spot != last; ++spot) {
    V sums[2] = {even.added_to(bias, spot->source), odd.added_to(bias, spot->source)};
    if (spot->is_whole) [[likely]] {
      store_woven<2>(plane + spot->target, sums);
    } else if (!phases->cropped_rows[spot->ends]) {
      store_woven<2>(plane + spot->target, sums, spot->bytes);
    }
  }
}

// Null unless the taps are those of a kernel of 3 or 4.
template <class Real>
PYINTERP_INLINE auto doubling_kernel(const PlaneBlock* phases) {
  const auto have = [&](Index even, Index odd) PYINTERP_LAMBDA {
    return phases[0].rows == 1 && phases[0].taps == even && phases[1].taps == odd;
  };
  return have(4, 4)   ? double_spots<Real, 4, 4>
         : have(2, 4) ? double_spots<Real, 2, 4>
         : have(4, 2) ? double_spots<Real, 4, 2>
         : have(1, 2) ? double_spots<Real, 1, 2>
         : have(2, 1) ? double_spots<Real, 2, 1>
         : have(2, 2) ? double_spots<Real, 2, 2>
                      : nullptr;
}

// False, with nothing done, if the job is of another kind.
template <class Real>
PYINTERP_INLINE bool double_rows(const PlaneJob& job) {
  if (job.weaves != 2 || job.channels != 1 || job.block_count > 4) return false;
  const PlaneBlock *const upper = job.blocks, *const lower = job.blocks + job.block_count - 2;
  const auto for_upper = doubling_kernel<Real>(upper), for_lower = doubling_kernel<Real>(lower);
  if (!for_upper || !for_lower || lower->channels[0] != 0) return false;
  // The two rows take turns, so that the result is written nearly in its order.
  constexpr Index kTurn = 16;
  for (Index done = 0, count; done < job.spot_count; done += count) {
    count = min(kTurn, job.spot_count - done);
    prefetch_during(count * job.block_count * upper->taps, *job.upcoming);
    const PlaneSpot* const spots = job.spots + done;
    for_upper(job, upper, spots, spots + count);
    if (lower != upper) for_lower(job, lower, spots, spots + count);
  }
  return true;
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
