#include "cpu/point/window.hpp"

#include "plan/overflow.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {
namespace {

// Reads a narrower dtype into float64.
template <class Codec>
struct Widened {
  using Narrow = Codec;
  using Real = double;
  using Value = Doubles;
  static constexpr int lanes = kLanes<double>, item = Codec::item;
};

template <class Codec>
inline constexpr bool kIsWidened = requires { typename Codec::Narrow; };

// Calls `use` with the codec of the source, which the schedule has checked.
template <class Real, class Use>
PYINTERP_INLINE bool with_source_codec(const Tile<Real>& tile, Use use) {
  if constexpr (kSame<Real, float>) {
    const DType dtype = tile.schedule.source_dtype;
    if (dtype == DType::uint8) return use(UInt8{});
    if (dtype == DType::uint16) return use(UInt16{});
    if (dtype == DType::int16) return use(Int16{});
    if (dtype == DType::float16) return use(Float16{});
    if (dtype == DType::bfloat16) return use(BFloat16{});
  } else {
    const DType dtype = tile.schedule.source_dtype;
    if (dtype == DType::uint8) return use(Widened<UInt8>{});
    if (dtype == DType::uint16) return use(Widened<UInt16>{});
    if (dtype == DType::int16) return use(Widened<Int16>{});
    if (dtype == DType::float32) return use(Widened<Plain<float>>{});
  }
  return use(Plain<Real>{});
}

// Calls sample(v, result) for the vectors that wide loads serve, and clears the others' results.
// It returns the sum of what it stored, and this whether all of those are finite.
template <class Real, class Sample>
PYINTERP_INLINE bool sample_each(const Tile<Real>& tile, Index count, const Results<Real>& results,
                                 Sample sample) {
  using V = Vector<Real>;
  const Index stride = results.channel_stride, per_row = tile.per_row;
  const std::uint8_t* const flags = tile.flags;
  V total{};
  for (Index row = 0, v = 0; row < tile.job.row_count; ++row) {
    std::byte* result = results.row(tile, static_cast<int>(row));
    for (const Index end = v + per_row; v != end; ++v, result += kVectorBytes) {
      if (!(flags[v] & kUnread)) [[likely]] {
        total += sample(v, result);
      } else {
        for (Index c = 0; c < count; ++c) store(result + c * stride, V{});
      }
    }
  }
  return lane_bits(is_far_from_overflow<Real>(total)) == tile.all_lanes;
}

// `Count` is the number of channels, or 0 to leave that to run time.
template <class Codec, int Axes, int Count, class Real = typename Codec::Real>
bool sum_pairs(const Tile<Real>& tile, const std::byte* source, Index channels,
               const Results<Real>& results) {
  using V = Vector<Real>;
  constexpr int kRows = 1 << (Axes - 1);
  const Index count = Count ? Count : channels, stride = results.channel_stride;
  const Index plane_stride = tile.channels.source_stride, ahead = tile.ahead;
  const Index row_stride = tile.schedule.axes[Axes - 2].stride;
  const Index slice_stride = tile.schedule.axes[0].stride;
  const Index next_results = results.in_place ? tile.job.next_target : 0;
  const V* const all_weights = tile.weights;
  const auto* const windows = tile.windows;
  return sample_each(tile, count, results, [&](Index v, std::byte* result) PYINTERP_LAMBDA {
    const LaneOffsets<Real> offsets(windows + v);
    V weights[Axes][2], total{};
    PYINTERP_UNROLL
    for (int i = 0; i < 2 * Axes; ++i) weights[i / 2][i % 2] = all_weights[v * 2 * Axes + i];
    const auto blend = [&](int axis, V lower, V upper) PYINTERP_LAMBDA {
      return multiply_add(weights[axis][1], upper, weights[axis][0] * lower);
    };
    const std::byte* plane = source;
    for (Index c = 0; c < count; ++c, plane += plane_stride, result += stride) {
      const std::byte* rows[kRows];
      PYINTERP_UNROLL
      for (int r = 0; r < kRows; ++r)
        rows[r] = opaque(plane + r % 2 * row_stride + r / 2 * slice_stride);
      const Index later = offsets[0] + ahead;
      PYINTERP_UNROLL
      for (int r = 0; r < kRows; r += 2) __builtin_prefetch(rows[r] + later, 0, 2);
      V lines[kRows];
      for_each_pair<Codec, kRows>(rows, offsets, [&](int r, const V* pair) PYINTERP_LAMBDA {
        lines[r] = blend(Axes - 1, pair[0], pair[1]);
      });
      V sum = blend(Axes - 2, lines[0], lines[1]);
      if constexpr (Axes == 3) sum = blend(0, sum, blend(1, lines[2], lines[3]));
      __builtin_prefetch(result + next_results, 1, 2);
      store(result, sum);
      if (Codec::item > 1) total = Count == 1 ? sum : total + sum;
    }
    return total;
  });
}

template <int Size>
struct Unsigned {
  using type = std::uint64_t;
};
template <>
struct Unsigned<4> {
  using type = std::uint32_t;
};
template <>
struct Unsigned<2> {
  using type = std::uint16_t;
};

// Each piece gets the items at address(piece).
template <class Codec, class Address>
PYINTERP_INLINE typename Codec::Value read_pieces(Address address) {
  if constexpr (kIsWidened<Codec>) {
    using Run = typename Unsigned<2 * Codec::item>::type;
    // SSE2 and NEON may load a whole piece, and use only its start.
    Vector<Run, (kPieces > 1 ? 2 * kPieces : kPieceBytes / sizeof(Run))> runs{};
    PYINTERP_UNROLL
    for (int p = 0; p < kPieces; ++p) runs[p] = load<Run>(address(p));
    return to_doubles(Codec::Narrow::read(reinterpret_cast<const std::byte*>(&runs)), 0);
  } else if constexpr (Codec::item >= 4) {
    return typename Codec::Value(load_pieces(address));
  } else if constexpr (kPieces == 1) {
    return Codec::read(address(0));
  } else {
    using Run = typename Unsigned<4 * Codec::item>::type;
    Vector<Run, kPieces> runs{};
    PYINTERP_UNROLL
    for (int p = 0; p < kPieces; ++p) runs[p] = load<Run>(address(p));
    return Codec::read(reinterpret_cast<const std::byte*>(&runs));
  }
}

// Each piece gets its lane `Lane` throughout.
template <int Lane, class V>
PYINTERP_INLINE V spread(V values) {
  constexpr int kWords = sizeof values[0] / 4, kLow = Lane * kWords % 4, kHigh = kLow + kWords - 1;
  return V(shuffle<kLow, kHigh, kLow, kHigh>(Floats(values), Floats(values)));
}

// The weighted sum of the rows of one column. A piece holds a point's items while they are summed,
// so that only the sums are transposed. `Rows` is 0 where they are counted at run time.
template <class Codec, int Rows, class V = typename Codec::Value>
PYINTERP_INLINE void sum_column(const std::byte* column,
                                const LaneOffsets<typename Codec::Real>& offsets,
                                const Index* shifts, const V* weights, int rows, V* sums) {
  constexpr int kSide = kPieceLanes<typename Codec::Real>;
  // As many sums at a time as have their offsets in registers.
  constexpr int kKept = LaneOffsets<float>::kKept / kPieces,
                kAtOnce = kKept < kSide ? kKept : kSide;
  PYINTERP_UNROLL
  for (int first = 0; first < kSide; first += kAtOnce) {
    std::size_t kept[kAtOnce][kPieces];
    PYINTERP_UNROLL
    for (int k = 0; k < kAtOnce * kPieces; ++k)
      kept[k % kAtOnce][k / kAtOnce] = offsets[k / kAtOnce * kSide + first + k % kAtOnce];
    const auto add_row = [&](int r, bool is_first) PYINTERP_LAMBDA {
      const std::byte* const base = opaque(is_first ? column : column + shifts[r]);
      const V weight = weights[r];
      const V factors[4] = {spread<0>(weight), spread<1>(weight), spread<2>(weight),
                            spread<3>(weight)};
      PYINTERP_UNROLL
      for (int i = first; i < first + kAtOnce; ++i) {
        const V items =
            read_pieces<Codec>([&](int p) PYINTERP_LAMBDA { return base + kept[i - first][p]; });
        sums[i] = is_first ? factors[i] * items : multiply_add(factors[i], items, sums[i]);
      }
    };
    add_row(0, true);
    for (int r = 1; r < (Rows ? Rows : rows); ++r) add_row(r, false);
  }
  transpose_pieces<typename Codec::Real>(sums);
}

// `Axes` and `Taps` are as for a Stencil. `IsDense` says that a channel's taps are adjacent items.
template <class Codec, int Axes, int Taps, bool IsDense, class Real = typename Codec::Real>
bool sum_columns(const Tile<Real>& tile, const std::byte* source, Index count,
                 const Results<Real>& results, int sloped) {
  using V = Vector<Real>;
  constexpr int kSide = kPieceLanes<Real>, kRows = Axes == 1 ? 1 : Stencil<Axes, Taps>::kRows;
  const plan::TapColumns& columns = tile.schedule.columns[count < plan::kChannelGroup];
  const Stencil<Axes, Taps> stencil{tile.axes, tile.taps};
  const int axes = stencil.axes(), taps = stencil.taps(), rows = Axes ? kRows : tile.tap_rows;
  const Index stride = results.channel_stride, plane_stride = tile.channels.source_stride;
  const Index next_results = results.in_place ? tile.job.next_target : 0, ahead = tile.ahead;
  const Index* const shifts = tile.row_shifts;
  const auto* const windows = tile.windows;
  const auto factors_of = [&](int axis) {
    return (axis == sloped ? tile.slopes : tile.weights) + axis * taps;
  };
  const V *const first_factors = factors_of(0), *const last_factors = factors_of(axes - 1);

  return sample_each(tile, count, results, [&](Index v, std::byte* result) PYINTERP_LAMBDA {
    const Index at = v * axes * taps;
    const V *row_weights = first_factors + at, *const weights = last_factors + at;
    V few_products[Axes ? kRows : 1];
    if (axes != 2) {
      V* const products = Axes ? few_products : tile.row_weights;
      const auto factors = [&](int axis) PYINTERP_LAMBDA { return factors_of(axis) + at; };
      multiply_out(stencil, axes - 1, factors, products);
      row_weights = products;
    }
    const LaneOffsets<Real> offsets(windows + v);
    V sums[IsDense ? Taps : plan::kChannelGroup * plan::kMaxAxisTaps * kSide], total{};
    const auto sum_into = [&](int j, const std::byte* items) PYINTERP_LAMBDA {
      V column[kSide];
      sum_column<Codec, (kRows <= 4 ? kRows : 0)>(items, offsets, shifts, row_weights, rows,
                                                  column);
      PYINTERP_UNROLL
      for (int i = 0; i < kSide; ++i) sums[j * kSide + i] = column[i];
    };
    for (int j = 0; !IsDense && j < columns.count; ++j) sum_into(j, source + columns.offsets[j]);
    const std::byte* plane = source;
    for (Index c = 0; c < count; ++c, plane += plane_stride, result += stride) {
      if (c == 0 || plane_stride >= kCacheLine) {
        const std::byte* const later = plane + ahead + offsets[0];
        __builtin_prefetch(later, 0, 2);
        for (int r = taps; r < rows; r += taps) __builtin_prefetch(later + shifts[r], 0, 2);
      }
      PYINTERP_UNROLL
      for (int j = 0; IsDense && j < Taps / kSide; ++j)
        sum_into(j, plane + j * kSide * Codec::item);
      const auto item = [&](int t)
                            PYINTERP_LAMBDA { return sums[IsDense ? t : columns.slots[c][t]]; };
      V even = weights[0] * item(0), odd = weights[1] * item(1);
#pragma GCC unroll 1
      for (int t = 2; t < taps; t += 2) {
        even = multiply_add(weights[t], item(t), even);
        odd = multiply_add(weights[t + 1], item(t + 1), odd);
      }
      __builtin_prefetch(result + next_results, 1, 2);
      store(result, even + odd);
      total += even + odd;
    }
    return total;
  });
}

// The rarer dtypes share the general kernel more, which saves compile time.
template <class Codec, class Real>
PYINTERP_INLINE auto column_kernel(const Tile<Real>& tile) {
  const auto has = [&](int axes, int taps) { return tile.axes == axes && tile.taps == taps; };
  const bool is_dense = tile.schedule.axes[tile.axes - 1].stride == Codec::item;
  if (has(2, 2)) return sum_columns<Codec, 2, 2, false>;
  if constexpr (kIsWidened<Codec>) {
    if (has(3, 2)) return sum_columns<Codec, 3, 2, false>;
  } else {
    if (has(2, 4) && is_dense) return sum_columns<Codec, 2, 4, true>;
    if constexpr (Codec::item != 2) {
      if (has(2, 4)) return sum_columns<Codec, 2, 4, false>;
    }
    if constexpr (Codec::item >= 4) {
      if (has(1, 2)) return sum_columns<Codec, 1, 2, false>;
      if (has(3, 2)) return sum_columns<Codec, 3, 2, false>;
      if (has(3, 4) && is_dense) return sum_columns<Codec, 3, 4, true>;
    }
  }
  return sum_columns<Codec, 0, 0, false>;
}

}  // namespace

template <class Real>
bool sample_pairs(const Tile<Real>& tile, const std::byte* source, Index count,
                  const Results<Real>& results) {
  return with_source_codec(tile, [&]<class Codec>(Codec) {
    if constexpr (kIsWidened<Codec>) {
      return false;  // The schedule gives it columns.
    } else {
      constexpr int kOne = Codec::item == 4 || Codec::item == 1;
      if (count == 1)
        return (tile.axes == 2 ? sum_pairs<Codec, 2, kOne>
                               : sum_pairs<Codec, 3, kOne>)(tile, source, 1, results);
      return (tile.axes == 2 ? sum_pairs<Codec, 2, 0> : sum_pairs<Codec, 3, 0>)(tile, source, count,
                                                                                results);
    }
  });
}

template <class Real>
bool sample_columns(const Tile<Real>& tile, const std::byte* source, Index count,
                    const Results<Real>& results, int sloped) {
  return with_source_codec(tile, [&]<class Codec>(Codec) {
    return column_kernel<Codec>(tile)(tile, source, count, results, sloped);
  });
}

template bool sample_pairs(const Tile<float>&, const std::byte*, Index, const Results<float>&);
template bool sample_pairs(const Tile<double>&, const std::byte*, Index, const Results<double>&);
template bool sample_columns(const Tile<float>&, const std::byte*, Index, const Results<float>&,
                             int);
template bool sample_columns(const Tile<double>&, const std::byte*, Index, const Results<double>&,
                             int);

}  // namespace pyinterp::cpu::PYINTERP_ISA
