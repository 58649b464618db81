// What can be done with a tile. Each has a file of its own, and exists for float and double.
#pragma once

#include "cpu/point/tile.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Weighs the first `axes` axes. `slopes`, if given, gets the derivatives of tile.weights.
template <class Real>
void weigh_tile(Tile<Real>& tile, int axes, Vector<Real>* slopes = nullptr);

template <class Real>
void sample_tile(const TileJob& job);
template <class Real>
void vote_tile(const TileJob& job);
template <class Real>
void splat_tile(const TileJob& job);
template <class Real>
IndexRange tile_reach(const TileJob& job);
template <class Real>
void differentiate_tile(const TileJob& job);

}  // namespace pyinterp::cpu::PYINTERP_ISA
