// The short way to a tile's windows, on two or three axes. One loop takes all the axes of the
// vectors that stay clear of the ends, and lists the others. Of those, it finishes the ones that
// are wholly outside and the common cases of nearest and linear.
#include "cpu/point/positions.hpp"
#include "cpu/point/tile_kernels.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {
namespace {

// Adding this to a position within kRange of zero leaves its whole part in the high word of the
// double and 32 bits of fraction in the low one, which is cheaper than rounding and converting.
constexpr double kFixedPoint = 0x1.8p20;
constexpr std::uint32_t kFixedPointZero = 0x41380000;
constexpr int kRange = 1 << 19;

// The whole parts of positions whose taps need no care.
IndexRange interior_of(const plan::PointSchedule& s, const SampledAxis& axis, bool has_slopes) {
  IndexRange range{(s.taps - 1) / 2, axis.size - s.taps / 2};
  // What is rounded onto an end sample may have come from beyond it.
  if (s.positions != PositionRule::kept && s.taps <= 2) range = {1, axis.size - 1};
  if (has_slopes && s.taps == 2 && is_flat_on_ends(s, axis)) range.begin = 1;
  return range;
}

// Splits positions, with kBias added, into a code for the whole part and a fraction.
template <class Real>
class Splitter;

template <>
class Splitter<float> {
 public:
  using Code = Words;
  static constexpr double kBias = kFixedPoint;
  static constexpr double kRounding = 0x1p-33;  // the most that adding kBias adds besides

  Splitter() = default;
  PYINTERP_INLINE Splitter(IndexRange interior, std::int64_t stride)
      : shift_(Words{} + static_cast<std::uint32_t>(0x80000000 - kFixedPointZero - interior.begin)),
        last_(Ints{} + static_cast<int>(INT32_MIN + (interior.end - 1 - interior.begin))),
        stride_(Words{} + static_cast<std::uint32_t>(stride)) {}

  // If `IsPaired`, the lanes came in the order of paired_lanes().
  template <bool IsPaired>
  PYINTERP_INLINE static Code split(const Precise<float>& position, Floats& fraction) {
    const Floats a = Floats(position.parts[0]), b = Floats(position.parts[1]);
    const Words low = Words(IsPaired ? shuffle<0, 2, 0, 2>(a, b) : words_of<0>(a, b));
    fraction = __builtin_convertvector(Ints(low >> 1), Floats) * 0x1p-31f;
    return Words(IsPaired ? shuffle<1, 3, 1, 3>(a, b) : words_of<1>(a, b));
  }
  template <bool IsNearest>
  PYINTERP_INLINE static Code split_index(Floats index, Floats& fraction) {
    const Floats whole = round_down(index);
    fraction = index - whole;
    const auto code = Words(multiply_add(whole, Floats{} + 0x1p-20f, Floats{} + 11.5f));
    return IsNearest ? (fraction >= 0.5f ? code + 1 : code) : code;
  }
  // Read as a float, a code is 11.5 + whole / 2^20. Beyond kRange it keeps its side, or is NaN.
  PYINTERP_INLINE static Floats whole(Code code) { return (Floats(code) - 11.5f) * 0x1p20f; }
  PYINTERP_INLINE Ints is_near_end(Code code) const { return Ints(code + shift_) > last_; }

  PYINTERP_INLINE static Code first_sum(std::int64_t offset, std::int64_t strides) {
    return Words{} + (static_cast<std::uint32_t>(offset) -
                      kFixedPointZero * static_cast<std::uint32_t>(strides));
  }
  PYINTERP_INLINE Code add_offset(Code code, Code sum) const { return sum + code * stride_; }
  PYINTERP_INLINE static Words window(Code sum) { return sum; }

 private:
  Words shift_;  // turns an unsigned comparison with the interior into a signed one
  Ints last_;
  Words stride_;
};

template <>
class Splitter<double> {
 public:
  using Code = Doubles;
  static constexpr double kBias = 0, kRounding = 0;

  Splitter() = default;
  PYINTERP_INLINE Splitter(IndexRange interior, std::int64_t stride)
      : begin_(Doubles{} + double(interior.begin)),
        end_(Doubles{} + double(interior.end)),
        stride_(Doubles{} + double(stride)) {}

  template <bool>
  PYINTERP_INLINE static Code split(const Precise<double>& position, Doubles& fraction) {
    const Doubles whole = round_down(position.parts[0]);
    fraction = position.parts[0] - whole;
    return whole;
  }
  PYINTERP_INLINE static Doubles whole(Code code) { return code; }
  PYINTERP_INLINE Ints is_near_end(Code code) const {
    return ~(Ints(code >= begin_) & Ints(code < end_));
  }

  // The sum is kept above 2^52, where its low bits are the offset.
  PYINTERP_INLINE static Code first_sum(std::int64_t offset, std::int64_t) {
    return Doubles{} + (0x1p52 + double(offset));
  }
  PYINTERP_INLINE Code add_offset(Code code, Code sum) const {
    return multiply_add(code, stride_, sum);
  }
  PYINTERP_INLINE static Vector<std::uint64_t> window(Code sum) {
    return Vector<std::uint64_t>(sum) - Vector<std::uint64_t>(Doubles{} + 0x1p52);
  }

 private:
  Doubles begin_, end_, stride_;
};

// Lane numbers in an order that a shuffle within pieces puts right, when it narrows the parts.
template <class Real>
PYINTERP_INLINE Precise<Real> paired_lanes() {
  return Precise<Real>::of([](int p) PYINTERP_LAMBDA {
    Doubles numbers;
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<double>; ++l) numbers[l] = l / 2 * kPieceLanes<Real> + 2 * p + l % 2;
    return numbers;
  });
}

// What positions are made from.
enum class Source {
  matrix,
  indices,  // float32 coords that are not scaled, which float32 splits exactly
  coords,
  both,
};

// Sets every vector's window, and its first two weights on each axis to the linear ones. A vector
// near an end is listed, with its whole parts in tile.starts.
template <class Real, int Axes, bool IsNearest, Source From>
void place_from(Tile<Real>& tile) {
  using V = Vector<Real>;
  using P = Precise<Real>;
  using S = Splitter<Real>;
  constexpr int kStep = kLanes<Real>;
  constexpr bool kHasCoords = From != Source::matrix,
                 kHasMatrix = From == Source::matrix || From == Source::both;
  const TileJob& job = tile.job;
  const plan::PointSchedule& s = tile.schedule;
  const Index stride = tile.along.coords_stride, ahead = job.next_coords;
  const bool is_packed = kSame<Real, float> && s.coords_dtype == DType::float32 &&
                         s.coords_component_stride == 4 && stride == Axes * 4;
  const int per_row = tile.per_row, packed_columns = is_packed ? job.width / kStep : 0;
  const bool is_projective = kHasMatrix && s.matrix_rows > Axes, ties_to_even = s.follows_torch;
  const int taps = tile.taps;

  // These go by component.
  S splitters[Axes];
  Doubles scales[Axes], offsets[Axes], slopes[Axes + 1];
  Index axis_of[Axes], weights_at[Axes];
  std::int64_t strides = 0;
  for (int index = 0; index < Axes; ++index) {
    const SampledAxis& axis = s.axes[index];
    const int k = axis.component;
    splitters[k] = S(interior_of(s, axis, tile.slopes), axis.stride);
    scales[k] = broadcast<Doubles>(axis.scale);
    const double to_nearest = kHasCoords ? 0 : 0.5 + rounding_slack(axis.size) - S::kRounding;
    offsets[k] = broadcast<Doubles>(axis.offset + (IsNearest ? to_nearest : S::kBias));
    axis_of[k] = index, weights_at[k] = index * taps;
    strides += axis.stride;
  }
  for (int k = 0; k <= Axes; ++k) slopes[k] = broadcast<Doubles>(job.slopes[k]);
  const auto first_sum = S::first_sum(-s.lowest - (taps - 1) / 2 * strides, strides);
  const P first_indices =
      kHasCoords ? P::indices(job, 0) : paired_lanes<Real>().scaled(1, double(job.first));

  const auto nearest_to = [&](Doubles position) PYINTERP_LAMBDA {
    if (!kHasCoords) return position + S::kBias;
    if (ties_to_even) return (position + 0x1.8p52) - (0x1.8p52 - S::kBias);
    // Adding a half to the position itself could round it across a tie.
    return multiply_add(round_down(position + position), Doubles{} + 0.5,
                        Doubles{} + (S::kBias + 0.5));
  };

  auto* window = tile.windows;
  V* weights = tile.weights;
  Place* place = tile.places;
  for (int r = 0, rows = job.row_count; r < rows; ++r) {
    const TileRow& row = job.rows[r];
    const std::byte* points = job.coords + row.coords;
    for (int k = 0; kHasCoords && k < Axes && packed_columns < per_row; ++k) {
      read_coords(job, row, k, packed_columns * kStep, per_row * kStep, kStep,
                  tile.coords + k * tile.coords_pitch);
    }
    P indices = first_indices;
    Doubles origins[Axes + 1];
    PYINTERP_UNROLL
    for (int k = 0; kHasMatrix && k <= Axes; ++k) {
      origins[k] = broadcast<Doubles>(k < s.matrix_rows ? row.origin[k] : 0);
      if (k < Axes && !kHasCoords && !is_projective) origins[k] += offsets[k];
    }
    for (int column = 0; column < per_row; ++column, ++window, weights += Axes * taps) {
      P positions[Axes], coords[Axes];
      Floats components[Axes];
      if constexpr (kHasCoords) {
        if (kSame<Real, float> && column < packed_columns) [[likely]] {
          load_interleaved<Axes>(points, components);
          for (Index at = 0; at < Axes * kVectorBytes; at += kCacheLine)
            __builtin_prefetch(points + ahead + at, 0, 2);
          PYINTERP_UNROLL
          for (int k = 0; k < Axes; ++k) coords[k] = P::widen(V(components[k]));
        } else {
          PYINTERP_UNROLL
          for (int k = 0; k < Axes; ++k) {
            coords[k] = P::at(tile.coords + k * tile.coords_pitch + column * kStep);
            components[k] = Floats(coords[k].narrow());
          }
        }
        points += kStep * stride;
      }
      PYINTERP_UNROLL
      for (int p = 0; p < P::kParts; ++p) {
        if constexpr (kHasMatrix) {
          const auto product = [&](int k) PYINTERP_LAMBDA {
            return multiply_add(indices.parts[p], slopes[k], origins[k]);
          };
          PYINTERP_UNROLL
          for (int k = 0; k < Axes; ++k) positions[k].parts[p] = product(k);
          if (is_projective) [[unlikely]] {
            const Doubles divisor = product(Axes), inverse = 1 / divisor;
            PYINTERP_UNROLL
            for (int k = 0; k < Axes; ++k) {
              Doubles& part = positions[k].parts[p];
              // The inverse's error is lost in fixed point, and within the slack of a tie.
              part = kHasCoords           ? part / divisor
                     : kSame<Real, float> ? multiply_add(part, inverse, offsets[k])
                                          : part / divisor + offsets[k];
            }
          }
          indices.parts[p] += double{kStep};
        }
        PYINTERP_UNROLL
        for (int k = 0; k < Axes; ++k) {
          Doubles& part = positions[k].parts[p];
          if constexpr (kHasCoords) {
            const Doubles moved = multiply_add(coords[k].parts[p], scales[k], offsets[k]);
            part = kHasMatrix ? part + moved : moved;
          }
          if constexpr (IsNearest) part = nearest_to(part);
        }
      }

      typename S::Code codes[Axes], sum = first_sum;
      Ints is_near_end{};
      PYINTERP_UNROLL
      for (int k = 0; k < Axes; ++k) {
        V fraction;
        if constexpr (From == Source::indices) {
          codes[k] = S::template split_index<IsNearest>(components[k], fraction);
        } else {
          codes[k] = S::template split<!kHasCoords>(positions[k], fraction);
        }
        is_near_end |= splitters[k].is_near_end(codes[k]);
        sum = splitters[k].add_offset(codes[k], sum);
        if (!IsNearest)
          weights[weights_at[k]] = 1 - fraction, weights[weights_at[k] + 1] = fraction;
      }
      *window = S::window(sum);
      if (!lane_bits(is_near_end)) [[likely]]
        continue;
      *place++ = {r, column};
      PYINTERP_UNROLL
      for (int k = 0; k < Axes; ++k)
        tile.starts[(window - tile.windows) * Axes + axis_of[k]] = S::whole(codes[k]);
    }
  }
  tile.place_count = static_cast<int>(place - tile.places);
}

PYINTERP_INLINE bool has_indices(const plan::PointSchedule& s) {
  bool has = s.coords_dtype == DType::float32 && !s.follows_torch;
  for (int k = 0; k < s.axis_count; ++k) has &= s.axes[k].scale == 1 && s.axes[k].offset == 0;
  return has;
}

template <class Real, int Axes, bool IsNearest>
PYINTERP_INLINE void place_on(Tile<Real>& tile) {
  const plan::PointSchedule& s = tile.schedule;
  if (!s.has_coords) return place_from<Real, Axes, IsNearest, Source::matrix>(tile);
  if constexpr (kSame<Real, float>) {
    if (s.matrix_rows == 0 && has_indices(s))
      return place_from<Real, Axes, IsNearest, Source::indices>(tile);
    if (s.matrix_rows == 0) return place_from<Real, Axes, IsNearest, Source::coords>(tile);
  }
  place_from<Real, Axes, IsNearest, Source::both>(tile);
}

// Finishes listed vectors.
template <class Real, int Axes>
class Ends {
 public:
  using V = Vector<Real>;
  using T = Tile<Real>;

  PYINTERP_INLINE explicit Ends(T& tile)
      : tile_(tile),
        first_window_(typename T::Offsets{} -
                      static_cast<typename T::Offset>(tile.schedule.lowest)),
        weighs_outside_(tile.has_fill() || tile.schedule.votes) {
    const plan::PointSchedule& s = tile.schedule;
    for (int index = 0; index < Axes; ++index) {
      const SampledAxis& axis = s.axes[index];
      // How far beyond the ends a whole part may lie and still weigh a sample.
      Real before = Real(s.taps / 2), after = Real((s.taps - 1) / 2);
      if (axis.boundary != Boundary::constant) before = after = 1;
      if (tile.job.tails[index]) before = after = Real(s.taps + s.tail + 1);
      if (s.positions == PositionRule::cut) before = after = 1;
      if (!drops_far_points(s, axis) || s.positions == PositionRule::cycled)
        before = after = kRange;
      limits_[index] = {V{} - before, V{} + (Real(axis.size - 1) + after),
                        V{} + Real(axis.size - s.taps)};
      finishes_ &= axis.boundary != Boundary::renormalize;
      // There a tie goes to the even sample after mirroring, and not before.
      finishes_ &= !(s.taps == 1 && s.follows_torch && axis.boundary == Boundary::symmetric);
    }
    finishes_ &= s.taps <= 2 && s.positions == PositionRule::kept && !tile.outside_slopes;
  }

  PYINTERP_INLINE bool finish(int v) const {
    const V* const wholes = tile_.starts + v * Axes;
    Ints is_gone{};
    V squares{};
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      is_gone |= Ints(wholes[k] < limits_[k].lowest) | Ints(wholes[k] > limits_[k].highest);
      squares = multiply_add(wholes[k], wholes[k], squares);
    }
    if (lane_bits(squares < Real(kRange) * Real(kRange)) != T::all_lanes) return false;
    if (lane_bits(is_gone) == (1 << kLanes<float>)-1) return drop(v), true;
    if (!finishes_) return false;
    return tile_.taps == 1 ? finish_nearest(v, wholes, is_gone) : finish_linear(v, wholes);
  }

 private:
  PYINTERP_INLINE static bool is_periodic(const SampledAxis& axis) {
    return axis.boundary != Boundary::constant && axis.boundary != Boundary::edge;
  }

  PYINTERP_INLINE void mark_outside(int v, V inside, V outside, int flags) const {
    tile_.inside[v] = inside;
    tile_.outside[v] = outside;
    tile_.any_flags |= tile_.flags[v] = kNearEnd | kHasOutside | flags;
  }

  PYINTERP_INLINE void drop(int v) const {
    V *const weights = tile_.weights_of(0, v), *const slopes = tile_.slopes;
    for (int t = 0, count = Axes * tile_.taps; t < count; ++t) {
      opaque(weights)[t] = V{};
      if (slopes) slopes[v * count + t] = V{};
    }
    tile_.windows[v] = first_window_;
    mark_outside(v, V{}, V{} + 1, kAllOutside);
  }

  PYINTERP_INLINE bool finish_nearest(int v, const V* wholes, Ints is_gone) const {
    auto window = first_window_;
    const V inside = choose(is_gone, V{}, V{} + 1);
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k) {
      const SampledAxis& axis = tile_.schedule.axes[k];
      V start = min(max(wholes[k], V{}), limits_[k].last_start);
      if (is_periodic(axis) && lane_bits(start != wholes[k]))
        start = fold_index<Real>(axis.boundary, wholes[k], axis.size, kFloorMod);
      window += T::offsets_of(start, axis.stride);
      tile_.weights[v * Axes + k] = inside;
    }
    tile_.windows[v] = window;
    if (lane_bits(is_gone)) mark_outside(v, inside, 1 - inside, 0);
    return true;
  }

  PYINTERP_INLINE bool finish_linear(int v, const V* wholes) const {
    const V one = V{} + 1, zero{};
    auto window = first_window_;
    V inside = one, outside = zero;
    Ints reaches_out{};
    V* weights = tile_.weights + v * Axes * 2;
    V* const slopes = tile_.slopes ? tile_.slopes + v * Axes * 2 : nullptr;
    PYINTERP_UNROLL
    for (int k = 0; k < Axes; ++k, weights += 2) {
      const SampledAxis& axis = tile_.schedule.axes[k];
      const V last = limits_[k].last_start;
      V whole = wholes[k], lower = weights[0], upper = weights[1], slope = one;
      if (slopes && is_flat_on_ends(tile_.schedule, axis))
        slope = choose((upper == 0) & (whole == 0), zero, one);
      if (is_periodic(axis) && lane_bits((whole < 0) | (whole > last)) &&
          !fold(axis, whole, lower, upper, slope))
        return false;
      const V start = min(max(whole, zero), last);
      const auto within = whole == start;
      window += T::offsets_of(start, axis.stride);
      if (axis.boundary != Boundary::constant) {
        weights[0] = choose(within, lower, choose(whole < start, one, zero));
        weights[1] = choose(within, upper, choose(whole > start, one, zero));
        if (slopes) slopes[2 * k] = -(slopes[2 * k + 1] = choose(within, slope, zero));
        continue;
      }
      const auto before = whole == -1, after = whole == last + 1;
      const V first = choose(within, lower, choose(before, upper, zero));
      const V second = choose(within, upper, choose(after, lower, zero));
      weights[0] = first, weights[1] = second;
      if (slopes) {
        slopes[2 * k] = choose(within, -one, choose(before, one, zero));
        slopes[2 * k + 1] = choose(within, one, choose(after, -one, zero));
      }
      if (!weighs_outside_) continue;
      outside += inside * choose(within, zero, choose(before, lower, choose(after, upper, one)));
      inside *= choose(within, one, first + second);
      reaches_out |= ~Ints(within);
    }
    tile_.windows[v] = window;
    tile_.flags[v] = kNearEnd;
    if (lane_bits(reaches_out)) mark_outside(v, inside, outside, 0);
    return true;
  }

  // Brings a pair of taps back from a periodic image, to where `edge` does the rest. Returns false
  // if it lies across the join of `wrap`.
  PYINTERP_INLINE bool fold(const SampledAxis& axis, V& whole, V& lower, V& upper, V& slope) const {
    const Real period = Real(boundary_period(axis.boundary, axis.size)), last = Real(axis.size - 1);
    if (is_flat_on_ends(tile_.schedule, axis))
      slope = choose((upper == 0) & (whole == last), V{}, slope);
    whole = floor_mod(whole, period);
    if (axis.boundary == Boundary::wrap) return !lane_bits(whole == last);
    const Real repeats = axis.boundary == Boundary::symmetric;
    const auto is_mirrored = whole >= last + repeats;
    whole = choose(is_mirrored, (period - 1 - repeats) - whole, whole);
    slope = choose(is_mirrored, -slope, slope);
    const V swapped = choose(is_mirrored, upper, lower);
    upper = choose(is_mirrored, lower, upper);
    lower = swapped;
    return true;
  }

  struct Limits {
    V lowest, highest, last_start;
  };

  T& tile_;
  typename T::Offsets first_window_;
  bool weighs_outside_, finishes_ = true;
  Limits limits_[Axes];
};

template <class Real, int Axes>
void place_all(Tile<Real>& tile) {
  if (tile.taps > 1) {
    place_on<Real, Axes, false>(tile);
  } else {
    place_on<Real, Axes, true>(tile);
    for (int i = 0; !tile.schedule.copies && i < tile.vectors * Axes; ++i)
      tile.weights[i] = Vector<Real>{} + 1;
  }
  const int count = tile.place_count;
  if (count == 0) return;
  const Ends<Real, Axes> ends(tile);
  tile.place_count = 0;
  for (int i = 0; i < count; ++i) {
    const Place place = tile.places[i];
    if (ends.finish(tile.vector_at(place))) continue;
    tile.flags[tile.vector_at(place)] = kNearEnd;
    tile.places[tile.place_count++] = place;
  }
}

}  // namespace

template <class Real>
bool place_points(Tile<Real>& tile) {
  const plan::PointSchedule& s = tile.schedule;
  if (tile.axes < 2 || tile.axes > 3) return false;
  if (tile.taps == 1 && (tile.slopes || (s.follows_torch && !s.has_coords))) return false;
  for (int index = 0; index < tile.axes; ++index) {
    const SampledAxis& axis = s.axes[index];
    const IndexRange interior = interior_of(s, axis, tile.slopes);
    if (axis.derivative > 0 || interior.begin >= interior.end || axis.size >= kRange / 2)
      return false;
  }
  (tile.axes == 2 ? place_all<Real, 2> : place_all<Real, 3>)(tile);
  return true;
}

template bool place_points(Tile<float>&);
template bool place_points(Tile<double>&);

}  // namespace pyinterp::cpu::PYINTERP_ISA
