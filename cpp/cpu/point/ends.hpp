// Finishes the vectors that place_points() found near an end, if they are wholly outside or common
// cases of nearest and linear.
#pragma once

#include "cpu/point/splitter.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real, int Axes>
class Ends {
 public:
  using V = Vector<Real>;
  using T = Tile<Real>;

  PYINTERP_INLINE explicit Ends(T& tile)
      : tile_(tile),
        first_window_(typename T::Offsets{} -
                      static_cast<typename T::Offset>(tile.schedule.lowest)),
        weighs_outside_(tile.has_fill() || tile.schedule.votes || tile.schedule.omits_nan) {
    const plan::PointSchedule& s = tile.schedule;
    for (int index = 0; index < Axes; ++index) {
      const SampledAxis& axis = s.axes[index];
      const Boundary boundary = axis.boundary;
      const TapTraits traits = traits_[index] = traits_of(boundary.taps);
      // How far beyond the ends a whole part may lie and still weigh a sample.
      Real before = Real(s.taps / 2), after = Real((s.taps - 1) / 2);
      if (!traits.weighs_fill) before = after = 1;
      if (tile.job.tails[index]) before = after = Real(s.taps + s.tail + 1);
      if (ends_in_fill(boundary.positions)) before = after = 1;
      if (!drops_far_points(boundary) || boundary.positions == PositionRule::cycled)
        before = after = kFarthest;
      limits_[index] = {V{} - before, V{} + (Real(axis.size - 1) + after),
                        V{} + Real(axis.size - s.taps)};
      finishes_ &= !traits.renormalizes() && !traits.is_irregular() && !changes_at_ends(boundary);
      // There a tie goes to the even sample after mirroring, and not before.
      finishes_ &= !(s.taps == 1 && boundary.ties == TieRule::to_even && traits.repeats_end);
    }
    finishes_ &= (s.taps == 1 || tile.is_linear) && !tile.outside_slopes;
  }

  // Returns false if the vector needs the general way.
  PYINTERP_INLINE bool finish(int v) const {
    const V* const wholes = tile_.starts + v * Axes;
    Ints is_gone{};
    V squares{};
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      is_gone |= Ints(wholes[k] < limits_[k].lowest) | Ints(wholes[k] > limits_[k].highest);
      squares = multiply_add(wholes[k], wholes[k], squares);
    }
    if (lane_bits(squares < Real(kFarthest) * Real(kFarthest)) != T::all_lanes) return false;
    if (lane_bits(is_gone) == (1 << kLanes<float>)-1) return drop(v), true;
    if (!finishes_) return false;
    return tile_.taps == 1 ? finish_nearest(v, wholes, is_gone) : finish_linear(v, wholes);
  }

 private:
  PYINTERP_INLINE void mark_outside(int v, V inside, V outside, int flags) const {
    tile_.inside[v] = inside;
    tile_.outside[v] = outside;
    tile_.any_flags |= tile_.flags[v] = kNearEnd | kHasOutside | flags;
  }

  PYINTERP_INLINE void drop(int v) const {
    V *const weights = tile_.weights_of(0, v), *const slopes = tile_.slopes;
    for (int t = 0, count = Axes * tile_.taps; t < count; ++t) {
      opaque(weights)[t] = V{};
      if (slopes) slopes[v * count + t] = V{};
    }
    tile_.windows[v] = first_window_;
    mark_outside(v, V{}, V{} + 1, kAllOutside);
  }

  PYINTERP_INLINE bool finish_nearest(int v, const V* wholes, Ints is_gone) const {
    auto window = first_window_;
    const V inside = choose(is_gone, V{}, V{} + 1);
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      const SampledAxis& axis = tile_.schedule.axes[k];
      V start = min(max(wholes[k], V{}), limits_[k].last_start);
      if (traits_[k].is_periodic() && lane_bits(start != wholes[k]))
        start = fold_index<Real>(axis.boundary.taps, wholes[k], axis.size, kFloorMod);
      window += T::offsets_of(start, axis.stride);
      tile_.weights[v * Axes + k] = inside;
    }
    tile_.windows[v] = window;
    if (lane_bits(is_gone)) mark_outside(v, inside, 1 - inside, 0);
    return true;
  }

  PYINTERP_INLINE bool finish_linear(int v, const V* wholes) const {
    const V one = V{} + 1, zero{};
    auto window = first_window_;
    V inside = one, outside = zero;
    Ints reaches_out{};
    V* weights = tile_.weights + v * Axes * 2;
    V* const slopes = tile_.slopes ? tile_.slopes + v * Axes * 2 : nullptr;
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k, weights += 2) {
      const SampledAxis& axis = tile_.schedule.axes[k];
      const V last = limits_[k].last_start;
      V whole = wholes[k], lower = weights[0], upper = weights[1], slope = one;
      if (slopes && axis.boundary.is_flat_on_ends)
        slope = choose((upper == 0) & (whole == 0), zero, one);
      if (traits_[k].is_periodic() && lane_bits((whole < 0) | (whole > last)) &&
          !fold(axis, traits_[k], whole, lower, upper, slope))
        return false;
      const V start = min(max(whole, zero), last);
      const auto within = whole == start;
      window += T::offsets_of(start, axis.stride);
      if (!traits_[k].weighs_fill) {
        weights[0] = choose(within, lower, choose(whole < start, one, zero));
        weights[1] = choose(within, upper, choose(whole > start, one, zero));
        if (slopes) slopes[2 * k] = -(slopes[2 * k + 1] = choose(within, slope, zero));
        continue;
      }
      const auto before = whole == -1, after = whole == last + 1;
      const V first = choose(within, lower, choose(before, upper, zero));
      const V second = choose(within, upper, choose(after, lower, zero));
      weights[0] = first, weights[1] = second;
      if (slopes) {
        slopes[2 * k] = choose(within, -one, choose(before, one, zero));
        slopes[2 * k + 1] = choose(within, one, choose(after, -one, zero));
      }
      if (!weighs_outside_) continue;
      outside += inside * choose(within, zero, choose(before, lower, choose(after, upper, one)));
      inside *= choose(within, one, first + second);
      reaches_out |= ~Ints(within);
    }
    tile_.windows[v] = window;
    tile_.flags[v] = kNearEnd;
    if (lane_bits(reaches_out)) mark_outside(v, inside, outside, 0);
    return true;
  }

  // Brings a pair of taps back from a periodic image, to where `edge` does the rest. Returns false
  // if it lies across the join of `wrap`.
  PYINTERP_INLINE bool fold(const SampledAxis& axis, TapTraits traits, V& whole, V& lower, V& upper,
                            V& slope) const {
    const Real period = Real(boundary_period(axis.boundary.taps, axis.size)),
               last = Real(axis.size - 1);
    if (axis.boundary.is_flat_on_ends) slope = choose((upper == 0) & (whole == last), V{}, slope);
    whole = floor_mod(whole, period);
    if (traits.wraps) return !lane_bits(whole == last);
    const Real repeats = traits.repeats_end;
    const auto is_mirrored = whole >= last + repeats;
    whole = choose(is_mirrored, (period - 1 - repeats) - whole, whole);
    slope = choose(is_mirrored, -slope, slope);
    const V swapped = choose(is_mirrored, upper, lower);
    upper = choose(is_mirrored, lower, upper);
    lower = swapped;
    return true;
  }

  struct Limits {
    V lowest, highest, last_start;
  };

  T& tile_;
  typename T::Offsets first_window_;
  bool weighs_outside_, finishes_ = true;
  TapTraits traits_[Axes];
  Limits limits_[Axes];
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
