// Sampling a tile of points by vote.
#include "cpu/point/tile_kernels.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
void vote_tile(const TileJob&) {}

template void vote_tile<float>(const TileJob&);
template void vote_tile<double>(const TileJob&);

}  // namespace pyinterp::cpu::PYINTERP_ISA
