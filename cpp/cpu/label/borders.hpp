// Finds where rows of labels change. Most of a mask is far from any border, and needs no vote.
#pragma once

#include "cpu/label/kernels.hpp"
#include "cpu/label/lanes.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// A bit for each lane that is zero.
template <class Item, int Lanes>
PYINTERP_INLINE std::uint32_t zero_lanes(Vector<Item, Lanes> items) {
  if constexpr (sizeof(Item) >= 4) {
    return lane_bits(items == 0);
  } else {
    const auto bytes = __builtin_convertvector(items == 0, Vector<std::int8_t, Lanes>);
    std::uint32_t bits = 0;
    PYINTERP_UNROLL
    for (int k = 0; k < Lanes / 8; ++k) {
      // Each byte keeps a bit of its own, and the product adds them up in the highest one.
      const auto eight = load<std::uint64_t>(reinterpret_cast<const std::byte*>(&bytes) + 8 * k);
      bits |= static_cast<std::uint32_t>((eight & 0x8040201008040201) * 0x0101010101010101 >> 56)
              << 8 * k;
    }
    return bits;
  }
}

// Sets LineState::borders, and returns whether there is any.
template <class Item>
bool map_borders(const LabelRows& job, int columns, std::uint8_t* borders) {
  constexpr int kGroup = 32, kAtOnce = kLanes<Item> < kGroup ? kLanes<Item> : kGroup;
  constexpr int kVectors = kGroup / kAtOnce;
  using V = Vector<Item, kAtOnce>;
  const LabelTap *const rows = job.rows, *const end = rows + job.row_count;
  const std::byte* group = job.source;
  std::uint32_t any = 0;
  for (int column = 0; column < columns; column += kGroup, group += kGroup * sizeof(Item)) {
    V firsts[kVectors], differences[kVectors];
    PYINTERP_UNROLL
    for (int k = 0; k < kVectors; ++k) {
      const std::byte* const items = group + rows->offset + k * sizeof(V);
      firsts[k] = load<V>(items);
      differences[k] = firsts[k] ^ load<V>(items + sizeof(Item));
    }
    for (const LabelTap* row = rows + 1; row < end; ++row) {
      PYINTERP_UNROLL
      for (int k = 0; k < kVectors; ++k) {
        differences[k] |= firsts[k] ^ load<V>(group + row->offset + k * sizeof(V));
      }
    }
    std::uint32_t same = 0;
    PYINTERP_UNROLL
    for (int k = 0; k < kVectors; ++k)
      same |= zero_lanes<Item, kAtOnce>(differences[k]) << k * kAtOnce;
    if (columns - column <= kGroup) {  // The last column has no next one.
      const int last = columns - 1 - column;
      bool differs = false;
      for (const LabelTap* row = rows + 1; row < end; ++row) {
        differs |= load<Item>(group + row->offset + last * sizeof(Item)) !=
                   load<Item>(group + rows->offset + last * sizeof(Item));
      }
      same |= ~0u << last;
      same ^= std::uint32_t{differs} << last;
    }
    store(borders + 8 + column / 8, ~same);
    any |= ~same;
  }
  return any;
}

PYINTERP_INLINE bool has_border(const std::uint8_t* borders, const ColumnSpan& span) {
  return load<std::uint64_t>(borders + span.byte) & span.mask;
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
