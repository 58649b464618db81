// The gradient of a tile's positions. The channels are summed first, into one "moment" for each tap
// of each point, so that the filters' slopes are applied once however many channels there are.
#pragma once

#include "cpu/point/items.hpp"
#include "cpu/point/weights.hpp"
#include "cpu/point/window.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// A cotangent of zero hides even NaN, so that a loss can mask what it does not want.
template <class V>
PYINTERP_INLINE V add_product(V cotangent, V value, V sum) {
  return multiply_add(cotangent, cotangent != 0 ? value : V{}, sum);
}

template <class W>
void add_window_moments(const Tile<typename W::Real>& tile, const WindowLoads<typename W::Real>& loads,
                        const std::byte* data, Index count, typename W::V* moments) {
  using V = typename W::V;
  const int vectors = tile.vectors, load_count = loads.count;
  const Index* const shifts = loads.shifts;
  const Index stride = tile.channels.data_stride;
  for (int v = 0; v < vectors; ++v) {
    if (tile.flags[v] & kIrregular) continue;
    const LaneOffsets<typename W::Real> offsets(tile.windows[v]);
    const V* const cotangents = tile.items + v;
    for (int k = 0; k < load_count; ++k) {
      V* const kept = moments + (v * load_count + k) * W::taps;
      V sums[W::taps];
      PYINTERP_UNROLL
      for (int t = 0; t < W::taps; ++t) sums[t] = kept[t];
      for (Index c = 0; c < count; c += W::channels) {
        const W window(opaque(data + c * stride + shifts[k]), offsets.lanes);
        PYINTERP_UNROLL
        for (int i = 0; i < W::taps * W::channels; ++i) {
          const int t = i % W::taps, j = i / W::taps;
          sums[t] = add_product(cotangents[(c + j) * vectors], window(t, j), sums[t]);
        }
      }
      PYINTERP_UNROLL
      for (int t = 0; t < W::taps; ++t) kept[t] = sums[t];
    }
  }
}

// `fill_moments` gets the moments that the fill value would have.
template <class Real>
void add_moments_across_points(Tile<Real>& tile, Vector<Real>* moments, Vector<Real>* fill_moments) {
  const bool gathers = tile.schedule.access == plan::TapAccess::gathered ||
                       tile.schedule.access == plan::TapAccess::channels;
  const WindowLoads<Real> loads(tile);
  const auto by_windows = with_window(tile, []<class W>(W*) { return &add_window_moments<W>; });
  tile.for_each_group(tile.kGroup, [&](const std::byte* data, const std::byte* values, Index channel, Index count) {
    read_items(tile, values, count);
    if (!gathers) by_windows(tile, loads, data, count, moments);
    for (int v = 0; (gathers || tile.any_flags) && v < tile.vectors; ++v) {
      const bool is_left = gathers || (tile.flags[v] & kIrregular);
      if (is_left) tile.find_tap_offsets(v);
      for (Index c = 0; c < count && (is_left || tile.flags[v]); ++c) {
        const Vector<Real> cotangent = tile.items[c * tile.vectors + v];
        const auto fill = broadcast<Vector<Real>>(Real(tile.schedule.fill[(channel + c) & 1].high));
        fill_moments[v] = add_product(cotangent, fill, fill_moments[v]);
        if (!is_left) continue;
        gather_taps(tile, data + c * tile.channels.data_stride);
        for (int t = 0; t < tile.all_taps; ++t) {
          Vector<Real>& moment = moments[v * tile.all_taps + t];
          moment = add_product(cotangent, tile.tap_values[t], moment);
        }
      }
    }
  });
}

template <class Real>
void add_moments_across_channels(const Tile<Real>& tile, Vector<Real>* moments, Vector<Real>* fill_moments) {
  using V = Vector<Real>;
  V fills;
  for (int l = 0; l < tile.lanes; ++l) fills[l] = Real(tile.schedule.fill[l % 2].high);
  tile.for_each_vector([&](const TileRow& row, int column, int v) {
    tile.find_tap_offsets(v);
    tile.for_each_group(tile.channels.size, [&](const std::byte* data, const std::byte* values, Index, Index count) {
      const Index last = (count - tile.lanes) * sizeof(Real);
      const auto is_new = lane_numbers<V>() >= Real((tile.lanes - count % tile.lanes) % tile.lanes);
      // The dot product of each point's cotangents with read(lane, offset), in that point's lane.
      const auto dots = [&](auto read) PYINTERP_LAMBDA {
        V sums[kLanes<Real>] = {}, total{};
        for (int l = 0; l < tile.points_in(column); ++l) {
          const std::byte* const point = values + row.values + (column * tile.lanes + l) * tile.along.values_stride;
          V sum = add_product(is_new ? load<V>(point + last) : V{}, read(l, last), V{});
          for (Index at = 0; at < last; at += kVectorBytes) sum = add_product(load<V>(point + at), read(l, at), sum);
          sums[l] = sum;
        }
        PYINTERP_UNROLL
        for (int piece = 0; piece < kPieces; ++piece) {
          V columns[kPieceLanes<Real>];
          load_transposed<Real>([&](int l) { return reinterpret_cast<std::byte*>(sums + l) + piece * kPieceBytes; }, columns);
          for (const V part : columns) total += part;
        }
        return total;
      };
      for (int t = 0; t < tile.all_taps; ++t) {
        moments[v * tile.all_taps + t] += dots([&](int l, Index at) { return load<V>(data + tile.tap_offsets[t][l] + at); });
      }
      if (tile.flags[v] & kHasOutside) fill_moments[v] += dots([&](int, Index) { return fills; });
    });
  });
}

template <class Real, class Coord>
void write_coords_gradient(const Tile<Real>& tile, const Vector<Real>* gradients) {
  const Index stride = tile.along.gradient_stride;
  for (int index = 0; index < tile.axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    const Real scale = Real(axis.scale);
    std::byte* const component = tile.job.gradient + axis.component * tile.schedule.gradient_component_stride;
    for (int r = 0; r < tile.job.row_count; ++r) {
      const auto* const row = reinterpret_cast<const Real*>(gradients + index * tile.vectors + r * tile.per_row);
      std::byte* const first = component + tile.job.rows[r].gradient;
      _Pragma("GCC unroll 4") for (int i = 0, width = tile.job.width; i < width; ++i) {
        store(first + i * stride, Coord(row[i] * scale));
      }
    }
  }
}

// Sets each row's sums.
template <class Real>
void sum_matrix_gradient(const Tile<Real>& tile, const Vector<Real>* gradients) {
  using P = Precise<Real>;
  const TileJob& job = tile.job;
  const int divisor = tile.axes;
  const bool is_projective = tile.schedule.matrix_rows > tile.axes;
  for (int r = 0; r < job.row_count; ++r) {
    TileRow& row = job.rows[r];
    Doubles sums[kMaxSampledAxes + 1][2];
    for (int k = 0; k <= divisor; ++k) sums[k][0] = sums[k][1] = Doubles{};
    for (int column = 0; column < tile.per_row; ++column) {
      const P indices = P::indices(job, column);
      for (int index = 0; index < tile.axes; ++index) {
        const int k = tile.schedule.axes[index].component;
        const P gradient = P::widen(gradients[index * tile.vectors + r * tile.per_row + column]);
        PYINTERP_UNROLL
        for (int p = 0; p < P::kParts; ++p) {
          const Doubles i = indices.parts[p];
          const auto add = [&](int to, Doubles term) PYINTERP_LAMBDA {
            sums[to][0] += term;
            sums[to][1] = multiply_add(term, i, sums[to][1]);
          };
          if (!is_projective) {
            add(k, gradient.parts[p]);
            continue;
          }
          // A point on the horizon has no gradient, and must not turn that into NaN.
          const auto counts = gradient.parts[p] != 0;
          const Doubles w = indices.scaled(job.slopes[divisor], row.origin[divisor]).parts[p];
          const Doubles product = indices.scaled(job.slopes[k], row.origin[k]).parts[p];
          add(k, counts ? gradient.parts[p] / w : Doubles{});
          add(divisor, counts ? -gradient.parts[p] / w * (product / w) : Doubles{});
        }
      }
    }
    for (int k = 0; k <= divisor; ++k) {
      for (int power = 0; power < 2; ++power) {
        row.sums[k][power] = 0;
        for (int l = 0; l < kLanes<double>; ++l) row.sums[k][power] += sums[k][power][l];
      }
    }
  }
}

template <class Real>
void differentiate_tile(const TileJob& job) {
  using V = Vector<Real>;
  Tile<Real> tile{job};
  const int axes = tile.axes, taps = tile.taps, vectors = tile.vectors;
  V* const slopes = tile.template take<V>(axes * vectors * taps);
  V* const gradients = tile.template take<V>(axes * vectors);
  V* const moments = tile.template take<V>(vectors * (tile.all_taps + 1));
  V* const fill_moments = moments + vectors * tile.all_taps;
  __builtin_memset(moments, 0, vectors * (tile.all_taps + 1) * sizeof(V));
  weigh_tile(tile, axes, slopes);
  if (tile.schedule.access == plan::TapAccess::channels && !job.read_data) {
    add_moments_across_channels(tile, moments, fill_moments);
  } else {
    add_moments_across_points(tile, moments, fill_moments);
  }

  for (int v = 0; v < vectors; ++v) {
    V* const moment = moments + v * tile.all_taps;
    // The slopes of all the taps sum to zero, so measuring from the fill value drops those outside.
    for (int t = 0; (tile.flags[v] & kHasOutside) && t < tile.all_taps; ++t) {
      moment[t] -= choose(tile.reaches_out[v], fill_moments[v], V{});
    }
    for (int index = 0; index < axes; ++index) {
      const auto factors = [&](int axis) {
        return (axis == index ? slopes : tile.weights) + (axis * vectors + v) * taps;
      };
      tile.multiply_out(axes - 1, factors, tile.tap_weights);
      gradients[index * vectors + v] = contract(moment, tile.tap_weights, tile.tap_rows, factors(axes - 1), taps);
    }
  }
  if (job.gradient) {
    const bool floats = tile.schedule.coords_dtype == DType::float32;
    (floats ? write_coords_gradient<Real, float> : write_coords_gradient<Real, double>)(tile, gradients);
  }
  if (job.wants_sums) sum_matrix_gradient(tile, gradients);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
