// The weights of one footprint within a window, with neighbours along a row in the lanes.
#pragma once

#include "cpu/footprint/kernels.hpp"
#include "cpu/point/positions.hpp"
#include "cpu/simd/transpose.hpp"
#include "plan/footprint/placer.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// The compiler makes this one instruction.
PYINTERP_INLINE Doubles square_roots(Doubles x) {
  double lanes[kLanes<double>];
  store(lanes, x);
#pragma GCC unroll 1
  for (double& lane : lanes) lane = __builtin_sqrt(lane);
  return load<Doubles>(lanes);
}

struct KernelMath {
  PYINTERP_INLINE static double sqrt(double x) { return __builtin_sqrt(x); }
  PYINTERP_INLINE static Doubles sqrt(Doubles x) { return square_roots(x); }
  PYINTERP_INLINE static double floor(double x) { return __builtin_floor(x); }
  PYINTERP_INLINE static double fmod(double a, double b) { return __builtin_fmod(a, b); }
  PYINTERP_INLINE static double abs(double x) { return __builtin_fabs(x); }
};

template <class V>
PYINTERP_INLINE V magnitude(V x) {
  return V(Ints(x) & ~Ints(-V{}));
}

// Any filter, from its table of polynomials.
template <class Real>
class TabledFilters {
 public:
  using V = Vector<Real>;

  PYINTERP_INLINE TabledFilters(const plan::FootprintSchedule& s, const void* pieces)
      : s_(s), pieces_(static_cast<const std::byte*>(pieces)) {}

  PYINTERP_INLINE V operator()(int axis, V argument) const {
    V terms[kTerms];
    const V x = look_up(axis, argument, terms);
    V sum = terms[kTerms - 1];
    PYINTERP_UNROLL
    for (int n = kTerms - 2; n >= 0; --n) sum = multiply_add(sum, x, terms[n]);
    return max(sum, broadcast<V>(Real(s_.least_weights[axis])));
  }

  PYINTERP_INLINE V with_slope(int axis, V argument, V& slope) const {
    V terms[kTerms];
    const V x = look_up(axis, argument, terms);
    V sum = terms[kTerms - 1], rate{};
    PYINTERP_UNROLL
    for (int n = kTerms - 2; n >= 0; --n)
      rate = multiply_add(rate, x, sum), sum = multiply_add(sum, x, terms[n]);
    slope = (argument < 0 ? -rate : rate) * Real(plan::kPiecesInUnit);
    return sum;
  }

 private:
  static constexpr int kTerms = plan::kPieceTerms<Real>, kBytes = kTerms * sizeof(Real);

  // Returns the place within the piece.
  PYINTERP_INLINE V look_up(int axis, V argument, V* terms) const {
    const V place = min(magnitude(argument) * Real(plan::kPiecesInUnit),
                        broadcast<V>(Real(s_.last_pieces[axis])));
    const V piece = round_down(place);
    const auto offsets = Tile<Real>::offsets_of(piece, kBytes);
    const LaneOffsets<Real> lanes(&offsets);
    const std::byte* const table = pieces_ + s_.first_pieces[axis] * kBytes;
    PYINTERP_UNROLL
    for (int n = 0; n < kTerms; n += kPieceLanes<Real>)
      load_transposed<Real>(
          [&](int l) PYINTERP_LAMBDA { return table + n * sizeof(Real) + lanes[l]; }, terms + n);
    return place - piece;
  }

  const plan::FootprintSchedule& s_;
  const std::byte* pieces_;
};

template <class Real>
struct LinearFilters {
  using V = Vector<Real>;
  PYINTERP_INLINE V operator()(int, V argument) const { return max(1 - magnitude(argument), V{}); }
};

// A list of vectors of weights, each with the offset of its first tap in the window.
template <class Real, int N>
class Weights {
 public:
  using V = Vector<Real>;
  static constexpr int lanes = kLanes<Real>;

  V* const vectors;
  std::int32_t* const offsets;
  int count = 0;
  V total{};

  PYINTERP_INLINE explicit Weights(const WindowJob<N>& job)
      : vectors(reinterpret_cast<V*>(job.scratch)),
        offsets(reinterpret_cast<std::int32_t*>(vectors + most_vectors(job))),
        job_(job),
        s_(*job.schedule) {}

  PYINTERP_INLINE void weigh(const plan::Footprint<N>& footprint) {
    count = 0, total = V{};
    const plan::TapBox<N> box = in_window(job_, footprint);
    if constexpr (N == 2 && kSame<Real, double>) {
      if (s_.kind == FootprintKind::cell) return weigh_cell(footprint, box);
    }
    s_.is_linear ? weigh_by(LinearFilters<Real>{}, footprint, box)
                 : weigh_by(TabledFilters<Real>(s_, job_.pieces), footprint, box);
  }

  PYINTERP_INLINE static plan::TapBox<N> in_window(const WindowJob<N>& job,
                                                   const plan::Footprint<N>& footprint) {
    plan::TapBox<N> box{};
    for (int k = 0; k < plan::rank_of<N>(*job.schedule); ++k) {
      box.first[k] = max(footprint.box.first[k], job.window.box.first[k]);
      box.end[k] = min(footprint.box.end[k], job.window.box.end[k]);
    }
    return box;
  }

  PYINTERP_INLINE static Index offset_of(const WindowJob<N>& job, const std::int64_t* tap) {
    Index offset = 0;
    for (int k = 0; k < plan::rank_of<N>(*job.schedule); ++k)
      offset += (tap[k] - job.window.box.first[k]) * job.window.strides[k];
    return offset;
  }

  // `value` in the first `taps` lanes, and zero in the rest.
  PYINTERP_INLINE static V in_first(std::int64_t taps, V value) {
    return lane_numbers<V>() < Real(taps) ? value : V{};
  }

  // Of an aligned footprint, on one axis from this tap on.
  template <class Filters>
  PYINTERP_INLINE static V along(Filters filters, const plan::Footprint<N>& footprint, int k,
                                 std::int64_t tap) {
    const V from_centre = lane_numbers<V>() + Real(double(tap) - footprint.centre[k]);
    return filters(k, from_centre * Real(footprint.narrowing[k][k]));
  }

 private:
  PYINTERP_INLINE static Index most_vectors(const WindowJob<N>& job) {
    const plan::TapBox<N>& box = job.window.box;
    const int last = plan::rank_of<N>(*job.schedule) - 1;
    Index product = (box.end[last] - box.first[last] + lanes - 1) / lanes;
    for (int k = 0; k < last; ++k) product *= box.end[k] - box.first[k];
    return product;
  }

  PYINTERP_INLINE int rank() const { return plan::rank_of<N>(s_); }

  PYINTERP_INLINE void add(Index offset, V weights) {
    offsets[count] = static_cast<std::int32_t>(offset);
    vectors[count++] = weights;
    total += weights;
  }

  template <class Filters>
  PYINTERP_INLINE void weigh_by(Filters filters, const plan::Footprint<N>& footprint,
                                const plan::TapBox<N>& box) {
    const int last = rank() - 1;
    const bool is_narrow = box.end[last] - box.first[last] <= max(lanes, 8);
    if (last == 0 || !(is_narrow || footprint.is_aligned))
      return weigh_rows(filters, footprint, box);
    std::int64_t tap[N];
    for (int k = 0; k <= last; ++k) tap[k] = box.first[k];
    do {
      footprint.is_aligned ? weigh_aligned(filters, footprint, box, tap)
                           : weigh_columns(filters, footprint, box, tap);
    } while (plan::advance(box, last - 1, tap));
  }

  // These two take a plane of the last two axes, a column of vectors at a time. Here the weights
  // are a product of one for the row and one for the column.
  template <class Filters>
  PYINTERP_INLINE void weigh_aligned(Filters filters, const plan::Footprint<N>& footprint,
                                     const plan::TapBox<N>& box, const std::int64_t* tap) {
    const int x = rank() - 1, y = x - 1;
    Real outer = Real(footprint.scale);
    for (int k = 0; k < y; ++k) outer *= along(filters, footprint, k, tap[k])[0];
    const Index stride = job_.window.strides[y];
    Index start = offset_of(job_, tap);
    constexpr int kMostRows = 64;
    alignas(kVectorBytes) Real rows[kMostRows];
    for (std::int64_t top = box.first[y]; top < box.end[y];
         top += kMostRows, start += kMostRows * stride) {
      const int height = static_cast<int>(min<std::int64_t>(kMostRows, box.end[y] - top));
      for (int r = 0; r < height; r += lanes)
        store(rows + r, along(filters, footprint, y, top + r) * outer);
      Index offset = start;
      for (std::int64_t left = box.first[x]; left < box.end[x];
           left += lanes, offset += kVectorBytes) {
        const V columns = in_first(box.end[x] - left, along(filters, footprint, x, left));
        for (int r = 0; r < height; ++r) add(offset + r * stride, columns * rows[r]);
      }
    }
  }

  template <class Filters>
  PYINTERP_INLINE void weigh_columns(Filters filters, const plan::Footprint<N>& footprint,
                                     const plan::TapBox<N>& box, const std::int64_t* tap) {
    const int x = rank() - 1, y = x - 1;
    const Index stride = job_.window.strides[y];
    Index start = offset_of(job_, tap);
    for (std::int64_t left = box.first[x]; left < box.end[x];
         left += lanes, start += kVectorBytes) {
      V firsts[N], rates[N];
      for (int k = 0; k <= x; ++k) {
        double sum = footprint.narrowing[k][x] * (double(left) - footprint.centre[x]);
        for (int j = 0; j < x; ++j)
          sum += footprint.narrowing[k][j] * (double(tap[j]) - footprint.centre[j]);
        firsts[k] = lane_numbers<V>() * Real(footprint.narrowing[k][x]) + Real(sum);
        rates[k] = broadcast<V>(Real(footprint.narrowing[k][y]));
      }
      const V scale = in_first(box.end[x] - left, broadcast<V>(Real(footprint.scale)));
      V rows{};
      for (Index r = 0, height = box.end[y] - box.first[y]; r < height; ++r, rows += 1) {
        V weights = scale;
        for (int k = 0; k <= x; ++k) weights *= filters(k, multiply_add(rates[k], rows, firsts[k]));
        add(start + r * stride, weights);
      }
    }
  }

  // A wide, oblique footprint fills little of its box, so each row has a span of its own.
  template <class Filters>
  PYINTERP_INLINE void weigh_rows(Filters filters, const plan::Footprint<N>& footprint,
                                  const plan::TapBox<N>& box) {
    const int x = rank() - 1;
    const plan::RowSpans<N> spans(s_, footprint);
    const V scale = broadcast<V>(Real(footprint.scale));
    V steps[N];
    std::int64_t tap[N];
    for (int k = 0; k <= x; ++k)
      tap[k] = box.first[k], steps[k] = lane_numbers<V>() * Real(footprint.narrowing[k][x]);
    do {
      double arguments[N];
      std::int64_t end = box.end[x];
      plan::narrow_to<KernelMath>(spans.of(tap, arguments), footprint.centre[x],
                                  tap[x] = box.first[x], end);
      for (Index offset = offset_of(job_, tap); tap[x] < end;
           tap[x] += lanes, offset += kVectorBytes) {
        const double from_centre = double(tap[x]) - footprint.centre[x];
        V weights = in_first(end - tap[x], scale);
        for (int k = 0; k <= x; ++k)
          weights *=
              filters(k, steps[k] + Real(arguments[k] + footprint.narrowing[k][x] * from_centre));
        add(offset, weights);
      }
    } while (plan::advance(box, x, tap));
  }

  PYINTERP_INLINE void weigh_cell(const plan::Footprint<N>& cell, const plan::TapBox<N>& box) {
    const double slack = plan::overlap_slack(s_, cell);
    const Index stride = job_.window.strides[0];
    for (std::int64_t left = box.first[1]; left < box.end[1]; left += lanes) {
      const plan::CellColumn<V> columns(cell, lane_numbers<V>() + (double(left) - cell.centre[1]));
      std::int64_t tap[] = {box.first[0], left}, end = box.end[0];
      if (end - tap[0] > 2 * lanes) {
        V low, high;
        columns.find_span(low, high);
        plan::Span span{low[0], high[0]};
        for (int l = 1; l < lanes; ++l) span = {min(span.low, low[l]), max(span.high, high[l])};
        plan::narrow_to<KernelMath>({span.low - 0.5, span.high + 0.5}, cell.centre[0], tap[0], end);
      }
      const V scale = in_first(box.end[1] - left, broadcast<V>(cell.scale));
      V height = broadcast<V>(double(tap[0]) - cell.centre[0] - 0.5),
        before = columns.area_below(height);
      for (Index offset = offset_of(job_, tap); tap[0] < end; ++tap[0], offset += stride) {
        const V after = columns.area_below(height += 1);
        add(offset, plan::overlap_between(before, after, slack) * scale);
        before = after;
      }
    }
  }

  const WindowJob<N>& job_;
  const plan::FootprintSchedule& s_;
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
