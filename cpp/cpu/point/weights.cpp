// From positions to each point's window and weights, with the boundary applied tap by tap.
#include "cpu/point/jet.hpp"
#include "cpu/point/linear_weights.hpp"
#include "cpu/point/positions.hpp"
#include "cpu/point/tile_kernels.hpp"
#include "cpu/point/window.hpp"
#include "plan/spline_rows.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// For whole numbers. The quotient may be off by one.
template <class V, class Real>
PYINTERP_INLINE V floor_mod(V value, Real period) {
  const V rest = value - round_down(value * (1 / period)) * period;
  return rest < 0 ? rest + period : rest >= period ? rest - period : rest;
}

// The `side` taps on one side of the points, `step` apart. Inlined, it would be slow to compile.
template <class Real, class J>
[[gnu::noinline]] void weigh_side(Filter filter, int side, const J distance, Real cubic_a,
                                  J* nearest, int step) {
  for (int k = 0; k < side; ++k) nearest[k * step] = filter_weight(filter, k, distance, cubic_a);
}

// One axis of one vector of points. `Taps` is 0 where they are counted at run time.
template <class Real, int Order, int Taps>
struct AxisTaps {
  using V = Vector<Real>;
  using Mask = typename Tile<Real>::Mask;
  using J = Jet<Real, Order>;
  static constexpr int kCapacity = Taps ? Taps : plan::kMaxAxisTaps;

  const plan::PointSchedule& schedule;
  const SampledAxis& axis;
  const plan::TailRow<Real>* tail;  // or null
  const int count = Taps ? Taps : schedule.taps;
  V start{};
  J weights[kCapacity];
  J lost_weight{};  // of the taps that lie outside

  static constexpr auto modulo = [](V value, Real period)
                                     PYINTERP_LAMBDA { return floor_mod(value, period); };

  PYINTERP_INLINE V fold(Boundary boundary, V index) const {
    return fold_index<Real>(boundary, index, axis.size, modulo);
  }

  PYINTERP_INLINE J total() const {
    J sum = weights[0];
    for (int t = 1; t < count; ++t) sum = sum + weights[t];
    return sum;
  }

  PYINTERP_INLINE void divide_by(const J& sum) {
    for (int t = 0; t < count; ++t) weights[t] = weights[t] / sum;
  }

  // As if the axis had no ends.
  PYINTERP_INLINE void weigh(V whole, V fraction, Real cubic_a) {
    if constexpr (Taps == 1) {
      Mask up = fraction >= Real(0.5);
      if (schedule.follows_torch) {
        // Mirroring about a pixel's edge turns even samples into odd ones.
        const V lower = axis.boundary == Boundary::symmetric ? fold(axis.boundary, whole) : whole;
        up &= (fraction > Real(0.5)) | (round_down(lower * Real(0.5)) * 2 != lower);
      }
      start = choose(up, whole + 1, whole);
      if (schedule.positions == PositionRule::mirrored) {
        const V tie = whole + tie_step<Real>(axis.boundary, whole, axis.size, modulo);
        start = fraction == Real(0.5) ? tie : start;
      }
      weights[0] = J::constant(broadcast<V>(Real(1)));
    } else {
      const Filter filter = Taps == 2 ? Filter::linear : schedule.filter;
      const int side = count / 2;
      J below = J::variable(fraction);
      if (Order > 0 && filter == Filter::linear && schedule.follows_torch &&
          axis.boundary != Boundary::constant && axis.boundary != Boundary::wrap) {
        const Mask on_end = (fraction == 0) & ((whole == 0) | (whole == Real(axis.size - 1)));
        below = J::select(on_end, J::constant(fraction), below);
      }
      const J above = Real(1) - below;
      const auto weigh_as = [&](Filter known) PYINTERP_LAMBDA {
        for (int k = 0; k < side; ++k) {
          weights[side - 1 - k] = filter_weight(known, k, below, cubic_a);
          weights[side + k] = filter_weight(known, k, above, cubic_a);
        }
      };
      if constexpr (Taps == 4) {
        filter == Filter::cubic     ? weigh_as(Filter::cubic)
        : filter == Filter::spline3 ? weigh_as(Filter::spline3)
                                    : weigh_as(Filter::spline2);
      } else if constexpr (Taps == 2) {
        weights[0] = above, weights[1] = below;
      } else {
        weigh_side(filter, side, below, cubic_a, weights + side - 1, -1);
        weigh_side(filter, side, above, cubic_a, weights + side, 1);
        if (is_lanczos(filter)) divide_by(total());
      }
      start = whole - Real(side - 1);
    }
  }

  // Moves each weight to the sample that its tap folds onto, and the window to hold them all.
  // Returns the lanes that lost a tap.
  PYINTERP_INLINE Mask fold_into_window(Boundary boundary) {
    V samples[kCapacity], lowest = broadcast<V>(Real(axis.size)), highest = -lowest;
    Mask lost{};
    for (int t = 0; t < count; ++t) {
      samples[t] = fold(boundary, start + Real(t));
      lost |= samples[t] < 0;
      lost_weight = lost_weight + J::select(samples[t] < 0, weights[t], J{});
      lowest = samples[t] < 0 ? lowest : min(lowest, samples[t]);
      highest = max(highest, samples[t]);
    }
    const V last_start = broadcast<V>(Real(max<std::int64_t>(axis.size - count, 0)));
    lost_weight = J::select(highest < 0, J::constant(V{} + 1), lost_weight);
    start = highest < 0 ? V{} : min(lowest, last_start);
    // Where all the taps meet, the weight is exactly one and its slope exactly zero.
    const Mask meet = (lowest == highest) & ~lost;
    J moved[kCapacity] = {};
    for (int slot = 0; slot < count; ++slot) {
      const V sample = start + Real(slot);
      moved[slot] = J::select(samples[0] == sample, weights[0], J{});
      for (int t = 1; t < count; ++t) {
        moved[slot] = moved[slot] + J::select(samples[t] == sample, weights[t], J{});
      }
      moved[slot] = J::select(meet & (lowest == sample), J::constant(V{} + 1), moved[slot]);
    }
    for (int t = 0; t < count; ++t) weights[t] = moved[t];
    return lost;
  }

  // The same where the taps outside are a spline's tail, and so fall on several coefficients.
  PYINTERP_INLINE Mask fold_tail_into_window() {
    const V last = broadcast<V>(Real(axis.size - 1)), farthest = V{} + Real(schedule.tail + 1);
    const int slots = static_cast<int>(min<std::int64_t>(count, axis.size));
    const V first = min(max(start, V{}), last - Real(slots - 1));
    J moved[kCapacity] = {}, at_ends[plan::kTailSources] = {};
    const auto add_tail = [&](int t, V distance) PYINTERP_LAMBDA {
      const auto offsets = Tile<Real>::offsets_of(min(max(distance, V{}), farthest), sizeof *tail);
      const LaneOffsets<Real> rows(&offsets);
      V factors[plan::kTailSources + 1];
      PYINTERP_UNROLL
      for (int j = 0; j <= plan::kTailSources; j += kPieceLanes<Real>) {
        const auto* const column = reinterpret_cast<const std::byte*>(tail) + j * sizeof(Real);
        load_transposed<Real>([&](int lane) { return column + rows.lanes[lane]; }, factors + j);
      }
      PYINTERP_UNROLL
      for (int j = 0; j < plan::kTailSources; ++j)
        at_ends[j] = at_ends[j] + weights[t] * factors[j];
      lost_weight = lost_weight + weights[t] * factors[plan::kTailSources];
    };
    // A vector seldom passes both ends.
    for (int is_after = 0; is_after < 2; ++is_after) {
      const V farthest_tap = is_after ? start + Real(count - 1) - last : -start;
      if (!lane_bits(farthest_tap > 0)) continue;
      for (int k = 0; k < count; ++k)
        add_tail(is_after ? count - 1 - k : k, farthest_tap - Real(k));
      for (int j = 0; j < min(plan::kTailSources, slots); ++j) {
        J& weight = moved[is_after ? slots - 1 - j : j];
        weight = weight + at_ends[j];
        at_ends[j] = J{};
      }
    }
    const V shift = first - start;
    for (int slot = 0; slot < count; ++slot) {
      for (int t = 0; t < count && slot < slots; ++t) {
        moved[slot] = moved[slot] + J::select(shift == Real(t - slot), weights[t], J{});
      }
    }
    for (int t = 0; t < count; ++t) weights[t] = moved[t];
    const Mask leaves = (start < 0) | (start + Real(count - 1) > last);
    start = first;
    return axis.boundary == Boundary::constant ? leaves : Mask{};
  }

  // For any position, NaN and infinite ones too. Adds to the tile's account of what lies outside.
  PYINTERP_INLINE void weigh_near_ends(Tile<Real>& tile, int v, V whole, V fraction, Real cubic_a) {
    const Real size = Real(axis.size);
    const Mask is_nan = whole != whole;
    const Mask is_finite = fraction == fraction;
    fraction = is_finite ? fraction : V{};
    whole = is_nan ? V{} : whole;
    Boundary boundary = axis.boundary;
    if (boundary_period(boundary, axis.size) == 0) {
      const Real margin = Real(count + schedule.tail);
      whole = min(max(whole, V{} - (margin + 1)), V{} + (size + margin));
    }
    weigh(whole, fraction, cubic_a);

    Mask dropped = is_nan, lost{};
    if (boundary == Boundary::wrap && axis.size >= count) {
      start = fold(boundary, start);
      if (lane_bits(start > size - Real(count))) tile.flags[v] |= kIrregular;
    } else if (boundary == Boundary::renormalize) {
      const Mask partial = fold_into_window(Taps == 1 ? Boundary::edge : boundary);
      const J sum = total();
      lost = (whole < -1) | ((whole == -1) & (fraction == 0)) | (whole >= size);
      // Within rounding of a whole sample outside, only the limit is left: the end sample.
      const Mask vanishes = partial & (sum.terms[0] == 0);
      divide_by(J::select(partial & ~vanishes, sum, J::constant(V{} + 1)));
      for (int t = 0; t < count; ++t) {
        const Mask is_end = start + Real(t) == (whole < 0 ? V{} : V{} + (size - 1));
        weights[t] = J::select(vanishes, J::constant(is_end ? V{} + 1 : V{}), weights[t]);
      }
      dropped |= lost;
      lost_weight = J::select(lost, J::constant(V{} + 1), J{});
    } else if (tail) {
      if constexpr (kCapacity >= 4) lost = fold_tail_into_window();
    } else {
      lost = fold_into_window(boundary);
    }
    if (schedule.positions == PositionRule::cut) {
      lost |= whole < 0;
      dropped |= whole < 0;
      lost_weight = J::select(whole < 0, J::constant(V{} + 1), lost_weight);
    }
    if (axis.derivative > 0) tile.outside[v] = V{};
    if (lane_bits(lost | is_nan)) {
      lost_weight = J::select(is_nan, J{}, lost_weight);
      tile.outside[v] += tile.inside[v] * lost_weight.derivative(axis.derivative);
      for (int t = 0; t < count; ++t) weights[t] = J::select(dropped, J{}, weights[t]);
      const V share =
          choose(lost, total().derivative(axis.derivative), V{} + Real(axis.derivative == 0));
      tile.inside[v] *= is_nan ? V{} + Real(__builtin_nan("")) : share;
      tile.flags[v] |= lane_bits(is_nan) ? kHasOutside | kHasNan : kHasOutside;
    } else if (axis.derivative > 0) {
      tile.inside[v] *= 0;
    }
    tile.any_flags |= tile.flags[v];
  }
};

template <class Real, int Order, int Taps>
void weigh_axis_as(Tile<Real>& tile, int index, Vector<Real>* slopes) {
  using V = Vector<Real>;
  const SampledAxis axis = tile.schedule.axes[index];
  const int count = Taps ? Taps : tile.taps, vectors = tile.vectors;
  const Real cubic_a = Real(tile.schedule.cubic_a);
  const Real lowest = Real((count - 1) / 2), highest = Real(axis.size - 1 - max(count / 2, 1));
  const V *const wholes = tile.wholes, *const fractions = tile.fractions;
  V* const starts = tile.starts + index * vectors;
  V* const weights = tile.weights_of(index, 0);
  auto* const windows = tile.windows;
  const bool drops = axis.boundary == Boundary::constant ||
                     axis.boundary == Boundary::renormalize ||
                     tile.schedule.positions == PositionRule::cut;
  const auto* const tail = static_cast<const plan::TailRow<Real>*>(tile.job.tails[index]);
  const Real margin = Real(count + 1 + (tail ? tile.schedule.tail : 0));
  for (int v = 0; v < vectors; ++v) {
    const V whole = wholes[v];
    const auto keep = [&](const AxisTaps<Real, Order, Taps>& taps) PYINTERP_LAMBDA {
      starts[v] = taps.start;
      windows[v] += tile.offsets_of(taps.start, axis.stride);
      for (int t = 0; t < count; ++t) {
        weights[v * count + t] = taps.weights[t].derivative(axis.derivative);
        if (Order > 0 && slopes) slopes[v * count + t] = taps.weights[t].derivative(1);
      }
    };
    // Each branch has its own, so that the common one's stay in registers.
    const auto blank = [&]() PYINTERP_LAMBDA {
      return AxisTaps<Real, Order, Taps>{tile.schedule, axis, tail, count, {}, {}, {}};
    };
    if (lane_bits((whole >= lowest) & (whole <= highest)) == tile.all_lanes) [[likely]] {
      auto taps = blank();
      taps.weigh(whole, fractions[v], cubic_a);
      if (Order > 0 && axis.derivative > 0) tile.inside[v] *= 0;
      keep(taps);
    } else if (drops && lane_bits((whole < lowest - margin) | (whole > highest + margin)) ==
                            tile.all_lanes) {
      tile.inside[v] *= 0;
      tile.any_flags |= tile.flags[v] |= kHasOutside | kAllOutside;
      keep(blank());
    } else {
      auto taps = blank();
      taps.weigh_near_ends(tile, v, whole, fractions[v], cubic_a);
      if (tile.outside_slopes)
        tile.outside_slopes[index * vectors + v] = taps.lost_weight.derivative(1);
      keep(taps);
    }
  }
}

template <class Real, int Order>
void weigh_axis_to_order(Tile<Real>& tile, int index, Vector<Real>* slopes) {
  if (tile.taps == 1) return weigh_axis_as<Real, Order, 1>(tile, index, slopes);
  if constexpr (Order <= 1) {
    if (tile.taps == 2) return weigh_axis_as<Real, Order, 2>(tile, index, slopes);
    if (tile.taps == 4 && !is_lanczos(tile.schedule.filter))
      return weigh_axis_as<Real, Order, 4>(tile, index, slopes);
  }
  weigh_axis_as<Real, Order, 0>(tile, index, slopes);
}

template <class Real>
void weigh_tile(Tile<Real>& tile, int axes, Vector<Real>* slopes) {
  using T = Tile<Real>;
  __builtin_memset(tile.flags, 0, tile.vectors);
  if constexpr (kSame<Real, float>) {
    if (axes == tile.axes && weigh_linear(tile, slopes)) return;
    __builtin_memset(tile.flags, 0, tile.vectors);
    tile.any_flags = 0;
  }
  const auto first_window =
      typename T::Offsets{} - static_cast<typename T::Offset>(tile.schedule.lowest);
  for (int v = 0, vectors = tile.vectors; v < vectors; ++v) {
    tile.windows[v] = first_window;
    tile.inside[v] = typename T::V{} + 1;
    tile.outside[v] = typename T::V{};
  }
  for (int index = 0; index < axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    locate(tile, axis);
    (axis.derivative > 1 ? weigh_axis_to_order<Real, kMaxDerivative>
     : axis.derivative > 0 || slopes
         ? weigh_axis_to_order<Real, 1>
         : weigh_axis_to_order<Real, 0>)(tile, index,
                                         slopes ? slopes + index * tile.vectors * tile.taps
                                                : nullptr);
  }
}

template void weigh_tile(Tile<float>&, int, Vector<float>*);
template void weigh_tile(Tile<double>&, int, Vector<double>*);

}  // namespace pyinterp::cpu::PYINTERP_ISA
