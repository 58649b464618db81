// Where the tiles after this one will read.
#pragma once

#include "cpu/point/kernels.hpp"
#include "cpu/simd/vector.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// From a window to memory that later tiles will read, if the positions are smooth: two tiles on
// under a matrix, and else some rows on in the direction of travel. Prefetching only there covers
// it all, whatever the speed.
Index prefetch_distance(const TileJob& job);

}  // namespace pyinterp::cpu::PYINTERP_ISA
