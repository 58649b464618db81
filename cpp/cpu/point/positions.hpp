// The positions of a tile's points on one axis, worked out in float64 and never stored whole.
#pragma once

#include "cpu/point/tile.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class V>
PYINTERP_INLINE V lane_numbers() {
  V numbers;
  PYINTERP_UNROLL
  for (unsigned l = 0; l < sizeof(V) / sizeof numbers[0]; ++l) numbers[l] = l;
  return numbers;
}

// A tile's vector of points, in float64.
template <class Real>
struct Precise {
  static constexpr int kParts = sizeof(double) / sizeof(Real);
  Doubles parts[kParts];

  template <class Part>
  PYINTERP_INLINE static Precise of(Part part) {
    Precise result;
    PYINTERP_UNROLL
    for (int p = 0; p < kParts; ++p) result.parts[p] = part(p);
    return result;
  }

  PYINTERP_INLINE static Precise widen(Vector<Real> values) {
    if constexpr (kParts == 2) {
      return of([&](int p) { return to_doubles(values, p); });
    } else {
      return {values};
    }
  }

  PYINTERP_INLINE Vector<Real> narrow() const {
    if constexpr (kParts == 2) {
      return to_floats(parts[0], parts[1]);
    } else {
      return parts[0];
    }
  }

  // The points' indices on the last point dim.
  PYINTERP_INLINE static Precise indices(const TileJob& job, int column) {
    const auto first = broadcast<Doubles>(static_cast<double>(job.first + column * kLanes<Real>));
    return of(
        [&](int p) { return first + (lane_numbers<Doubles>() + double(p * kLanes<double>)); });
  }

  PYINTERP_INLINE Precise scaled(double scale, double offset) const {
    return of([&](int p) {
      return multiply_add(parts[p], broadcast<Doubles>(scale), broadcast<Doubles>(offset));
    });
  }
};

// One component of `count` points. Spare lanes repeat the last point.
template <class Real, class Coord>
PYINTERP_INLINE Precise<Real> load_coords(const std::byte* point, Index stride, Index component,
                                          int count) {
  constexpr int kItem = sizeof(Coord);
  const auto whole_vector = [&](const std::byte* first) PYINTERP_LAMBDA {
    if (stride == kItem) return load<Vector<Coord>>(first + component);
    if constexpr (kItem == 4) {
      if (stride == 2 * kItem && (component == 0 || component == kItem)) {
        const auto at = [&](int k) { return first + k * kPieceBytes; };
        const auto a = Floats(load_pieces([&](int piece) { return at(2 * piece); }));
        const auto b = Floats(load_pieces([&](int piece) { return at(2 * piece + 1); }));
        if (component) return shuffle<1, 3, 1, 3>(a, b);
        return shuffle<0, 2, 0, 2>(a, b);
      }
    }
    Vector<Coord> items;
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Coord>; ++l) items[l] = load<Coord>(first + component + l * stride);
    return items;
  };
  if (count == kLanes<Real> && sizeof(Coord) >= sizeof(Real)) {
    if constexpr (kSame<Coord, Real>) return Precise<Real>::widen(whole_vector(point));
    if constexpr (kItem == 8) {
      return Precise<Real>::of(
          [&](int p) PYINTERP_LAMBDA { return whole_vector(point + p * kLanes<double> * stride); });
    }
  }
  double items[kLanes<Real>];
  for (int l = 0; l < kLanes<Real>; ++l) {
    items[l] = load<Coord>(point + component + min(l, count - 1) * stride);
  }
  return load<Precise<Real>>(items);
}

// A position that is cut off goes here, beyond the reach of any filter.
inline constexpr double kCutOff = -2 * plan::kMaxAxisTaps;

// Sets tile.wholes and tile.fractions. For nearest the fraction is rounded to a quarter, so
// that it stays on its side of a tie. Coord is void where there are no coords.
template <class Real, class Coord, bool HasMatrix>
void locate_from(const Tile<Real>& tile, const SampledAxis& axis) {
  using P = Precise<Real>;
  const TileJob& job = tile.job;
  const int k = axis.component, divisor = tile.axes, per_row = tile.per_row, width = job.width;
  const bool is_projective = tile.schedule.matrix_rows > tile.axes;
  const double scale = axis.scale, offset = axis.offset, slope = job.slopes[k];
  const bool is_nearest = tile.taps == 1;
  const double period = static_cast<double>(boundary_period(axis.boundary, axis.size));
  const PositionRule rule = tile.schedule.positions;
  const double slack = kSame<Coord, void> ? rounding_slack(axis.size) : 0;
  const auto last = broadcast<Doubles>(static_cast<double>(axis.size - 1));
  const Index stride = tile.along.coords_stride,
              component = k * tile.schedule.coords_component_stride;
  const Index ahead = job.next_coords;
  Vector<Real>*wholes = tile.wholes, *fractions = tile.fractions;

  for (const TileRow* row = job.rows; row < job.rows + job.row_count; ++row) {
    const double origin = row->origin[k];
    const std::byte* point = job.coords + row->coords;
    P indices = P::indices(job, 0);
    for (int column = 0; column < per_row; ++column, point += tile.lanes * stride) {
      P position;
      if constexpr (HasMatrix) {
        position = indices.scaled(slope, origin);
        if (is_projective) {
          const P w = indices.scaled(job.slopes[divisor], row->origin[divisor]);
          position = P::of([&](int p) { return position.parts[p] / w.parts[p]; });
        }
        indices = P::of([&](int p) { return indices.parts[p] + double{kLanes<Real>}; });
      }
      if constexpr (!kSame<Coord, void>) {
        __builtin_prefetch(point + ahead + k * kVectorBytes * sizeof(Coord) / sizeof(Real), 0, 2);
        const int count = min(tile.lanes, width - column * tile.lanes);
        const P coords =
            load_coords<Real, Coord>(point, stride, component, count).scaled(scale, offset);
        position = P::of([&](int p) {
          return HasMatrix ? position.parts[p] + coords.parts[p] : coords.parts[p];
        });
      }
      if (rule == PositionRule::cut) {
        position = P::of([&](int p) {
          const Doubles part = position.parts[p];
          const Doubles inside = part < 0 ? Doubles{} : part > last ? last : part;
          return max(part - inside, inside - part) > slack ? Doubles{} + kCutOff : inside;
        });
      }
      if (period > 0) {  // Far positions come back to where Real holds their index exactly.
        PYINTERP_UNROLL
        for (Doubles& part : position.parts) {
          if (!lane_bits(max(part, -part) > period + 0x1p20)) [[likely]]
            continue;
          for (int l = 0; l < kLanes<double>; ++l) {
            if (max(part[l], -part[l]) > period + 0x1p20)
              part[l] = __builtin_fmod(part[l], 2 * period);
          }
        }
      }
      if (rule == PositionRule::cycled && axis.size > 1) {
        position = P::of([&](int p) {
          const Doubles part = position.parts[p], rest = part - round_down(part / last) * last;
          return cycle_position(part, rest < 0 ? rest + last : rest, last);
        });
      }
      const P whole = P::of([&](int p) { return round_down(position.parts[p]); });
      P fraction = P::of([&](int p) { return position.parts[p] - whole.parts[p]; });
      if (is_nearest) {
        fraction = P::of([&](int p) {
          const Doubles halves = round_down(fraction.parts[p] * 2) * 0.5;
          const Doubles from_tie = fraction.parts[p] - 0.5;
          const Doubles rounded = halves == fraction.parts[p] ? halves : halves + 0.25;
          return max(from_tie, -from_tie) <= slack ? Doubles{} + 0.5 : rounded;
        });
      }
      *wholes++ = whole.narrow();
      *fractions++ = fraction.narrow();
    }
  }
}

template <class Real>
void locate(const Tile<Real>& tile, const SampledAxis& axis) {
  if (!tile.schedule.has_coords) return locate_from<Real, void, true>(tile, axis);
  const bool floats = tile.schedule.coords_dtype == DType::float32;
  if (tile.schedule.matrix_rows > 0) {
    return (floats ? locate_from<Real, float, true> : locate_from<Real, double, true>)(tile, axis);
  }
  (floats ? locate_from<Real, float, false> : locate_from<Real, double, false>)(tile, axis);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
