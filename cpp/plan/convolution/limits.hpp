// What the convolution kernels can take at once, which the plans must know too.
#pragma once

namespace pyinterp::plan::convolution {

// The rows in a block of sums.
inline constexpr int kBlockRows = 6;
// The same when rows and columns are both whole vectors.
inline constexpr int kCorrelatedRows = 3;
// The rows that can meet weights as they lie in their array.
inline constexpr int kUnpackedRows = 4;
// The vectors of positions in a block of sums.
inline constexpr int kMostSpots = 8;
// The phases of a row that can be woven together as they are stored, if they are a power of two.
inline constexpr int kMostWoven = 8;

}  // namespace pyinterp::plan::convolution
