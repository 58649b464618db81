// The transpose of sampling a tile. An item receives its addends in an order that depends on the
// points alone, so the result has the same bits however the data is shared among threads.
#include "cpu/point/items.hpp"
#include "cpu/point/positions.hpp"
#include "cpu/point/tile_kernels.hpp"
#include "cpu/point/window.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
IndexRange tile_reach(const TileJob& job) {
  using V = Vector<Real>;
  Tile<Real> tile{job};
  weigh_tile(tile, 1);
  V lowest = V{} + Real(tile.schedule.axes[0].size), highest = V{} - 1;
  for (int v = 0; v < tile.vectors; ++v) {
    for (int t = 0; t < tile.taps; ++t) {
      const V index = tile.tap_index(0, v, t);
      const auto counts = tile.weights_of(0, v)[t] != 0;
      lowest = counts ? min(lowest, index) : lowest;
      highest = counts ? max(highest, index) : highest;
    }
  }
  IndexRange range{tile.schedule.axes[0].size, 0};
  for (int l = 0; l < tile.lanes; ++l) {
    range.begin = min(range.begin, static_cast<std::int64_t>(lowest[l]));
    range.end = max(range.end, static_cast<std::int64_t>(highest[l]) + 1);
  }
  // weigh_linear() may round a position across a sample.
  return range.begin < range.end ? IndexRange{range.begin - 1, range.end + 1} : range;
}

// Zeroes the weights of spare lanes and of taps that another thread owns.
template <class Real>
void keep_owned_taps(const Tile<Real>& tile) {
  using V = Vector<Real>;
  const IndexRange owned = tile.job.owned;
  const bool owns_all = owned.end - owned.begin == tile.schedule.axes[0].size;
  tile.for_each_vector([&](const TileRow&, int column, int v) {
    const int count = tile.points_in(column);
    if (owns_all && count == tile.lanes) return;
    for (int t = 0; t < tile.taps; ++t) {
      const V index = tile.tap_index(0, v, t);
      V& weight = tile.weights_of(0, v)[t];
      const auto keeps = (index >= Real(owned.begin)) & (index < Real(owned.end)) &
                         (lane_numbers<V>() < Real(count));
      weight = choose(keeps, weight, V{});
    }
  });
}

// Adds both linear taps of a row at once. Neighbouring points overlap, and a load stalls on a
// recent store that it only partly covers, so the even lanes go first.
template <int Rows>
PYINTERP_INLINE void splat_pairs(const Tile<float>& tile, int v, const Floats* row_weights,
                                 const Index* shifts, std::byte* data, Index count) {
  using Pair = Vector<float, 2>;
  const Floats* const weights = tile.weights_of(tile.axes - 1, v);
  const Index stride = tile.channels.data_stride;
  int lanes[Rows], common = tile.all_lanes;
  PYINTERP_UNROLL
  for (int r = 0; r < Rows; ++r) common &= lanes[r] = lane_bits(row_weights[r] != 0);
  Floats addends[plan::kChannelGroup][Rows][2];
  for (Index c = 0; c < count; ++c) {
    const Floats value = tile.items[c * tile.vectors + v];
    const Floats lower = weights[0] != 0 ? weights[0] * value : Floats{},
                 upper = weights[1] != 0 ? weights[1] * value : Floats{};
    PYINTERP_UNROLL
    for (int r = 0; r < Rows; ++r) {
      addends[c][r][0] = zip_low(lower * row_weights[r], upper * row_weights[r]);
      addends[c][r][1] = zip_high(lower * row_weights[r], upper * row_weights[r]);
    }
  }
  const auto add_all = [&](bool checks) PYINTERP_LAMBDA {
    const auto* const offsets = reinterpret_cast<const std::uint32_t*>(tile.windows + v);
    PYINTERP_UNROLL
    for (int parity = 0; parity < 2; ++parity) {
      std::size_t at[kLanes<float> / 2];
      for (int l = parity; l < kLanes<float>; l += 2) at[l / 2] = offsets[l];
      for (Index c = 0; c < count; ++c) {
        const auto* const pairs = opaque(reinterpret_cast<const std::byte*>(addends[c]));
        PYINTERP_UNROLL
        for (int r = 0; r < Rows; ++r) {
          std::byte* const row = opaque(data + c * stride + shifts[r]);
          PYINTERP_UNROLL
          for (int l = parity; l < kLanes<float>; l += 2) {
            if (checks && !(lanes[r] >> l & 1)) continue;
            const int place = (2 * r + l / 2 % 2) * kVectorBytes + l / 4 * kPieceBytes + l % 2 * 8;
            store(row + at[l / 2], load<Pair>(row + at[l / 2]) + load<Pair>(pairs + place));
          }
        }
      }
    }
  };
  common == tile.all_lanes ? add_all(false) : add_all(true);
}

template <class Real, class Data, class S>
void splat_across_points(Tile<Real>& tile, S stencil) {
  const WindowLoads<Real> loads(tile);
  const bool is_planar = tile.schedule.access == plan::TapAccess::planar;
  const int taps = stencil.size(), vectors = tile.vectors;
  const Index stride = tile.channels.data_stride;
  tile.for_each_group(tile.kGroup, [&](std::byte* data, const std::byte* values, Index,
                                       Index count) {
    read_items(tile, values, count);
    for (int v = 0; v < vectors; ++v) {
      if (tile.flags[v] & kAllOutside) continue;
      if constexpr (kSame<Real, float> && S::kRows > 0) {
        if (is_planar && !(tile.flags[v] & kIrregular)) {
          Floats row_weights[S::kRows];
          multiply_out(
              stencil, stencil.axes() - 1, [&](int axis) { return tile.weights_of(axis, v); },
              row_weights);
          for (Index c = 0; c < count; ++c) {
            for (int r = 1; r < S::kRows; r += 2) {
              __builtin_prefetch(
                  data + c * stride + loads.shifts[r] + loads.ahead + tile.windows[v][0], 1, 2);
            }
          }
          splat_pairs<S::kRows>(tile, v, row_weights, loads.shifts, data, count);
          continue;
        }
      }
      tile.find_tap_offsets(stencil, v);
      tile.find_tap_weights(stencil, v);
      for (int t = 0; t < taps; ++t) {
        const Vector<Real> weights = tile.tap_weights[t];
        const int lanes = lane_bits(weights != 0);
        if (lanes == 0) continue;
        const LaneOffsets<Real> offsets(tile.tap_offsets + t);
        std::byte* plane = data;
        for (Index c = 0; c < count; ++c, plane += stride) {
          Real addends[kLanes<Real>];
          store(addends, weights * tile.items[c * vectors + v]);
          const Real* const addend = opaque(+addends);
          const auto add = [&](int l) PYINTERP_LAMBDA {
            store(plane + offsets.lanes[l], Data(load<Data>(plane + offsets.lanes[l]) + addend[l]));
          };
          if (lanes == tile.all_lanes) [[likely]] {
            PYINTERP_UNROLL
            for (int l = 0; l < tile.lanes; ++l) add(l);
          } else {
            PYINTERP_UNROLL
            for (int l = 0; l < tile.lanes; ++l) {
              if (lanes >> l & 1) add(l);
            }
          }
        }
      }
    }
  });
}

template <class Real>
void splat_across_channels(const Tile<Real>& tile) {
  using V = Vector<Real>;
  tile.for_each_vector([&](const TileRow& row, int column, int v) {
    tile.find_tap_offsets(tile.stencil(), v);
    tile.find_tap_weights(tile.stencil(), v);
    tile.for_each_group(
        tile.channels.size, [&](std::byte* data, const std::byte* values, Index, Index count) {
          const Index bytes = count * sizeof(Real);
          for (int l = 0; l < tile.points_in(column); ++l) {
            const std::byte* const point =
                values + row.values + (column * tile.lanes + l) * tile.along.values_stride;
            for (int t = 0; t < tile.all_taps; ++t) {
              const Real weight = tile.tap_weights[t][l];
              if (weight == 0) continue;
              std::byte* const tap = data + tile.tap_offsets[t][l];
              const auto sum = [&](Index at) PYINTERP_LAMBDA {
                return multiply_add(broadcast<V>(weight), load<V>(point + at), load<V>(tap + at));
              };
              // The last vector may overlap the one before, so it is summed before that is stored.
              const V last = sum(bytes - kVectorBytes);
              for (Index at = 0; at < bytes - kVectorBytes; at += kVectorBytes)
                store(tap + at, sum(at));
              store(tap + bytes - kVectorBytes, last);
            }
          }
        });
  });
}

template <class Real>
void splat_tile(const TileJob& job) {
  Tile<Real> tile{job};
  weigh_tile(tile, tile.axes);
  keep_owned_taps(tile);
  if (tile.schedule.access == plan::TapAccess::channels) return splat_across_channels(tile);
  if (tile.schedule.data_dtype != tile.schedule.compute)
    return splat_across_points<Real, float>(tile, tile.stencil());
  tile.with_stencil([&](auto stencil) { splat_across_points<Real, Real>(tile, stencil); });
}

template IndexRange tile_reach<float>(const TileJob&);
template IndexRange tile_reach<double>(const TileJob&);
template void splat_tile<float>(const TileJob&);
template void splat_tile<double>(const TileJob&);

}  // namespace pyinterp::cpu::PYINTERP_ISA
