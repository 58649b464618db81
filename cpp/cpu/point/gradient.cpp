// The gradient of a tile's positions. The channels are summed first, into one "moment" for each tap
// of each point, so that the filters' slopes are applied once however many channels there are.
#include "cpu/point/items.hpp"
#include "cpu/point/positions.hpp"
#include "cpu/point/tile_kernels.hpp"
#include "cpu/point/window.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// A cotangent of zero hides even NaN, so that a loss can mask what it does not want.
template <class V>
PYINTERP_INLINE V add_product(V cotangent, V value, V sum) {
  return multiply_add(cotangent, cotangent != 0 ? value : V{}, sum);
}

// Of one plane, or of interleaved channels. `Loads` is as for sample_windows().
template <class W, int Loads>
void add_window_moments(const Tile<typename W::Real>& tile,
                        const WindowLoads<typename W::Real>& loads, const std::byte* data,
                        const typename W::V* cotangents, bool is_first, typename W::V* moments) {
  using V = typename W::V;
  const int vectors = tile.vectors, count = Loads ? Loads : loads.count;
  const Index* const shifts = loads.shifts;
  const Index ahead = loads.ahead;
  const std::uint8_t* const flags = tile.flags;
  const auto* const windows = tile.windows;
  for (int v = 0; v < vectors; ++v, moments += count * W::taps) {
    if (flags[v] & (kIrregular | kAllOutside)) {
      for (int t = 0; is_first && t < count * W::taps; ++t) moments[t] = V{};
      continue;
    }
    const LaneOffsets<typename W::Real> offsets(windows + v);
    V factors[W::channels];
    for (int j = 0; j < W::channels; ++j) factors[j] = cotangents[j * vectors + v];
    _Pragma("GCC unroll 4") for (int k = 0; k < count; ++k) {
      const std::byte* const base = opaque(data + shifts[k]);
      if (k % W::taps == W::taps - 1) __builtin_prefetch(base + ahead + offsets.lanes[0], 0, 2);
      const W window(base, offsets.lanes);
      PYINTERP_UNROLL
      for (int t = 0; t < W::taps; ++t) {
        V sum = is_first ? V{} : moments[k * W::taps + t];
        for (int j = 0; j < W::channels; ++j) sum = add_product(factors[j], window(t, j), sum);
        moments[k * W::taps + t] = sum;
      }
    }
  }
}

// `fill_moments` gets the moments that the fill value would have.
template <class Real>
void add_moments_across_points(Tile<Real>& tile, Vector<Real>* moments,
                               Vector<Real>* fill_moments) {
  const bool gathers = tile.schedule.access == plan::TapAccess::gathered ||
                       tile.schedule.access == plan::TapAccess::channels;
  const WindowLoads<Real> loads(tile);
  const auto by_windows = with_window(tile, [&]<class W>(W*) {
    constexpr bool kTuned = W::taps == 2 && W::channels == 1;
    return loads.count == 2 ? add_window_moments < W,
           kTuned ? 2 : 0 > : loads.count == 4 ? add_window_moments < W,
           kTuned ? 4 : 0 >                    : add_window_moments<W, 0>;
  });
  const bool is_planar = tile.schedule.access == plan::TapAccess::planar;
  const int amended = kIrregular | (tile.has_fill() ? kHasOutside : 0);
  bool is_first = !gathers;
  if (gathers) __builtin_memset(moments, 0, tile.vectors * tile.all_taps * kVectorBytes);
  tile.for_each_group(tile.kGroup, [&](const std::byte* data, const std::byte* values,
                                       Index channel, Index count) {
    read_items(tile, values, count);
    for (Index c = 0; !gathers && c < (is_planar ? count : 1); ++c, is_first = false) {
      by_windows(tile, loads, data + c * tile.channels.data_stride, tile.items + c * tile.vectors,
                 is_first, moments);
    }
    for (int v = 0; (gathers || (tile.any_flags & amended)) && v < tile.vectors; ++v) {
      const bool is_left = gathers || (tile.flags[v] & kIrregular);
      if (is_left) tile.find_tap_offsets(tile.stencil(), v);
      for (Index c = 0; c < count && (is_left || (tile.flags[v] & amended)); ++c) {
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
void add_moments_across_channels(const Tile<Real>& tile, Vector<Real>* moments,
                                 Vector<Real>* fill_moments) {
  using V = Vector<Real>;
  __builtin_memset(moments, 0, tile.vectors * tile.all_taps * sizeof(V));
  V fills;
  for (int l = 0; l < tile.lanes; ++l) fills[l] = Real(tile.schedule.fill[l % 2].high);
  tile.for_each_vector([&](const TileRow& row, int column, int v) {
    tile.find_tap_offsets(tile.stencil(), v);
    tile.for_each_group(tile.channels.size, [&](const std::byte* data, const std::byte* values,
                                                Index, Index count) {
      const Index last = (count - tile.lanes) * sizeof(Real);
      const auto is_new = lane_numbers<V>() >= Real((tile.lanes - count % tile.lanes) % tile.lanes);
      // The dot product of each point's cotangents with read(lane, offset), in that point's lane.
      const auto dots = [&](auto read) PYINTERP_LAMBDA {
        V sums[kLanes<Real>] = {}, total{};
        for (int l = 0; l < tile.points_in(column); ++l) {
          const std::byte* const point =
              values + row.values + (column * tile.lanes + l) * tile.along.values_stride;
          V sum = add_product(is_new ? load<V>(point + last) : V{}, read(l, last), V{});
          for (Index at = 0; at < last; at += kVectorBytes)
            sum = add_product(load<V>(point + at), read(l, at), sum);
          sums[l] = sum;
        }
        PYINTERP_UNROLL
        for (int piece = 0; piece < kPieces; ++piece) {
          V columns[kPieceLanes<Real>];
          load_transposed<Real>(
              [&](int l) { return reinterpret_cast<std::byte*>(sums + l) + piece * kPieceBytes; },
              columns);
          for (const V part : columns) total += part;
        }
        return total;
      };
      for (int t = 0; t < tile.all_taps; ++t) {
        moments[v * tile.all_taps + t] +=
            dots([&](int l, Index at) { return load<V>(data + tile.tap_offsets[t][l] + at); });
      }
      if (tile.flags[v] & kHasOutside) fill_moments[v] += dots([&](int, Index) { return fills; });
    });
  });
}

// Moving along an axis trades weight with the fill value, as far as the other axes are inside.
template <class Real>
void add_fill_gradients(const Tile<Real>& tile, const Vector<Real>* fill_moments,
                        Vector<Real>* gradients) {
  for (int v = 0; v < tile.vectors; ++v) {
    for (int index = 0; (tile.flags[v] & kHasOutside) && index < tile.axes; ++index) {
      Vector<Real> slope = tile.outside_slopes[index * tile.vectors + v];
      for (int axis = 0; axis < tile.axes; ++axis) {
        Vector<Real> inside{};
        for (int t = 0; t < tile.taps; ++t) inside += tile.weights_of(axis, v)[t];
        if (axis != index) slope *= inside;
      }
      Vector<Real>& gradient = gradients[index * tile.vectors + v];
      gradient = add_product(slope, fill_moments[v], gradient);
    }
  }
}

// Whole vectors of points whose components are packed. Returns the points of a row that it wrote.
template <int Axes>
int write_packed_gradient(const Tile<float>& tile, const Floats* gradients) {
  const Floats* components[Axes];
  float scales[Axes];
  for (int index = 0; index < Axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    components[axis.component] = gradients + index * tile.vectors;
    scales[axis.component] = static_cast<float>(axis.scale);
  }
  const int columns = tile.job.width / tile.lanes;
  for (int r = 0; r < tile.job.row_count; ++r) {
    std::byte* points = tile.job.gradient + tile.job.rows[r].gradient;
    for (int v = r * tile.per_row, end = v + columns; v < end; ++v, points += Axes * kVectorBytes) {
      Floats scaled[Axes];
      for (int k = 0; k < Axes; ++k) scaled[k] = components[k][v] * scales[k];
      store_interleaved<Axes>(points, scaled);
    }
  }
  return columns * tile.lanes;
}

template <class Real, class Coord>
void write_coords_gradient(const Tile<Real>& tile, const Vector<Real>* gradients) {
  const Index stride = tile.along.gradient_stride,
              component_stride = tile.schedule.gradient_component_stride;
  int written = 0;
  if constexpr (kSame<Real, float> && kSame<Coord, float>) {
    if (component_stride == sizeof(float) && stride == tile.axes * component_stride) {
      if (tile.axes == 2) written = write_packed_gradient<2>(tile, gradients);
      if (tile.axes == 3) written = write_packed_gradient<3>(tile, gradients);
    }
  }
  for (int index = 0; index < tile.axes; ++index) {
    const SampledAxis& axis = tile.schedule.axes[index];
    const Real scale = Real(axis.scale);
    for (int r = 0; r < tile.job.row_count; ++r) {
      const auto* const row =
          reinterpret_cast<const Real*>(gradients + index * tile.vectors + r * tile.per_row);
      std::byte* const first =
          tile.job.gradient + axis.component * component_stride + tile.job.rows[r].gradient;
      for (int i = written, width = tile.job.width; i < width; ++i)
        store(first + i * stride, Coord(row[i] * scale));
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
  __builtin_memset(fill_moments, 0, vectors * sizeof(V));
  if (tile.has_fill()) {
    tile.outside_slopes = tile.template take<V>(axes * vectors);
    __builtin_memset(tile.outside_slopes, 0, axes * vectors * sizeof(V));
  }
  weigh_tile(tile, axes, slopes);
  if (tile.schedule.access == plan::TapAccess::channels && !job.read_data) {
    add_moments_across_channels(tile, moments, fill_moments);
  } else {
    add_moments_across_points(tile, moments, fill_moments);
  }

  tile.with_stencil([&](auto stencil) {
    for (int v = 0; v < vectors; ++v) {
      V* const moment = moments + v * stencil.size();
      const int last = stencil.axes() - 1;
      for (int index = 0; index <= last; ++index) {
        const auto factors = [&](int axis) {
          return (axis == index ? slopes : tile.weights) + (axis * vectors + v) * stencil.taps();
        };
        multiply_out(stencil, last, factors, tile.tap_weights);
        gradients[index * vectors + v] =
            contract(moment, tile.tap_weights, stencil.rows(), factors(last), stencil.taps());
      }
    }
  });
  if (tile.has_fill()) add_fill_gradients(tile, fill_moments, gradients);
  if (job.gradient) {
    const bool floats = tile.schedule.coords_dtype == DType::float32;
    (floats ? write_coords_gradient<Real, float> : write_coords_gradient<Real, double>)(tile,
                                                                                        gradients);
  }
  if (job.wants_sums) sum_matrix_gradient(tile, gradients);
}

template void differentiate_tile<float>(const TileJob&);
template void differentiate_tile<double>(const TileJob&);

}  // namespace pyinterp::cpu::PYINTERP_ISA
