// The short ranks of the taps of a vector of points, for a vote that has a tie.
#pragma once

#include "cpu/label/lanes.hpp"
#include "cpu/point/locate.hpp"
#include "plan/label/ranks.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// In float64 a vector of points fills half of the labels' lanes, and the rest repeat it.
PYINTERP_INLINE Floats as_floats(Floats weights) { return weights; }
PYINTERP_INLINE Floats as_floats(Doubles weights) { return to_floats(weights, weights); }

// Whether float32 holds the fraction of each position. Away from the ends, the weights then tell
// which sample is nearest.
PYINTERP_INLINE bool has_exact_fractions(const TileJob& job) {
  const plan::PointSchedule& s = *job.schedule;
  const auto is_exact = [](double term)
                            PYINTERP_LAMBDA { return (term + 0x1.8p28) - 0x1.8p28 == term; };
  if (s.has_coords || s.matrix_rows > s.axis_count) return false;
  for (int k = 0; k < s.axis_count; ++k) {
    if (!is_exact(job.slopes[k])) return false;
    for (int r = 0; r < job.row_count; ++r) {
      if (!is_exact(job.rows[r].origin[k])) return false;
    }
  }
  return true;
}

template <class Real>
class PointRanks {
 public:
  Ints of_fill = Ints{} + plan::kLastShortRank;

  // The weights have lost the direction of a mirror image, and what float32 cannot tell from a
  // half. So the points are located again.
  [[gnu::noinline]] PointRanks(Tile<Real>& tile, int v) {
    tile.places[0] = {v / tile.per_row, v % tile.per_row};
    tile.place_count = 1;
    for (int index = 0; index < tile.axes; ++index) rank_axis(tile, v, index);
  }

  PYINTERP_INLINE Ints of_tap(int axes, int tap) const {
    Ints rank{};
    for (int axis = 0; axis < axes; ++axis) rank += slots_[axis][tap >> (axes - 1 - axis) & 1];
    return rank;
  }

 private:
  using V = Vector<Real>;

  PYINTERP_INLINE static Ints as_mask(typename Tile<Real>::Mask mask) {
    return Ints(as_floats(choose(mask, V{} + 1, V{}))) != 0;
  }

  PYINTERP_INLINE void rank_axis(const Tile<Real>& tile, int v, int index) {
    const plan::PointSchedule& s = tile.schedule;
    const SampledAxis& axis = s.axes[index];
    locate(tile, axis);
    const V whole = tile.wholes[0];
    const Floats fraction = as_floats(tile.fractions[0] >= 0 ? tile.fractions[0] : V{});
    const Ints is_up = fraction >= 0.5f;
    const Ints way = round_to_ints((2 * fraction - 1) * float{plan::kDistanceParts});
    const int step = plan::order_step(s.axes, tile.axes, index);
    Ints lower = is_up & (way * plan::kShortOrders + step);
    Ints upper = ~is_up & (max(-way, Ints{} + 1) * plan::kShortOrders - step);

    Ints alone{};  // of a slot that has all the weight inside
    const TapTraits traits = traits_of(axis.boundary.taps);
    if ((tile.flags[v] & kHasOutside) && traits.weighs_fill) {
      const Ints is_before = as_mask(whole < 0);
      const Ints is_after = as_mask(whole >= Real(axis.size - 1)) & (fraction > 0);
      alone = choose(is_before, upper, is_after & lower);
      of_fill = min(of_fill, choose(is_before, lower, choose(is_after, upper, of_fill)));
    } else if ((tile.flags[v] & kNearEnd) && (traits.mirrors || traits.is_irregular())) {
      const auto fold = [&](V at) PYINTERP_LAMBDA {
        return fold_index<Real>(axis.boundary.taps, at, axis.size, kFloorMod);
      };
      const Ints swap = as_mask(fold(whole + 1) < fold(whole)) & (lower ^ upper);
      lower ^= swap, upper ^= swap;
    }
    const V* const weights = tile.weights_of(index, v);
    const Ints has_both = as_mask(min(weights[0], weights[1]) > 0);
    slots_[index][0] = choose(has_both, lower, alone);
    slots_[index][1] = choose(has_both, upper, alone);
  }

  Ints slots_[kMaxSampledAxes][2];
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
