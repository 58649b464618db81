// What can be done with a tile. Each has a file of its own, and exists for float and double.
#pragma once

#include "cpu/point/tile.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Sets the windows, weights and flags, and tile.slopes if there are any. Linear slopes, which are
// otherwise -1 and 1, are set only for vectors flagged kNearEnd. Copies get no weights.
template <class Real>
void weigh_tile(Tile<Real>& tile);
// Its short way. Returns false if that does not apply, and else lists the vectors that it left.
template <class Real>
bool place_points(Tile<Real>& tile);

// Weighs the tile, and makes the gradients that its job asks for. Whether it asks for any has no
// effect on the weights and flags.
template <class Real>
void weigh_and_differentiate(Tile<Real>& tile);

template <class Real>
void sample_tile(const TileJob& job);
// The rest of that, for a weighed tile whose colours are weighed by alpha.
template <class Real>
void sample_with_alpha(Tile<Real>& tile);
template <class Real>
void vote_tile(const TileJob& job);
template <class Real>
void splat_tile(const TileJob& job);
template <class Real>
Range tile_reach(const TileJob& job);
template <class Real>
void differentiate_tile(const TileJob& job) {
  Tile<Real> tile{job};
  weigh_and_differentiate(tile);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
