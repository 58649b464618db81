// Draws some of a tile's points at random, and tallies them for the wide sums of a splat.
#pragma once

#include "cpu/point/positions.hpp"
#include "cpu/point/wide_sums.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
inline constexpr int kStretchVectors = WideSums::kStretch / kLanes<Real>;

// In each lane, draws the point of one of the vectors from `first` on, and sets its window. Returns
// a bit for each lane that counts.
template <class Real>
PYINTERP_INLINE unsigned draw_windows(const Tile<Real>& tile, int first, double* windows) {
  using Offsets = typename Tile<Real>::Offsets;
  using Offset = typename Tile<Real>::Offset;
  constexpr int kChoices = WideSums::kPointsPerDraw;
  // MurmurHash3's finaliser, on a number that differs from draw to draw.
  Offsets picks =
      lane_numbers<Offsets>() + Offset((tile.job.number * tile.vectors + first) * tile.lanes);
  picks *= 0x9e3779b9;
  picks = (picks ^ picks >> 16) * 0x85ebca6b;
  picks = (picks ^ picks >> 13) * 0xc2b2ae35;
  picks = picks >> 28 & (kChoices - 1);

  const bool has_spare_lanes = tile.job.width % tile.lanes != 0;
  Offsets drawn{};
  unsigned counted = 0;
  for (int v = first, end = min(first + kChoices, tile.vectors); v < end; ++v, picks -= 1) {
    const auto is_picked = picks == 0;
    drawn = is_picked ? tile.windows[v] : drawn;
    unsigned weighs = tile.all_lanes;
    // The window of a point with no weight may lie beyond the tile's reach.
    if (tile.flags[v] || has_spare_lanes) {
      weighs = 0;
      for (int t = 0; t < tile.taps && !(tile.flags[v] & kAllOutside); ++t)
        weighs |= lane_bits(tile.weights_of(0, v)[t] != 0);
    }
    counted |= lane_bits(is_picked) & weighs;
  }
  for (int l = 0; l < tile.lanes; ++l) windows[l] = double(drawn[l]);
  return counted;
}

PYINTERP_INLINE Doubles cells_of(const WideSums::Cells& cells, Doubles windows) {
  // The extra byte outweighs the rounding of an inverse.
  Doubles rest = windows + 1, numbers{};
  for (int k = 0; k <= cells.last; ++k) {
    const WideSums::Cells::Step& step = cells.steps[k];
    const Doubles index = round_down(rest * step.inverse);
    numbers += index * step.pitch, rest -= index * step.bytes;
  }
  return numbers;
}

// Returns a bit for each stretch that fills a cell. Spare lanes must have no weight.
template <class Real>
unsigned tally_points(const Tile<Real>& tile) {
  WideSums& sums = *tile.job.wide_sums;
  unsigned filling = 0;
  for (int first = 0, stretch = 0; first < tile.vectors; ++stretch) {
    double cells[WideSums::kStretch / WideSums::kPointsPerDraw];
    unsigned counted = 0;
    const int end = min(first + kStretchVectors<Real>, tile.vectors);
    for (int at = 0; first < end; first += WideSums::kPointsPerDraw, at += tile.lanes) {
      counted |= draw_windows(tile, first, cells + at) << at;
      for (double* part = cells + at; part < cells + at + tile.lanes; part += kLanes<double>)
        store(part, cells_of(sums.cells, load<Doubles>(part)));
    }
    filling |= unsigned{sums.tally(stretch, cells, counted)} << stretch;
  }
  return filling;
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
