// Sampling a tile of points.
#include "cpu/point/byte_pixels.hpp"
#include "cpu/point/items.hpp"
#include "cpu/point/marks.hpp"
#include "cpu/point/outside.hpp"
#include "cpu/point/positions.hpp"
#include "cpu/point/prefetch.hpp"
#include "cpu/point/select.hpp"
#include "cpu/point/tile_kernels.hpp"
#include "cpu/point/window.hpp"
#include "cpu/simd/row_writer.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// One vector's result from tile.tap_values, with NaN left out.
template <class Real>
Vector<Real> contract_present(const Tile<Real>& tile, const Outside<Real>& outside, int v,
                              Index channel) {
  using V = Vector<Real>;
  const V *const weights = tile.weights_of(tile.axes - 1, v), *tap = tile.tap_values;
  PresentSums<V> sums;
  for (int r = 0; r < tile.tap_rows; ++r) {
    for (int t = 0; t < tile.taps; ++t) sums.add(tile.row_weights[r] * weights[t], *tap++);
  }
  if (tile.flags[v] & kHasOutside) outside.add_to(sums, tile.inside[v], tile.outside[v], channel);
  return outside.rescaled(sums);
}

// One channel of a vector whose taps are found, tap by tap.
template <class Real>
Vector<Real> sum_gathered(const Tile<Real>& tile, Outside<Real> outside, int v,
                          const std::byte* source, Index channel, bool adds) {
  using V = Vector<Real>;
  gather_taps(tile, source);
  if (tile.schedule.marks.marks_source()) mark_missing_taps(tile, source);
  const auto sum = [&]() PYINTERP_LAMBDA {
    if (tile.schedule.omits_nan) return contract_present(tile, outside, v, channel);
    const V inside = contract(tile.tap_values, tile.row_weights, tile.tap_rows,
                              tile.weights_of(tile.axes - 1, v), tile.taps);
    return adds ? inside + outside.addend(tile.inside[v], tile.outside[v], channel) : inside;
  };
  const V first = sum();
  if (lane_bits(is_far_from_overflow<Real>(first)) == tile.all_lanes) [[likely]]
    return first;
  // Most sums that get here met a NaN, and no large term.
  V largest = V{} + outside.fill(channel) * outside.fill(channel);
  for (int t = 0; t < tile.all_taps; ++t) {
    largest = max(tile.tap_values[t] * tile.tap_values[t], largest == largest ? largest : V{});
    tile.tap_values[t] *= Real(kOverflowScale);
  }
  if (!lane_bits(largest > kLargest<Real>)) return first;
  outside.scale = Real(kOverflowScale);
  return without_overflow<Real>(first, sum());
}

// Works a vector out again tap by tap, or adds what lies outside, as far as it needs either.
template <class Real>
void amend_vector(const Tile<Real>& tile, const Outside<Real>& outside, int v,
                  const std::byte* source, Index channel, Index count, std::byte* results,
                  Index stride) {
  using V = Vector<Real>;
  const int flags = tile.flags[v];
  const bool adds = flags & (tile.has_fill() ? kHasOutside : kHasNan);
  const bool omits = tile.schedule.omits_nan, reads = !(flags & kAllOutside);
  bool redoes = reads && (tile.schedule.access == plan::TapAccess::gathered ||
                          (flags & kIrregular) || (adds && omits));
  for (Index c = 0; c < count && !redoes; ++c) {
    V result = reads ? load<V>(results + c * stride) : V{};
    if (adds) result += outside.addend(tile.inside[v], tile.outside[v], channel + c);
    if (adds || !reads) store(results + c * stride, result);
    redoes = reads && (lane_bits(is_far_from_overflow<Real>(result)) != tile.all_lanes ||
                       (tile.schedule.marks.marks_source() &&
                        may_read_marked(tile, v, source + c * tile.channels.source_stride)));
  }
  if (!redoes) return;
  tile.find_tap_offsets(tile.stencil(), v);
  multiply_out(
      tile.stencil(), tile.axes - 1, [&](int axis) { return tile.weights_of(axis, v); },
      tile.row_weights);
  for (Index c = 0; c < count; ++c) {
    store(results + c * stride,
          sum_gathered(tile, outside, v, source + c * tile.channels.source_stride, channel + c,
                       adds));
  }
}

// With the points of a vector in its lanes.
template <class Real>
void sample_across_points(Tile<Real>& tile) {
  const plan::TapAccess access = tile.schedule.access;
  find_row_shifts(tile);
  flag_last_windows(tile);
  const Outside<Real> outside(tile);
  const Marks& marks = tile.schedule.marks;
  const int amended = kIrregular | kHasNan | (tile.has_fill() ? kHasOutside : 0);
  tile.for_each_group(tile.kGroup, [&](const std::byte* source, std::byte* target, Index channel,
                                       Index count) {
    if constexpr (kPicksBytes && kSame<Real, float>) {
      if (!(tile.any_flags & amended) && !marks.any() && has_byte_image(tile))
        return (count == 3 ? sample_byte_pixels<3> : sample_byte_pixels<4>)(tile, source, target);
    }
    const auto results = marks.has_blank ? Results<Real>::in(tile, tile.items)
                                         : Results<Real>::nearest_to(tile, target);
    const bool is_finite =
        access == plan::TapAccess::pairs     ? sample_pairs(tile, source, count, results)
        : access == plan::TapAccess::columns ? sample_columns(tile, source, count, results)
                                             : false;
    const bool is_sure = is_finite && !marks.marks_source();
    for (int r = 0, v = 0; (!is_sure || (tile.any_flags & amended)) && r < tile.job.row_count;
         ++r) {
      for (int column = 0; column < tile.per_row; ++column, ++v) {
        if (is_sure && !(tile.flags[v] & amended)) continue;
        amend_vector(tile, outside, v, source, channel, count,
                     results.row(tile, r) + column * kVectorBytes, results.channel_stride);
      }
    }
    if (marks.has_blank) mark_missing_results(tile, target, count);
    if (!results.in_place) write_items(tile, target, count);
  });
}

// A vector of channels of the point in lane `l`, whose taps are found: without NaN if that is
// omitted, and without overflow. `first` is its plain sum.
template <class Codec, class Real>
[[gnu::noinline]] Vector<Real> amend_channels(const Tile<Real>& tile, Outside<Real> outside, int v,
                                              int l, const std::byte* source, Vector<Real> first) {
  using V = Vector<Real>;
  const bool omits = tile.schedule.omits_nan, has_outside = tile.flags[v] & kHasOutside;
  const auto sum = [&](Real scale) PYINTERP_LAMBDA {
    outside.scale = scale;
    PresentSums<V> sums;
    V plain = has_outside ? outside.addend_of_channels(tile.inside[v][l], tile.outside[v][l]) : V{};
    for (int t = 0; t < tile.all_taps; ++t) {
      if (tile.tap_weights[t][l] == 0) continue;
      const V weight = broadcast<V>(tile.tap_weights[t][l]);
      const V items = Codec::read(source + tile.tap_offsets[t][l]) * scale;
      omits ? sums.add(weight, items) : void(plain = multiply_add(weight, items, plain));
    }
    if (!omits) return plain;
    if (has_outside)
      outside.add_to(sums, broadcast<V>(tile.inside[v][l]), broadcast<V>(tile.outside[v][l]), 0);
    return outside.rescaled(sums);
  };
  if (omits && lane_bits(first != first)) first = sum(1);
  if (lane_bits(is_far_from_overflow<Real>(first)) == tile.all_lanes) return first;
  return without_overflow<Real>(first, sum(Real(kOverflowScale)));
}

// With the channels of one point in the lanes. Taps of zero weight are skipped.
template <class Codec, class Written, class S>
void sample_across_channels(const Tile<typename Codec::Real>& tile, S stencil) {
  using Real = typename Codec::Real;
  using V = Vector<Real>;
  const Outside<Real> outside(tile);
  const int taps = stencil.size();
  const bool rounds_away = tile.schedule.rounds_away;
  const auto* const offsets =
      reinterpret_cast<const typename Tile<Real>::Offset*>(tile.tap_offsets);
  const auto* const weights = reinterpret_cast<const Real*>(tile.tap_weights);
  tile.for_each_vector([&](const TileRow& row, int column, int v) {
    tile.find_tap_offsets(stencil, v);
    tile.find_tap_weights(stencil, v);
    tile.for_each_group(tile.channels.size, [&](const std::byte* source, std::byte* target, Index,
                                                Index count) PYINTERP_LAMBDA {
      for (int l = 0; l < tile.points_in(column); ++l) {
        const V addend = tile.flags[v] & kHasOutside
                             ? outside.addend_of_channels(tile.inside[v][l], tile.outside[v][l])
                             : V{};
        std::byte* const point =
            target + row.target + (column * tile.lanes + l) * tile.along.target_stride;
        write_row<Written>(
            point, 0, count, [&]<int Count>(Index i, V(&sums)[Count]) PYINTERP_LAMBDA {
              PYINTERP_UNROLL
              for (int k = 0; k < Count; ++k) sums[k] = addend;
              for (int t = 0; t < taps; ++t) {
                const int at = t * kLanes<Real> + l;
                if (weights[at] == 0) continue;
                const std::byte* const tap = source + offsets[at] + i * Codec::item;
                PYINTERP_UNROLL
                for (int k = 0; k < Count; ++k) {
                  const V items = Codec::read(tap + k * Codec::lanes * Codec::item);
                  sums[k] = multiply_add(broadcast<V>(weights[at]), items, sums[k]);
                }
              }
              V total = sums[0];
              PYINTERP_UNROLL
              for (int k = 1; k < Count; ++k) total += sums[k];
              if (lane_bits(is_far_from_overflow<Real>(total)) == tile.all_lanes && !rounds_away)
                  [[likely]]
                return;
              PYINTERP_UNROLL
              for (int k = 0; k < Count; ++k) {
                sums[k] = amend_channels<Codec>(
                    tile, outside, v, l, source + (i + k * Codec::lanes) * Codec::item, sums[k]);
                if (rounds_away) sums[k] = round_away(sums[k]);
              }
            });
      }
    });
  });
}

// Whether an affine matrix puts the whole tile beyond one end, where there is only the fill value.
inline bool misses_source(const TileJob& job) {
  const plan::PointSchedule& s = *job.schedule;
  if (s.has_coords || s.terms.is_projective) return false;
  const double margin = s.taps + s.tail;
  for (int index = 0; index < s.axis_count; ++index) {
    const SampledAxis& axis = s.axes[index];
    const auto is_beyond = [&](Bounds bounds) PYINTERP_LAMBDA {
      return bounds.high < -margin || bounds.low > double(axis.size) + margin;
    };
    // One point settles most tiles.
    const double first = position_of_point(job, job.rows[0], axis, 0, kMultiplyAdd);
    if (!is_beyond({first, first})) continue;
    if (!traits_of(axis.boundary.taps).is_all_fill() && !ends_in_fill(axis.boundary.positions))
      continue;
    Bounds bounds[kMaxSampledAxes];
    bounds_of(job.mapping, s.axis_count, job.shape, nullptr, bounds);
    if (is_beyond(bounds[axis.component])) return true;
  }
  return false;
}

// Returns false unless the fill value is zero and the tile's rows are contiguous.
template <class Real>
bool clear_tile(const Tile<Real>& tile) {
  const TileJob& job = tile.job;
  const Index item = item_size(tile.schedule.target_dtype), stride = tile.along.target_stride;
  const bool has_pixels =
      tile.channels.target_stride == item && stride == job.channels.size() * item;
  if (tile.has_fill() || tile.schedule.marks.any() || !(has_pixels || stride == item)) return false;
  tile.for_each_group(stride / item, [&](const std::byte*, std::byte* target, Index, Index) {
    for (int r = 0; r < job.row_count; ++r)
      __builtin_memset(target + job.rows[r].target, 0, job.width * stride);
  });
  return true;
}

template <class Real>
void sample_tile(const TileJob& job) {
  Tile<Real> tile{job};
  if (misses_source(job) && clear_tile(tile)) return;
  weigh_tile(tile);
  tile.ahead = prefetch_distance(job);
  if (tile.schedule.copies) return select_points(tile);
  if (tile.schedule.alpha_channels) return sample_with_alpha(tile);
  if (tile.schedule.access != plan::TapAccess::channels) return sample_across_points(tile);
  if constexpr (kSame<Real, float>) {
    if (job.write_target) {
      return with_codec(tile.schedule.target_dtype, [&]<class Codec>(Codec) {
        job.read_source ? sample_across_channels<Codec, Codec>(tile, tile.stencil())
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
