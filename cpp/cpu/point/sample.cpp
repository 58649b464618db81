// Sampling a tile of points.
#include "cpu/point/byte_pixels.hpp"
#include "cpu/point/items.hpp"
#include "cpu/point/prefetch.hpp"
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
    nan_ = total_ == 0 ? 0 : is_integer(schedule.values_dtype) ? fill_[0] : Real(__builtin_nan(""));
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

// Works a vector out again tap by tap, or adds what lies outside, as far as it needs either.
template <class Real>
void amend_vector(const Tile<Real>& tile, const Outside<Real>& outside, int v,
                  const std::byte* data, Index channel, Index count, std::byte* results,
                  Index stride, bool is_finite) {
  using V = Vector<Real>;
  const int flags = tile.flags[v];
  const bool adds = flags & (tile.has_fill() ? kHasOutside : kHasNan);
  const bool omits = tile.schedule.omits_nan;
  bool redoes = tile.schedule.access == plan::TapAccess::gathered || (flags & kIrregular);
  for (Index c = 0; c < count && !is_finite && !redoes; ++c) {
    const V result = load<V>(results + c * stride);
    redoes = lane_bits(result - result != 0);
  }
  redoes = (redoes && !(flags & kAllOutside)) || (adds && omits);
  if (redoes) {
    tile.find_tap_offsets(tile.stencil(), v);
    multiply_out(
        tile.stencil(), tile.axes - 1, [&](int axis) { return tile.weights_of(axis, v); },
        tile.row_weights);
  }
  for (Index c = 0; c < count; ++c, results += stride) {
    if (redoes) gather_taps(tile, data + c * tile.channels.data_stride);
    if (redoes && omits) {
      store(results, contract_present(tile, outside, v, tile.row_weights));
      continue;
    }
    V result = redoes                ? contract(tile.tap_values, tile.row_weights, tile.tap_rows,
                                                tile.weights_of(tile.axes - 1, v), tile.taps)
               : flags & kAllOutside ? V{}
                                     : load<V>(results);
    if (adds) result += outside.addend(tile.inside[v], tile.outside[v], channel + c);
    store(results, result);
  }
}

// With the points of a vector in its lanes.
template <class Real>
void sample_across_points(Tile<Real>& tile) {
  const plan::TapAccess access = tile.schedule.access;
  find_row_shifts(tile);
  flag_last_windows(tile);
  const Outside<Real> outside(tile);
  const int amended = kIrregular | kHasNan | (tile.has_fill() ? kHasOutside : 0);
  tile.for_each_group(
      tile.kGroup, [&](const std::byte* data, std::byte* values, Index channel, Index count) {
        if constexpr (kPicksBytes && kSame<Real, float>) {
          if (!(tile.any_flags & amended) && has_byte_image(tile))
            return (count == 3 ? sample_byte_pixels<3> : sample_byte_pixels<4>)(tile, data, values);
        }
        const auto results = Results<Real>::nearest_to(tile, values);
        const bool is_finite =
            access == plan::TapAccess::pairs     ? sample_pairs(tile, data, count, results)
            : access == plan::TapAccess::columns ? sample_columns(tile, data, count, results)
                                                 : false;
        for (int r = 0, v = 0; (!is_finite || (tile.any_flags & amended)) && r < tile.job.row_count;
             ++r) {
          for (int column = 0; column < tile.per_row; ++column, ++v) {
            if (is_finite && !(tile.flags[v] & amended)) continue;
            amend_vector(tile, outside, v, data, channel, count,
                         results.row(tile, r) + column * kVectorBytes, results.channel_stride,
                         is_finite);
          }
        }
        if (!results.in_place) write_items(tile, values, count);
      });
}

// As contract_present(), for a vector of channels of the point in lane `l`, whose taps are found.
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
  const Index item = item_size(tile.schedule.values_dtype), stride = tile.along.values_stride;
  const bool has_pixels =
      tile.channels.values_stride == item && stride == job.channels.size() * item;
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
  weigh_tile(tile);
  tile.ahead = prefetch_distance(job);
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
