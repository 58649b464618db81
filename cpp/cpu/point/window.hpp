// Reads neighbouring taps along the last axis with one wide load for each point.
#pragma once

#include "cpu/point/tile.hpp"
#include "cpu/simd/transpose.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// `Taps` taps of `Channels` interleaved channels of Item. Loads round up to 8 or 16 bytes.
template <class Item, int Taps, int Channels>
struct Window {
  using Real = decltype(Item{} + 0.0f);
  using V = Vector<Real>;
  static constexpr int taps = Taps, channels = Channels;
  static constexpr int bytes = Taps * Channels * sizeof(Item);
  V words[(bytes + kPieceBytes - 1) / kPieceBytes * kPieceLanes<Real>];

  template <class Offset>
  PYINTERP_INLINE Window(const std::byte* base, const Offset* offsets) {
    constexpr bool kEndsInPair = bytes % kPieceBytes != 0 && bytes % kPieceBytes <= 8;
    constexpr int kWhole = (bytes + kPieceBytes - 1) / kPieceBytes - kEndsInPair;
    const auto piece = [&](int p) PYINTERP_LAMBDA {
      return [=](int lane) PYINTERP_LAMBDA { return base + offsets[lane] + p * kPieceBytes; };
    };
    PYINTERP_UNROLL
    for (int p = 0; p < kWhole; ++p) load_transposed<Real>(piece(p), words + p * kPieceLanes<Real>);
    if constexpr (kEndsInPair)
      load_transposed_pair(piece(kWhole), words + kWhole * kPieceLanes<Real>);
  }

  PYINTERP_INLINE V operator()(int tap, int channel) const {
    const int index = tap * Channels + channel;
    if constexpr (kSame<Item, Real>) {
      return words[index];
    } else {
      constexpr int kBits = 8 * sizeof(Item), kPerWord = 32 / kBits;
      const Words word = Words(words[index / kPerWord]);
      const int shift = index % kPerWord * kBits;
      const Ints item = Item(-1) < 0 ? Ints(word << (32 - kBits - shift)) >> (32 - kBits)
                                     : Ints(word >> shift & ((1 << kBits) - 1));
      return __builtin_convertvector(item, Floats);
    }
  }
};

// Where the loads of one point lie. A filter wider than Window is read as several, side by side.
template <class Real>
struct WindowLoads {
  using V = Vector<Real>;
  int count;
  Index* shifts;  // from the point's first tap, in the order of the taps
  // From a window to memory that later tiles will read, if the positions are smooth: some rows on
  // in the direction of travel. Prefetching only there covers it all, whatever the speed.
  Index ahead;

  // Marks the vectors that these loads cannot serve, and aims them at the first window instead.
  PYINTERP_INLINE explicit WindowLoads(Tile<Real>& tile) {
    using T = Tile<Real>;
    const int width = tile.taps == 4 ? 4 : 2;
    count = tile.all_taps / width;
    shifts = tile.template take<Index>(count);
    for (int k = 0; k < count; ++k) {
      shifts[k] = 0;
      for (int axis = tile.axes - 1, rest = k * width; axis >= 0; --axis, rest /= tile.taps) {
        shifts[k] += rest % tile.taps * tile.schedule.axes[axis].stride;
      }
    }
    const int outer = max(tile.axes - 2, 0);
    const Index stride = tile.schedule.axes[outer].stride;
    const V* const starts = tile.starts + outer * tile.vectors;
    const bool retreats = starts[tile.vectors - tile.per_row][0] < starts[0][0];
    constexpr Index kLead = 4096;
    ahead = stride * (retreats ? -1 : 1) *
            (tile.job.row_count + kLead / max<Index>(max(stride, -stride), 1) + 1);

    // Under a quarter turn, the next tile along the row is what reads new memory.
    if (tile.schedule.is_turned) {
      ahead = 0;
      for (int index = 0; index < tile.axes; ++index) {
        const SampledAxis& axis = tile.schedule.axes[index];
        const double samples = tile.job.slopes[axis.component] * tile.job.width;
        if (max(samples, -samples) < double(axis.size)) ahead += Index(samples) * axis.stride;
      }
    }

    const auto last = static_cast<typename T::Offset>(tile.schedule.last_window);
    const bool overreads = width * tile.schedule.axes[tile.axes - 1].stride % 8 != 0 ||
                           tile.schedule.access == plan::TapAccess::interleaved;
    if (!overreads && !(tile.any_flags & kIrregular)) return;
    typename T::Offsets highest{};
    const auto* const windows = tile.windows;
    for (int v = 0, vectors = tile.vectors; v < vectors; ++v) highest = max(highest, windows[v]);
    if (!(tile.any_flags & kIrregular) && !lane_bits(highest > last)) return;
    for (int v = 0; v < tile.vectors; ++v) {
      if (!(tile.flags[v] & kIrregular) && !lane_bits(tile.windows[v] > last)) [[likely]]
        continue;
      tile.any_flags |= tile.flags[v] |= kIrregular;
      tile.windows[v] =
          typename T::Offsets{} - static_cast<typename T::Offset>(tile.schedule.lowest);
    }
  }
};

// Calls `use` with a null pointer to the Window for the tile. The schedule has checked there is
// one.
template <class Real, class Use>
PYINTERP_INLINE auto with_window(const Tile<Real>& tile, Use use) {
  const Index channels = tile.schedule.access == plan::TapAccess::planar ? 1 : tile.channels.size;
  const auto with = [&]<class Item, int Channels>() PYINTERP_LAMBDA {
    return tile.taps == 4 ? use(static_cast<Window<Item, 4, Channels>*>(nullptr))
                          : use(static_cast<Window<Item, 2, Channels>*>(nullptr));
  };
  const auto with_item = [&]<class Item>(Item) PYINTERP_LAMBDA {
    if constexpr (sizeof(Item) == 1 || sizeof(Item) == 4) {
      if (channels == 4) return with.template operator()<Item, 4>();
      if (channels == 3) return with.template operator()<Item, 3>();
    }
    if constexpr (sizeof(Item) != 2) {
      if (channels == 2) return with.template operator()<Item, 2>();
    }
    return with.template operator()<Item, 1>();
  };
  if constexpr (kSame<Real, float>) {
    const DType dtype = tile.schedule.data_dtype;
    if (dtype == DType::uint8) return with_item(std::uint8_t{});
    if (dtype == DType::uint16) return with_item(std::uint16_t{});
    if (dtype == DType::int16) return with_item(std::int16_t{});
  }
  return with_item(Real{});
}

// A vector's offsets as scalars, to be kept in registers over its loads.
template <class Real>
struct LaneOffsets {
  std::size_t lanes[kLanes<Real>];

  // They are read from memory, since extracting lanes would compete with the shuffles.
  PYINTERP_INLINE explicit LaneOffsets(const void* offsets) {
    const auto* const scalars = opaque(static_cast<const typename Tile<Real>::Offset*>(offsets));
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Real>; ++l) lanes[l] = scalars[l];
  }
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
