// A shorter way to a tile's weights, for linear sampling in float32 on two or three axes. It takes
// all the axes in one loop, and gives up on a tile that holds anything unusual.
#pragma once

#include "cpu/point/positions.hpp"
#include "cpu/simd/transpose.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Adding this to a position below 2^19 leaves its whole part in the high word of the double and 32
// bits of fraction in the low one, which is cheaper than rounding down and converting.
inline constexpr double kFixedPoint = 0x1.8p20;
inline constexpr int kFixedPointZero = 0x41380000;
inline constexpr int kFixedPointRange = 1 << 19;

template <int Axes, bool HasSlopes>
class LinearWeigher {
 public:
  PYINTERP_INLINE LinearWeigher(Tile<float>& tile, Floats* slopes)
      : tile_(tile),
        windows_(tile.windows),
        origin_(Words{} - static_cast<std::uint32_t>(tile.schedule.lowest)) {
    for (int index = 0; index < Axes; ++index) {
      const SampledAxis& axis = tile.schedule.axes[index];
      const bool is_flat = tile.schedule.follows_torch && axis.boundary != Boundary::constant &&
                           axis.boundary != Boundary::wrap;
      // Sample 0 counts as an end where the slope on it is not the usual one.
      parts_[axis.component] = {Ints{} + int(HasSlopes && is_flat),
                                Ints{} + static_cast<int>(axis.size - 2),
                                Words{} + static_cast<std::uint32_t>(axis.stride),
                                tile.starts + index * tile.vectors,
                                tile.weights_of(index, 0),
                                HasSlopes ? slopes + index * tile.vectors * 2 : nullptr,
                                axis.boundary};
    }
  }

  // `positions` are by component, with kFixedPoint added.
  PYINTERP_INLINE bool weigh(int v, const Precise<float>* positions) const {
    Ints wholes[Axes], is_near_end{};
    Floats fractions[Axes];
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      const Floats low = Floats(positions[k].parts[0]), high = Floats(positions[k].parts[1]);
      wholes[k] = Ints(Words(words_of<1>(low, high)) - kFixedPointZero);
      fractions[k] =
          __builtin_convertvector(Ints(Words(words_of<0>(low, high)) >> 1), Floats) * 0x1p-31f;
      is_near_end |=
          (HasSlopes ? wholes[k] < parts_[k].first : wholes[k]) | (wholes[k] > parts_[k].last);
    }
    if (lane_bits(is_near_end < 0)) return weigh_near_ends(v, wholes, fractions);
    Words window = origin_;
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      window +=
          parts_[k].keep(v, wholes[k], 1 - fractions[k], fractions[k], Floats{} - 1, Floats{} + 1);
    }
    windows_[v] = window;
    return true;
  }

 private:
  struct Component {
    Ints first, last;  // the starts that need no care
    Words stride;
    Floats *starts, *weights, *slopes;
    Boundary boundary;

    PYINTERP_INLINE Words keep(int v, Ints start, Floats lower, Floats upper, Floats lower_slope,
                               Floats upper_slope) const {
      starts[v] = __builtin_convertvector(start, Floats);
      weights[2 * v] = lower;
      weights[2 * v + 1] = upper;
      if constexpr (HasSlopes) {
        slopes[2 * v] = lower_slope;
        slopes[2 * v + 1] = upper_slope;
      }
      return Words(start) * stride;
    }
  };

  PYINTERP_INLINE bool weigh_near_ends(int v, const Ints* wholes, const Floats* fractions) const {
    const Floats one = Floats{} + 1, zero{};
    Words window = origin_;
    Floats inside = one, outside = zero;
    Ints reaches_out{}, is_gone{}, is_wild{};
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      is_wild |= Words(wholes[k]) + kFixedPointRange >= 2 * kFixedPointRange;
      if (parts_[k].boundary == Boundary::constant)
        is_gone |= (wholes[k] < -1) | (wholes[k] > parts_[k].last + 1);
    }
    if (lane_bits(is_wild)) return false;
    if (lane_bits(is_gone) == tile_.all_lanes) {
      PYINTERP_UNROLL
      for (int k = 0; k < Axes; ++k) parts_[k].keep(v, Ints{}, zero, zero, zero, zero);
      windows_[v] = origin_;
      tile_.inside[v] = zero;
      tile_.outside[v] = one;
      tile_.any_flags |= tile_.flags[v] = kHasOutside | kAllOutside;
      return true;
    }
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      const Component& part = parts_[k];
      const Ints whole = wholes[k];
      const Floats upper = fractions[k], lower = 1 - upper;
      const Ints start = min(max(whole, Ints{}), part.last), within = whole == start;
      if (part.boundary == Boundary::constant) {
        const Ints before = whole == -1, after = whole == part.last + 1;
        const Floats first = choose(within, lower, choose(before, upper, zero));
        const Floats second = choose(within, upper, choose(after, lower, zero));
        const Ints gone = ~(within | before | after);
        window += part.keep(v, start & ~gone, first, second,
                            choose(within, -one, choose(before, one, zero)),
                            choose(within, one, choose(after, -one, zero)));
        outside += inside * choose(within, zero, choose(before, lower, choose(after, upper, one)));
        inside *= choose(within, one, first + second);
        reaches_out |= ~within;
      } else if (part.boundary == Boundary::edge || lane_bits(within) == tile_.all_lanes) {
        const Floats second = choose(within, upper, choose(whole > 0, one, zero));
        const Floats slope = choose(within & ((whole >= part.first) | (upper > 0)), one, zero);
        window += part.keep(v, start, 1 - second, second, -slope, slope);
      } else {
        return false;
      }
    }
    windows_[v] = window;
    if (lane_bits(reaches_out)) {
      if (HasSlopes && tile_.outside_slopes) return false;
      tile_.inside[v] = inside;
      tile_.outside[v] = outside;
      tile_.any_flags |= tile_.flags[v] = kHasOutside;
    }
    return true;
  }

  Tile<float>& tile_;
  Words* windows_;
  Words origin_;
  Component parts_[Axes];
};

template <int Axes, bool HasSlopes, bool HasCoords, bool HasMatrix>
bool weigh_linear_from(Tile<float>& tile, Floats* slopes) {
  using P = Precise<float>;
  const TileJob& job = tile.job;
  const LinearWeigher<Axes, HasSlopes> weigher(tile, slopes);
  const Index stride = tile.along.coords_stride, component = tile.schedule.coords_component_stride;
  const bool is_single = tile.schedule.coords_dtype == DType::float32;
  const int packed_columns = is_single && component == sizeof(float) && stride == Axes * component
                                 ? job.width / tile.lanes
                                 : 0;
  const Index ahead = job.next_coords;
  const int per_row = tile.per_row;
  Doubles scales[Axes], offsets[Axes], steps[Axes];
  for (int index = 0; index < Axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    scales[axis.component] = broadcast<Doubles>(axis.scale);
    offsets[axis.component] = broadcast<Doubles>(axis.offset + kFixedPoint);
    steps[index] = broadcast<Doubles>(job.slopes[index]);
  }

  for (int r = 0, v = 0; r < job.row_count; ++r) {
    const std::byte* points = job.coords + job.rows[r].coords;
    P indices = P::indices(job, 0);
    Doubles origins[Axes];
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k)
      origins[k] = HasMatrix ? offsets[k] + job.rows[r].origin[k] : offsets[k];
    for (int column = 0; column < per_row; ++column, ++v, points += tile.lanes * stride) {
      P coords[Axes], positions[Axes];
      if (HasCoords && column < packed_columns) [[likely]] {
        Floats components[Axes];
        load_interleaved<Axes>(points, components);
        for (Index at = 0; at < Axes * kVectorBytes; at += kCacheLine)
          __builtin_prefetch(points + ahead + at, 0, 2);
        PYINTERP_UNROLL
        for (int k = 0; k < Axes; ++k) coords[k] = P::widen(components[k]);
      } else if constexpr (HasCoords) {
        PYINTERP_UNROLL
        for (int k = 0; k < Axes; ++k) {
          coords[k] = is_single ? load_coords<float, float>(points, stride, k * component,
                                                            tile.points_in(column))
                                : load_coords<float, double>(points, stride, k * component,
                                                             tile.points_in(column));
        }
      }
      PYINTERP_UNROLL
      for (int k = 0; k < Axes; ++k) {
        positions[k] = P::of([&](int p) PYINTERP_LAMBDA {
          const Doubles base =
              HasMatrix ? multiply_add(indices.parts[p], steps[k], origins[k]) : origins[k];
          return HasCoords ? multiply_add(coords[k].parts[p], scales[k], base) : base;
        });
      }
      if (!weigher.weigh(v, positions)) return false;
      indices = P::of([&](int p) { return indices.parts[p] + double{kLanes<float>}; });
    }
  }
  return true;
}

template <int Axes, bool HasSlopes>
PYINTERP_INLINE bool weigh_linear_on(Tile<float>& tile, Floats* slopes) {
  if (!tile.schedule.has_coords)
    return weigh_linear_from<Axes, HasSlopes, false, true>(tile, slopes);
  if (tile.schedule.matrix_rows == 0)
    return weigh_linear_from<Axes, HasSlopes, true, false>(tile, slopes);
  return weigh_linear_from<Axes, HasSlopes, true, true>(tile, slopes);
}

// Sets `inside` and `outside` only for the vectors that it flags.
inline bool weigh_linear(Tile<float>& tile, Floats* slopes) {
  if (tile.taps != 2 || tile.axes < 2 || tile.axes > 3 || tile.schedule.matrix_rows > tile.axes)
    return false;
  if (tile.schedule.positions == PositionRule::cut ||
      tile.schedule.positions == PositionRule::cycled)
    return false;
  for (int index = 0; index < tile.axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    if (axis.derivative > 0 || axis.size < 2 || axis.size >= kFixedPointRange) return false;
  }
  if (tile.axes == 2)
    return slopes ? weigh_linear_on<2, true>(tile, slopes)
                  : weigh_linear_on<2, false>(tile, slopes);
  return slopes ? weigh_linear_on<3, true>(tile, slopes) : weigh_linear_on<3, false>(tile, slopes);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
