// Reads neighbouring taps along the last axis with one wide load for each point.
#pragma once

#include "cpu/point/tile.hpp"
#include "cpu/simd/transpose.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// DoubleDouble loads pass over these vectors, and give zero.
inline constexpr int kUnread = kIrregular | kAllOutside;

template <class Real>
PYINTERP_INLINE void find_row_shifts(const Tile<Real>& tile) {
  Index* const shifts = tile.row_shifts;
  shifts[0] = 0;
  for (int axis = tile.axes - 2, count = 1; axis >= 0; --axis, count *= tile.taps) {
    for (int i = count; i < count * tile.taps; ++i)
      shifts[i] = shifts[i - count] + tile.schedule.axes[axis].stride;
  }
}

// Flags the vectors whose wide loads would pass the array's end.
template <class Real>
PYINTERP_INLINE void flag_last_windows(Tile<Real>& tile) {
  if (!tile.schedule.overreads) return;
  const auto last = static_cast<typename Tile<Real>::Offset>(tile.schedule.last_window);
  const auto* const windows = tile.windows;
  typename Tile<Real>::Offsets highest{};
#pragma GCC unroll 4
  for (int v = 0, vectors = tile.vectors; v < vectors; ++v) highest = max(highest, windows[v]);
  if (!lane_bits(highest > last)) return;
  for (int v = 0; v < tile.vectors; ++v) {
    if (lane_bits(windows[v] > last)) tile.any_flags |= tile.flags[v] |= kIrregular;
  }
}

// Where the results of a group of channels go: tile.items, or straight into the array.
template <class Real>
struct Results {
  std::byte* first;
  Index channel_stride;
  bool in_place;

  PYINTERP_INLINE static Results in(const Tile<Real>& tile, Vector<Real>* items) {
    return {reinterpret_cast<std::byte*>(items), tile.vectors * Index{kVectorBytes}, false};
  }

  PYINTERP_INLINE static Results nearest_to(const Tile<Real>& tile, std::byte* target) {
    const bool fits = tile.job.width % tile.lanes == 0 && !tile.job.write_target &&
                      !tile.schedule.target_swapped && tile.along.target_stride == sizeof(Real);
    return fits ? Results{target, tile.channels.target_stride, true} : in(tile, tile.items);
  }

  PYINTERP_INLINE std::byte* row(const Tile<Real>& tile, int r) const {
    return first + (in_place ? tile.job.rows[r].target : r * tile.per_row * kVectorBytes);
  }
};

// Turns a pair of 8- or 16-bit items, which is in the words of pair[0], into floats.
template <class Codec>
PYINTERP_INLINE void decode_pair(typename Codec::Value* pair) {
  if constexpr (Codec::item <= 2) {
    constexpr int kBits = 8 * Codec::item;
    const Words word = Words(pair[0]), low = word & ((1 << kBits) - 1);
    const Words high = kBits == 8 ? word >> 8 & 0xff : word >> 16;
    if constexpr (kSame<Codec, BFloat16>) {
      pair[0] = Floats(word << 16), pair[1] = Floats(word & 0xffff0000);
    } else if constexpr (kSame<Codec, Float16>) {
      std::uint16_t halves[2][kLanes<float>];
      narrow<std::uint16_t>(halves[0], Ints(low)), narrow<std::uint16_t>(halves[1], Ints(high));
      pair[0] = load_halves(halves[0]), pair[1] = load_halves(halves[1]);
    } else if constexpr (kSame<Codec, Int16>) {
      pair[0] = __builtin_convertvector(Ints(word << 16) >> 16, Floats);
      pair[1] = __builtin_convertvector(Ints(word) >> 16, Floats);
    } else {
      pair[0] = __builtin_convertvector(Ints(low), Floats);
      pair[1] = __builtin_convertvector(Ints(high), Floats);
    }
  }
}

// The 8 bytes at rows[r] + offsets[lane], for the first two lanes of each piece or for the others.
template <int Rows>
PYINTERP_INLINE void load_half_of_pairs(const std::byte* const* rows,
                                        const LaneOffsets<float>& offsets, int half,
                                        Floats* pairs) {
  const auto offset = [&](int k) PYINTERP_LAMBDA { return offsets[k / 2 * 4 + k % 2 + 2 * half]; };
  load_pair_rows<Rows>(rows, offset, pairs);
}

// Calls use(r, pair) with the two items at rows[r] + offsets[lane], for each row.
template <class Codec, int Rows, class Use>
PYINTERP_INLINE void for_each_pair(const std::byte* const* rows,
                                   const LaneOffsets<typename Codec::Real>& offsets, Use use) {
  // Where the offsets are in registers, one row at a time keeps few vectors alive.
  constexpr int kAtOnce = Codec::lanes > LaneOffsets<float>::kKept ? Rows : 1;
  Floats halves[2][kAtOnce];
  PYINTERP_UNROLL
  for (int r = 0; r < Rows; ++r) {
    typename Codec::Value pair[2];
    if constexpr (Codec::item == 8) {
      load_transposed<double>([&](int l) PYINTERP_LAMBDA { return rows[r] + offsets[l]; }, pair);
    } else {
      if (r % kAtOnce == 0) {
        load_half_of_pairs<kAtOnce>(rows + r, offsets, 0, halves[0]);
        load_half_of_pairs<kAtOnce>(rows + r, offsets, 1, halves[1]);
      }
      pair[0] = shuffle<0, 2, 0, 2>(halves[0][r % kAtOnce], halves[1][r % kAtOnce]);
      pair[1] = shuffle<1, 3, 1, 3>(halves[0][r % kAtOnce], halves[1][r % kAtOnce]);
      decode_pair<Codec>(pair);
    }
    use(r, pair);
  }
}

// These two sample `count` channels, for the TapAccess of their name. They return whether all the
// results are finite; if not, a zero weight may have met a NaN.
template <class Real>
bool sample_pairs(const Tile<Real>& tile, const std::byte* source, Index count,
                  const Results<Real>& results);
// The axis `sloped`, if there is one, is weighed by its slopes.
template <class Real>
bool sample_columns(const Tile<Real>& tile, const std::byte* source, Index count,
                    const Results<Real>& results, int sloped = -1);

}  // namespace pyinterp::cpu::PYINTERP_ISA
