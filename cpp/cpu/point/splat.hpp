// The transpose of sampling a tile. An item receives its addends in an order that depends on the
// points alone, so the result has the same bits however the data is shared among threads.
#pragma once

#include "cpu/point/items.hpp"
#include "cpu/point/weights.hpp"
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
  return range;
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
      const auto keeps = (index >= Real(owned.begin)) & (index < Real(owned.end)) & (lane_numbers<V>() < Real(count));
      weight = choose(keeps, weight, V{});
    }
  });
}

// Scalar additions: a wide load that overlaps the previous point's store would stall.
template <class Real, class Data>
void splat_across_points(const Tile<Real>& tile) {
  const int taps = tile.all_taps, vectors = tile.vectors;
  const Index stride = tile.channels.data_stride;
  tile.for_each_group(tile.kGroup, [&](std::byte* data, const std::byte* values, Index, Index count) {
    read_items(tile, values, count);
    for (int v = 0; v < vectors; ++v) {
      tile.find_tap_offsets(v);
      tile.find_tap_weights(v);
      for (int t = 0; t < taps; ++t) {
        const Vector<Real> weights = tile.tap_weights[t];
        const int lanes = lane_bits(weights != 0);
        if (lanes == 0) continue;
        const LaneOffsets<Real> offsets(tile.tap_offsets[t]);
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
    tile.find_tap_offsets(v);
    tile.find_tap_weights(v);
    tile.for_each_group(tile.channels.size, [&](std::byte* data, const std::byte* values, Index, Index count) {
      const Index bytes = count * sizeof(Real);
      for (int l = 0; l < tile.points_in(column); ++l) {
        const std::byte* const point = values + row.values + (column * tile.lanes + l) * tile.along.values_stride;
        for (int t = 0; t < tile.all_taps; ++t) {
          const Real weight = tile.tap_weights[t][l];
          if (weight == 0) continue;
          std::byte* const tap = data + tile.tap_offsets[t][l];
          const auto sum = [&](Index at) PYINTERP_LAMBDA {
            return multiply_add(broadcast<V>(weight), load<V>(point + at), load<V>(tap + at));
          };
          // The last vector may overlap the one before, so it is summed before that is stored.
          const V last = sum(bytes - kVectorBytes);
          for (Index at = 0; at < bytes - kVectorBytes; at += kVectorBytes) store(tap + at, sum(at));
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
  if (tile.schedule.data_dtype == DType::float32) return splat_across_points<Real, float>(tile);
  splat_across_points<Real, Real>(tile);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
