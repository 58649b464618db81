// Sampling a tile of points.
#pragma once

#include "cpu/point/items.hpp"
#include "cpu/point/select.hpp"
#include "cpu/point/weights.hpp"
#include "cpu/point/window.hpp"
#include "cpu/simd/row_writer.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// What the fill value and NaN points add to the weighted sums.
template <class Real>
class Outside {
 public:
  explicit Outside(const Tile<Real>& tile) {
    const plan::PointSchedule& schedule = tile.schedule;
    for (int axis = 0; axis < tile.axes; ++axis) {
      if (schedule.axes[axis].derivative > 0) total_ = 0;
    }
    for (int parity = 0; parity < 2; ++parity) fill_[parity] = Real(schedule.fill[parity].high);
    const bool is_integer = schedule.values_dtype <= DType::uint64;
    nan_ = total_ == 0 ? 0 : is_integer ? fill_[0] : Real(__builtin_nan(""));
  }

  template <class V>
  PYINTERP_INLINE V addend(V inside, Index channel) const {
    const V weight = total_ - inside;
    return inside != inside ? nan_ - V{} : weight != 0 ? weight * fill_[channel & 1] : V{};
  }

 private:
  Real total_ = 1;  // of all the weights, inside and outside
  Real fill_[2];
  Real nan_;
};

// Where the results of a group of channels go: tile.items, or straight into the array.
template <class Real>
struct Results {
  std::byte* first;
  Index channel_stride;
  bool in_place;

  PYINTERP_INLINE Results(const Tile<Real>& tile, std::byte* values)
      : in_place(!tile.job.write_values && !tile.schedule.values_swapped &&
                 tile.along.values_stride == sizeof(Real) && tile.job.width % tile.lanes == 0) {
    first = in_place ? values : reinterpret_cast<std::byte*>(tile.items);
    channel_stride = in_place ? tile.channels.values_stride : tile.vectors * kVectorBytes;
  }

  PYINTERP_INLINE std::byte* at(const TileRow& row, int column, int v) const {
    return first + (in_place ? row.values + column * kVectorBytes : v * kVectorBytes);
  }
};

// Returns whether all the results are finite. If not, a zero weight may have met a NaN. `Loads` is
// their number for each point, or 0 if it is only known at run time.
template <class W, int Loads>
bool sample_windows(const Tile<typename W::Real>& tile, const WindowLoads<typename W::Real>& loads,
                    const typename W::V* row_weights, const std::byte* data, Index count,
                    const Results<typename W::Real>& shared_results) {
  using V = typename W::V;
  const auto results = shared_results;  // copies, which no store can alias
  const int rows = Loads ? Loads : tile.tap_rows, per_row = Loads ? 1 : tile.taps / W::taps;
  const Index* const shifts = loads.shifts;
  const Index data_stride = tile.channels.data_stride;
  const V* weights = tile.weights_of(tile.axes - 1, 0);
  const auto* const windows = tile.windows;
  V not_finite{};
  tile.for_each_vector([&](const TileRow& row, int column, int v) PYINTERP_LAMBDA {
    const LaneOffsets<typename W::Real> offsets(windows[v]);
    std::byte* result = results.at(row, column, v);
    const std::byte* plane = data;
    for (Index c = 0; c < count; c += W::channels, plane += data_stride) {
      V totals[W::channels] = {};
      _Pragma("GCC unroll 4") for (int r = 0; r < rows; ++r) {
        V sums[W::channels] = {};
        for (int k = 0; k < per_row; ++k) {
          const W window(opaque(plane + shifts[r * per_row + k]), offsets.lanes);
          PYINTERP_UNROLL
          for (int i = 0; i < W::taps * W::channels; ++i) {
            const int tap = i / W::channels, j = i % W::channels;
            sums[j] = multiply_add(weights[k * W::taps + tap], window(tap, j), sums[j]);
          }
        }
        PYINTERP_UNROLL
        for (int j = 0; j < W::channels; ++j) {
          totals[j] = multiply_add(row_weights[r], sums[j], totals[j]);
        }
      }
      PYINTERP_UNROLL
      for (int j = 0; j < W::channels; ++j, result += results.channel_stride) {
        store(result, totals[j]);
        if (W::bytes == W::taps * W::channels * sizeof totals[0][0]) {
          not_finite = V(Ints(not_finite) | Ints(totals[j] - totals[j]));
        }
      }
    }
    weights += per_row * W::taps;
    row_weights += rows;
  });
  return !lane_bits(not_finite != not_finite);
}

// With the points of a vector in its lanes.
template <class Real>
void sample_across_points(Tile<Real>& tile) {
  using V = Vector<Real>;
  const int rows = tile.tap_rows;
  V* const row_weights = tile.axes == 2 ? tile.weights : tile.template take<V>(tile.vectors * rows);
  for (int v = 0; tile.axes != 2 && v < tile.vectors; ++v) {
    tile.multiply_out(tile.axes - 1, [&](int axis) { return tile.weights_of(axis, v); }, row_weights + v * rows);
  }
  const bool gathers = tile.schedule.access == plan::TapAccess::gathered;
  const WindowLoads<Real> loads(tile);
  const auto by_windows = with_window(tile, [&]<class W>(W*) {
    return (tile.taps == W::taps && rows == W::taps ? sample_windows<W, W::taps>
        : tile.taps == W::taps && rows == 4           ? sample_windows<W, 4>
                                                : sample_windows<W, 0>);
  });
  const Outside<Real> outside(tile);
  const bool fills = tile.schedule.fill[0].high != 0 || tile.schedule.fill[1].high != 0;

  tile.for_each_group(tile.kGroup, [&](const std::byte* data, std::byte* values, Index channel, Index count) {
    const Results<Real> results(tile, values);
    const bool finite = !gathers && by_windows(tile, loads, row_weights, data, count, results);
    const auto amend = [&](const TileRow& row, int column, int v) {
      const int flags = tile.flags[v];
      if (finite && !flags) return;
      std::byte* const first = results.at(row, column, v);
      bool redoes = gathers || (flags & kIrregular);
      for (Index c = 0; c < count && !finite && !redoes; ++c) {
        const V result = load<V>(first + c * results.channel_stride);
        redoes = lane_bits(result - result != 0);
      }
      const V inside = tile.inside[v];
      const bool adds = (flags & kHasOutside) && (fills || lane_bits(inside != inside));
      if (redoes) tile.find_tap_offsets(v);
      for (Index c = 0; c < count && (redoes || adds); ++c) {
        std::byte* const result = first + c * results.channel_stride;
        if (redoes) {
          gather_taps(tile, data + c * tile.channels.data_stride);
          store(result, contract(tile.tap_values, row_weights + v * rows, rows,
                                 tile.weights_of(tile.axes - 1, v), tile.taps));
        }
        if (adds) store(result, load<V>(result) + outside.addend(inside, channel + c));
      }
    };
    if (!finite || tile.any_flags) tile.for_each_vector(amend);
    if (!results.in_place) write_items(tile, values, count);
  });
}

// With the channels of one point in the lanes. Taps of zero weight are skipped.
template <class Codec>
void sample_across_channels(const Tile<typename Codec::Real>& tile) {
  using Real = typename Codec::Real;
  using V = Vector<Real>;
  const Outside<Real> outside(tile);
  const int taps = tile.all_taps;
  const auto* const offsets = reinterpret_cast<const typename Tile<Real>::Offset*>(tile.tap_offsets);
  const auto* const weights = reinterpret_cast<const Real*>(tile.tap_weights);
  tile.for_each_vector([&](const TileRow& row, int column, int v) {
    tile.find_tap_offsets(v);
    tile.find_tap_weights(v);
    tile.for_each_group(tile.channels.size, [&](const std::byte* data, std::byte* values, Index, Index count) PYINTERP_LAMBDA {
      for (int l = 0; l < tile.points_in(column); ++l) {
        V addend{};
        if (tile.flags[v] & kHasOutside) {
          const Real inside = tile.inside[v][l];
          const Real parts[2] = {outside.addend(inside, 0), outside.addend(inside, 1)};
          PYINTERP_UNROLL
          for (int j = 0; j < tile.lanes; ++j) addend[j] = parts[j % 2];
        }
        std::byte* const point = values + row.values + (column * tile.lanes + l) * tile.along.values_stride;
        write_row<Codec>(point, 0, count, [&]<int Count>(Index i, V(&sums)[Count]) PYINTERP_LAMBDA {
          PYINTERP_UNROLL
          for (int k = 0; k < Count; ++k) sums[k] = addend;
          for (int at = l; at < taps * tile.lanes; at += tile.lanes) {
            if (weights[at] == 0) continue;
            const std::byte* const tap = data + offsets[at] + i * Codec::item;
            PYINTERP_UNROLL
            for (int k = 0; k < Count; ++k) {
              const V items = Codec::read(tap + k * Codec::lanes * Codec::item);
              sums[k] = multiply_add(broadcast<V>(weights[at]), items, sums[k]);
            }
          }
        });
      }
    });
  });
}

template <class Real>
void sample_tile(const TileJob& job) {
  Tile<Real> tile{job};
  weigh_tile(tile, tile.axes);
  if (tile.schedule.copies) return select_points(tile);
  if (tile.schedule.access != plan::TapAccess::channels) return sample_across_points(tile);
  if constexpr (kSame<Real, float>) {
    if (job.read_data) {
      return with_codec(tile.schedule.data_dtype, [&]<class Codec>(Codec) { sample_across_channels<Codec>(tile); });
    }
  }
  sample_across_channels<Plain<Real>>(tile);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
