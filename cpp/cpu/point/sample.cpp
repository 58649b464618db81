// Sampling a tile of points.
#include "cpu/point/byte_pixels.hpp"
#include "cpu/point/items.hpp"
#include "cpu/point/select.hpp"
#include "cpu/point/tile_kernels.hpp"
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
  PYINTERP_INLINE V addend(V inside, V outside, Index channel) const {
    const V weight = inside == 0 ? total_ - V{} : outside;
    return inside != inside ? nan_ - V{} : weight != 0 ? weight * fill_[channel & 1] : V{};
  }

  // The result without its missing samples, from the sum of the others and the weight of those.
  template <class V>
  PYINTERP_INLINE V omitting(V sum, V missing, V inside, V outside) const {
    if (fill_[0] == fill_[0])
      return rescale_present<Real>(sum + addend(inside, outside, 0), missing);
    return rescale_present<Real>(sum, inside != inside ? inside
                                      : inside == 0    ? V{} + 1
                                                       : missing + outside);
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
  bool as_pixels;  // in place, as packed uint8 pixels, which cannot be amended

  PYINTERP_INLINE Results(const Tile<Real>& tile, std::byte* values, bool is_final) {
    const plan::PointSchedule& schedule = tile.schedule;
    const bool whole = tile.job.width % tile.lanes == 0;
    as_pixels = is_final && whole && !schedule.rounds_away &&
                schedule.access == plan::TapAccess::interleaved &&
                schedule.data_dtype == DType::uint8 && has_byte_pixels(tile, tile.channels.size);
    in_place = as_pixels || (whole && !tile.job.write_values && !schedule.values_swapped &&
                             tile.along.values_stride == sizeof(Real));
    first = in_place ? values : reinterpret_cast<std::byte*>(tile.items);
    channel_stride = in_place ? tile.channels.values_stride : tile.vectors * kVectorBytes;
  }

  PYINTERP_INLINE std::byte* row(const Tile<Real>& tile, int r) const {
    return first + (in_place ? tile.job.rows[r].values : r * tile.per_row * kVectorBytes);
  }
};

// Samples `Planes` planar channels, or one set of interleaved ones. Returns whether all the results
// are finite; if not, a zero weight may have met a NaN. `Loads` is their number for each point and
// plane, or 0 to count them at run time.
template <class W, int Loads, int Planes = 1>
bool sample_windows(const Tile<typename W::Real>& tile, const WindowLoads<typename W::Real>& loads,
                    const typename W::V* row_weights, const std::byte* data,
                    const Results<typename W::Real>& results, Index channel) {
  using V = typename W::V;
  constexpr bool kHasPixels = W::channels >= 3 && W::bytes == W::taps * W::channels;
  constexpr bool kIsFloat = W::bytes == W::taps * W::channels * sizeof(typename W::Real);
  const int rows = Loads ? Loads : tile.tap_rows, per_row = Loads ? 1 : tile.taps / W::taps;
  const bool as_pixels = kHasPixels && results.as_pixels;
  const Index step = as_pixels ? tile.lanes * W::channels : kVectorBytes,
              stride = results.channel_stride;
  const Index next_results = results.in_place ? tile.job.next_values : 0, ahead = loads.ahead;
  const Index* const shifts = loads.shifts;
  const std::byte* bases[Planes * Loads + 1];
  for (int i = 0; i < Planes * Loads; ++i) {
    bases[i] = opaque(data + i / rows * tile.channels.data_stride + shifts[i % rows]);
  }
  const V* weights = tile.weights_of(tile.axes - 1, 0);
  const auto* windows = tile.windows;
  const std::uint8_t* flags = tile.flags;
  V not_finite{};

  const auto add_taps = [&](int plane, const std::size_t* offsets, Index later,
                            V* totals) PYINTERP_LAMBDA {
    _Pragma("GCC unroll 4") for (int r = 0; r < rows; ++r) {
      V sums[W::channels] = {};
      for (int k = 0; k < per_row; ++k) {
        const std::byte* const base =
            Loads ? bases[plane * Loads + r] : opaque(data + shifts[r * per_row + k]);
        if (r % W::taps == W::taps - 1) __builtin_prefetch(base + later, 0, 2);
        const W window(base, offsets);
        PYINTERP_UNROLL
        for (int i = 0; i < W::taps * W::channels; ++i) {
          const int tap = i / W::channels, j = i % W::channels;
          const V weight = weights[k * W::taps + tap], item = window(tap, j);
          sums[j] = Loads && tap == 0 ? weight * item : multiply_add(weight, item, sums[j]);
        }
      }
      PYINTERP_UNROLL
      for (int j = 0; j < W::channels; ++j) {
        totals[j] = Loads && r == 0 ? row_weights[r] * sums[j]
                                    : multiply_add(row_weights[r], sums[j], totals[j]);
      }
    }
  };

  for (int row = 0; row < tile.job.row_count; ++row) {
    std::byte* result = results.row(tile, row) + channel * stride;
    for (const std::byte* const end = result + tile.per_row * step; result != end; result += step) {
      V totals[plan::kChannelGroup] = {};
      if (!(*flags++ & kAllOutside)) [[likely]] {
        const LaneOffsets<typename W::Real> offsets(windows);
        PYINTERP_UNROLL
        for (int plane = 0; plane < Planes; ++plane)
          add_taps(plane, offsets.lanes, ahead + (*windows)[row % tile.lanes], totals + plane);
      }
      ++windows, weights += per_row * W::taps, row_weights += rows;
      if constexpr (kHasPixels) {
        if (as_pixels) {
          __builtin_prefetch(result + next_results, 1, 2);
          store_pixels<W::channels>(result, Levels(totals).ints);
          continue;
        }
      }
      PYINTERP_UNROLL
      for (int j = 0; j < Planes * W::channels; ++j) {
        if (W::channels == 1) __builtin_prefetch(result + j * stride + next_results, 1, 2);
        store(result + j * stride, totals[j]);
        if (kIsFloat) not_finite = V(Ints(not_finite) | Ints(totals[j] - totals[j]));
      }
    }
  }
  return !lane_bits(not_finite != not_finite);
}

// Returns as sample_windows() does.
template <class W>
bool sample_group(const Tile<typename W::Real>& tile, const WindowLoads<typename W::Real>& loads,
                  const typename W::V* row_weights, const std::byte* data,
                  const Results<typename W::Real>& results, Index count) {
  const int fixed_loads = tile.taps == W::taps ? tile.tap_rows : 0;
  // Linear sampling of planar images does so little for each point that sharing its set-up pays.
  if constexpr (kSame<W, Window<float, 2, 1>>) {
    if (fixed_loads == 2 && count >= 3) {
      return (count == 3 ? sample_windows<W, 2, 3>
                         : sample_windows<W, 2, 4>)(tile, loads, row_weights, data, results, 0);
    }
  }
  if constexpr (kPicksBytes && W::channels >= 3 && W::taps == 2 && W::bytes == 2 * W::channels) {
    if (fixed_loads == 2 && results.as_pixels) {
      sample_byte_pixels<W::channels>(tile, loads, data, results.first);
      return true;
    }
  }
  const auto kernel = fixed_loads == W::taps ? sample_windows<W, W::taps>
                      : fixed_loads == 4     ? sample_windows<W, 4>
                                             : sample_windows<W, 0>;
  bool finite = true;
  for (Index c = 0; c < count; c += W::channels) {
    finite &= kernel(tile, loads, row_weights, data + c * tile.channels.data_stride, results, c);
  }
  return finite;
}

// One vector's result from tile.tap_values, with NaN left out.
template <class Real>
Vector<Real> contract_present(const Tile<Real>& tile, const Outside<Real>& outside, int v,
                              const Vector<Real>* row_weights) {
  using V = Vector<Real>;
  const V *const weights = tile.weights_of(tile.axes - 1, v), *values = tile.tap_values;
  V sum{}, missing{};
  for (int r = 0; r < tile.tap_rows; ++r) {
    for (int t = 0; t < tile.taps; ++t, ++values) {
      const V weight = row_weights[r] * weights[t];
      sum = multiply_add(weight, choose((weight != 0) & (*values == *values), *values, V{}), sum);
      missing += *values != *values ? weight : V{};
    }
  }
  if (!(tile.flags[v] & kHasOutside)) return rescale_present<Real>(sum, missing);
  return outside.omitting(sum, missing, tile.inside[v], tile.outside[v]);
}

// With the points of a vector in its lanes.
template <class Real>
void sample_across_points(Tile<Real>& tile) {
  using V = Vector<Real>;
  const int rows = tile.tap_rows;
  V* const row_weights = tile.axes == 2 ? tile.weights : tile.template take<V>(tile.vectors * rows);
  tile.with_stencil([&](auto stencil) {
    for (int v = 0; stencil.axes() != 2 && v < tile.vectors; ++v) {
      multiply_out(
          stencil, stencil.axes() - 1, [&](int axis) { return tile.weights_of(axis, v); },
          row_weights + v * rows);
    }
  });
  const bool gathers = tile.schedule.access == plan::TapAccess::gathered;
  const WindowLoads<Real> loads(tile);
  const auto by_windows = with_window(tile, []<class W>(W*) { return &sample_group<W>; });
  const Outside<Real> outside(tile);
  const int amended = kIrregular | kHasNan | (tile.has_fill() ? kHasOutside : 0);

  tile.for_each_group(
      tile.kGroup, [&](const std::byte* data, std::byte* values, Index channel, Index count) {
        const Results<Real> results(tile, values, !(tile.any_flags & amended));
        const bool finite = !gathers && by_windows(tile, loads, row_weights, data, results, count);
        const auto amend = [&](const TileRow& row, int column, int v) PYINTERP_LAMBDA {
          const int flags = tile.flags[v];
          if (finite && !(flags & amended)) return;
          std::byte* const first =
              results.row(tile, static_cast<int>(&row - tile.job.rows)) + column * kVectorBytes;
          bool redoes = gathers || (flags & kIrregular);
          for (Index c = 0; c < count && !finite && !redoes; ++c) {
            const V result = load<V>(first + c * results.channel_stride);
            redoes = lane_bits(result - result != 0);
          }
          const V inside = tile.inside[v];
          const bool adds = flags & amended & ~kIrregular;
          redoes |= adds && tile.schedule.omits_nan;
          if (redoes) tile.find_tap_offsets(tile.stencil(), v);
          for (Index c = 0; c < count && (redoes || adds); ++c) {
            std::byte* const result = first + c * results.channel_stride;
            if (redoes) {
              gather_taps(tile, data + c * tile.channels.data_stride);
              if (tile.schedule.omits_nan) {
                store(result, contract_present(tile, outside, v, row_weights + v * rows));
                continue;
              }
              store(result, contract(tile.tap_values, row_weights + v * rows, rows,
                                     tile.weights_of(tile.axes - 1, v), tile.taps));
            }
            if (adds)
              store(result, load<V>(result) + outside.addend(inside, tile.outside[v], channel + c));
          }
        };
        if (!finite || (tile.any_flags & amended)) tile.for_each_vector(amend);
        if (!results.in_place) write_items(tile, values, count);
      });
}

// The same for a vector of channels of the point in lane `l`, whose taps have been found.
template <class Codec, class Real>
Vector<Real> sum_present_channels(const Tile<Real>& tile, const Outside<Real>& outside, int v,
                                  int l, const std::byte* data) {
  using V = Vector<Real>;
  V sum{}, missing{};
  for (int t = 0; t < tile.all_taps; ++t) {
    const Real weight = tile.tap_weights[t][l];
    if (weight == 0) continue;
    const V items = Codec::read(data + tile.tap_offsets[t][l]);
    sum = multiply_add(broadcast<V>(weight), items == items ? items : V{}, sum);
    missing += items != items ? broadcast<V>(weight) : V{};
  }
  if (!(tile.flags[v] & kHasOutside)) return rescale_present<Real>(sum, missing);
  return outside.omitting(sum, missing, broadcast<V>(tile.inside[v][l]),
                          broadcast<V>(tile.outside[v][l]));
}

// With the channels of one point in the lanes. Taps of zero weight are skipped.
template <class Codec, class Written, class S>
void sample_across_channels(const Tile<typename Codec::Real>& tile, S stencil) {
  using Real = typename Codec::Real;
  using V = Vector<Real>;
  const Outside<Real> outside(tile);
  const int taps = stencil.size();
  const bool finishes = tile.schedule.omits_nan || tile.schedule.rounds_away;
  const auto* const offsets =
      reinterpret_cast<const typename Tile<Real>::Offset*>(tile.tap_offsets);
  const auto* const weights = reinterpret_cast<const Real*>(tile.tap_weights);
  tile.for_each_vector([&](const TileRow& row, int column, int v) {
    tile.find_tap_offsets(stencil, v);
    tile.find_tap_weights(stencil, v);
    tile.for_each_group(tile.channels.size, [&](const std::byte* data, std::byte* values, Index,
                                                Index count) PYINTERP_LAMBDA {
      for (int l = 0; l < tile.points_in(column); ++l) {
        V addend{};
        if (tile.flags[v] & kHasOutside) {
          const Real inside = tile.inside[v][l], weight = tile.outside[v][l];
          const Real parts[2] = {outside.addend(inside, weight, 0),
                                 outside.addend(inside, weight, 1)};
          PYINTERP_UNROLL
          for (int j = 0; j < tile.lanes; ++j) addend[j] = parts[j % 2];
        }
        std::byte* const point =
            values + row.values + (column * tile.lanes + l) * tile.along.values_stride;
        write_row<Written>(
            point, 0, count, [&]<int Count>(Index i, V(&sums)[Count]) PYINTERP_LAMBDA {
              PYINTERP_UNROLL
              for (int k = 0; k < Count; ++k) sums[k] = addend;
              for (int t = 0; t < taps; ++t) {
                const int at = t * kLanes<Real> + l;
                if (weights[at] == 0) continue;
                const std::byte* const tap = data + offsets[at] + i * Codec::item;
                PYINTERP_UNROLL
                for (int k = 0; k < Count; ++k) {
                  const V items = Codec::read(tap + k * Codec::lanes * Codec::item);
                  sums[k] = multiply_add(broadcast<V>(weights[at]), items, sums[k]);
                }
              }
              if (!finishes) [[likely]]
                return;
              PYINTERP_UNROLL
              for (int k = 0; k < Count; ++k) {
                if (tile.schedule.omits_nan && lane_bits(sums[k] != sums[k])) {
                  sums[k] = sum_present_channels<Codec>(
                      tile, outside, v, l, data + (i + k * Codec::lanes) * Codec::item);
                }
                if (tile.schedule.rounds_away) sums[k] = round_away(sums[k]);
              }
            });
      }
    });
  });
}

// Whether an affine matrix puts the whole tile beyond one end of a constant boundary.
inline bool misses_data(const TileJob& job) {
  const plan::PointSchedule& schedule = *job.schedule;
  if (schedule.has_coords || schedule.matrix_rows != schedule.axis_count) return false;
  for (int index = 0; index < schedule.axis_count; ++index) {
    const SampledAxis& axis = schedule.axes[index];
    const double slope = job.slopes[axis.component], margin = schedule.taps + schedule.tail;
    const double first = slope * double(job.first),
                 last = slope * double(job.first + job.width - 1);
    bool before = axis.boundary == Boundary::constant || schedule.positions == PositionRule::cut;
    bool after = before;
    for (int r = 0; r < job.row_count && (before || after); ++r) {
      const double origin = job.rows[r].origin[axis.component];
      before &= origin + max(first, last) < -margin;
      after &= origin + min(first, last) > double(axis.size) + margin;
    }
    if (before || after) return true;
  }
  return false;
}

// Returns false unless the fill value is zero and the tile's rows are contiguous.
template <class Real>
bool clear_tile(const Tile<Real>& tile) {
  const TileJob& job = tile.job;
  const Index item = kItemSizes[static_cast<int>(tile.schedule.values_dtype)],
              stride = tile.along.values_stride;
  const bool has_pixels = tile.channels.values_stride == item &&
                          stride == (job.channels.end - job.channels.begin) * item;
  if (tile.has_fill() || !(has_pixels || stride == item)) return false;
  tile.for_each_group(stride / item, [&](const std::byte*, std::byte* values, Index, Index) {
    for (int r = 0; r < job.row_count; ++r)
      __builtin_memset(values + job.rows[r].values, 0, job.width * stride);
  });
  return true;
}

template <class Real>
void sample_tile(const TileJob& job) {
  Tile<Real> tile{job};
  if (misses_data(job) && clear_tile(tile)) return;
  weigh_tile(tile, tile.axes);
  if (tile.schedule.copies) return select_points(tile);
  if (tile.schedule.access != plan::TapAccess::channels) return sample_across_points(tile);
  if constexpr (kSame<Real, float>) {
    if (job.write_values) {
      return with_codec(tile.schedule.values_dtype, [&]<class Codec>(Codec) {
        job.read_data ? sample_across_channels<Codec, Codec>(tile, tile.stencil())
                      : sample_across_channels<Plain<float>, Codec>(tile, tile.stencil());
      });
    }
  }
  tile.with_stencil(
      [&](auto stencil) { sample_across_channels<Plain<Real>, Plain<Real>>(tile, stencil); });
}

template void sample_tile<float>(const TileJob&);
template void sample_tile<double>(const TileJob&);

}  // namespace pyinterp::cpu::PYINTERP_ISA
