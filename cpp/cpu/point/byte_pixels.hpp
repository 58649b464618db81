// Linear sampling of a uint8 image with three or four interleaved channels, in 16-bit arithmetic.
// Its 14-bit weights err by 0.03 of a level at most.
#pragma once

#include "cpu/point/window.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

inline constexpr int kPixelWeightBits = 14;

// The two weights, rounded, in the two halves of each lane.
PYINTERP_INLINE Ints pair_of_weights(const Floats* weights, Floats scale) {
  // Adding 2^23 leaves a whole number in the low bits. The second addend also cancels the exponent
  // bits that the first sum brings into the upper half.
  const Words lower = Words(multiply_add(weights[0], scale, Floats{} + 0x1p23f));
  const Words upper =
      Words(multiply_add(weights[1], scale, Floats{} + (0x1p23f + 0x10000 - 0x4b00)));
  return Ints(lower + (upper << 16));
}

// From two points' 8 bytes in each piece, picks channels `First` and the next: for each, the two
// taps as 16-bit numbers.
template <int Channels, int First>
PYINTERP_INLINE Floats pick_tap_pairs(Floats points) {
  Words picks;
  PYINTERP_UNROLL
  for (int l = 0; l < kLanes<float>; ++l) {
    const unsigned tap = l / 2 % 2 * 8 + First + l % 2;
    picks[l] =
        tap | plan::kPickZero << 8 | (tap + Channels) << 16 | unsigned{plan::kPickZero} << 24;
  }
  return Floats(pick(Bytes(points), Bytes(picks)));
}

// Writes whole vectors of packed pixels.
template <int Channels>
void sample_byte_pixels(const Tile<float>& tile, const WindowLoads<float>& loads,
                        const std::byte* data, std::byte* values) {
  const std::byte* const bases[2] = {opaque(data), opaque(data + loads.shifts[1])};
  const std::byte* const later = bases[1] + loads.ahead;
  const Index next_values = tile.job.next_values, per_row = tile.per_row;
  const Floats *row_weights = tile.weights_of(0, 0), *weights = tile.weights_of(1, 0);
  const std::uint8_t* flags = tile.flags;
  const Words* windows = tile.windows;
  for (int row = 0; row < tile.job.row_count; ++row) {
    std::byte* pixels = values + tile.job.rows[row].values;
    const int lane = row % tile.lanes;
    for (const Words* const end = windows + per_row; windows != end;
         ++windows, pixels += kLanes<float> * Channels, weights += 2, row_weights += 2) {
      if (*flags++ & kAllOutside) {
        __builtin_memset(pixels, 0, kLanes<float> * Channels);
        continue;
      }
      const LaneOffsets<float> offsets(windows);
      __builtin_prefetch(later + (*windows)[lane], 0, 2);
      __builtin_prefetch(pixels + next_values, 1, 2);
      Ints sums[4];
      for (Ints& sum : sums) sum = Ints{} + (1 << (kPixelWeightBits - 1));
      PYINTERP_UNROLL
      for (int r = 0; r < 2; ++r) {
        const Ints pair = pair_of_weights(weights, row_weights[r] * float{1 << kPixelWeightBits});
        const auto points = [&](int first) PYINTERP_LAMBDA {
          return load_pairs(
              [&](int k) { return bases[r] + offsets.lanes[k / 2 * 4 + k % 2 + first]; });
        };
        const Floats a = points(0), b = points(2);
        const auto add_two_channels = [&]<int First>() PYINTERP_LAMBDA {
          const Floats p = pick_tap_pairs<Channels, First>(a),
                       q = pick_tap_pairs<Channels, First>(b);
          sums[First] += multiply_pairs(Ints(shuffle<0, 2, 0, 2>(p, q)), pair);
          if (First + 1 < Channels)
            sums[First + 1] += multiply_pairs(Ints(shuffle<1, 3, 1, 3>(p, q)), pair);
        };
        add_two_channels.template operator()<0>();
        add_two_channels.template operator()<2>();
      }
      for (Ints& sum : sums) sum >>= kPixelWeightBits;
      store_pixels<Channels>(pixels, sums);
    }
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
