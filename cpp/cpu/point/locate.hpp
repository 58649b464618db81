// The positions of a tile's listed vectors on one axis, whatever their source and rule.
#pragma once

#include "cpu/point/positions.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// A position that is cut off goes here, beyond the reach of any filter.
inline constexpr double kCutOff = -2 * plan::kMaxAxisTaps;

// Sets tile.wholes and tile.fractions. For nearest the fraction is rounded to a quarter, so
// that it stays on its side of a tie.
template <class Real>
void locate(const Tile<Real>& tile, const SampledAxis& axis) {
  using P = Precise<Real>;
  const TileJob& job = tile.job;
  const int k = axis.component, divisor = tile.axes;
  const bool has_coords = tile.schedule.has_coords, has_matrix = tile.schedule.matrix_rows > 0;
  const bool is_projective = tile.schedule.matrix_rows > tile.axes;
  const double scale = axis.scale, offset = axis.offset, slope = job.slopes[k];
  const bool is_nearest = tile.taps == 1;
  const double period = static_cast<double>(boundary_period(axis.boundary, axis.size));
  const PositionRule rule = tile.schedule.positions;
  const double slack = has_coords ? 0 : rounding_slack(axis.size);
  const auto near_sample = broadcast<Doubles>(is_nearest ? 0 : tile.schedule.sample_slack);
  const auto last = broadcast<Doubles>(static_cast<double>(axis.size - 1));
  const Place* unread = tile.places;
  Vector<Real>*wholes = tile.wholes, *fractions = tile.fractions;

  for (const Place *place = tile.places, *end = place + tile.place_count; place < end; ++place) {
    const TileRow* const row = job.rows + place->row;
    const int column = place->column;
    P position{};
    if (has_matrix) {
      const P indices = P::indices(job, column);
      position = indices.scaled(slope, row->origin[k]);
      if (is_projective) {
        const P w = indices.scaled(job.slopes[divisor], row->origin[divisor]);
        position = P::of([&](int p) { return position.parts[p] / w.parts[p]; });
      }
    }
    if (has_coords) {
      if (place == unread) {  // Neighbours in a row are read together.
        int after = column;
        while (unread < end && unread->row == place->row && unread->column == after)
          ++unread, ++after;
        read_coords(job, *row, k, column * tile.lanes, after * tile.lanes, tile.lanes, tile.coords);
      }
      const P coords = P::at(tile.coords + column * tile.lanes).scaled(scale, offset);
      position = P::of([&](int p) { return position.parts[p] + coords.parts[p]; });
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
    P fraction =
        P::of([&](int p) { return snapped(position.parts[p] - whole.parts[p], near_sample); });
    if (is_nearest) {
      fraction = P::of([&](int p) {
        const Doubles halves = round_down(fraction.parts[p] * 2) * 0.5;
        const Doubles from_tie = fraction.parts[p] - 0.5;
        const Doubles rounded = halves == fraction.parts[p] ? halves : halves + 0.25;
        return max(from_tie, -from_tie) <= slack ? Doubles{} + 0.5 : rounded;
      });
    } else if (tile.schedule.votes) {  // The same, but no farther than float32 needs.
      fraction = P::of([&](int p) {
        const Doubles part = fraction.parts[p], below = Doubles{} + (0.5 - 0x1p-25);
        return part >= 0.5 - slack ? max(part, Doubles{} + 0.5) : min(below, part);
      });
    }
    *wholes++ = whole.narrow();
    *fractions++ = fraction.narrow();
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
