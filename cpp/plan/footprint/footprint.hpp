// One point's footprint, and the weights of its taps. The last axis is the innermost in memory, and
// a row runs along it.
#pragma once

#include "plan/footprint/problem.hpp"

namespace pyinterp::plan {

template <class T>
PYINTERP_INLINE T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
PYINTERP_INLINE T most(T a, T b) {
  return a > b ? a : b;
}

template <int N>
PYINTERP_INLINE int rank_of(const FootprintSchedule& s) {
  return N < kMaxSampledAxes ? N : s.axis_count;
}

template <int N>
struct TapBox {
  std::int64_t first[N], end[N];
};

// Moves to the next index of the box's first `count` axes. Returns false after the last.
template <int N>
PYINTERP_INLINE bool advance(const TapBox<N>& box, int count, std::int64_t* index) {
  for (int k = count - 1; k >= 0; --k) {
    if (++index[k] < box.end[k]) return true;
    index[k] = box.first[k];
  }
  return false;
}

// Tap j of an axis is the sample at anchor + stride * j, before the boundary folds it. All else is
// measured in taps. Unless the footprint is thinned, the anchors are 0 and the strides are 1.
template <int N>
struct Footprint {
  enum class State : std::uint8_t { reads, outside, nan } state;
  bool is_thinned;
  bool is_aligned;  // its narrowing is diagonal
  double cover;     // the share that a fading boundary leaves to the taps
  double scale;     // of its weights, so that their sums cannot overflow; signed for a cell
  double centre[N];
  TapBox<N> box;
  union {
    double narrowing[N][N];
    struct {
      double y, x, slope;  // from the centre; and y's change with x, towards the next corner
    } corners[4];
  };
  std::int64_t anchor[N], stride[N];
};

// Offsets from a footprint's centre on the last axis.
struct Span {
  double low, high;
};

// Finds where the rows of a widened filter have taps.
template <int N>
class RowSpans {
 public:
  PYINTERP_INLINE RowSpans(const FootprintSchedule& s, const Footprint<N>& footprint)
      : s_(s), footprint_(footprint) {
    for (int k = 0; k <= last_; ++k) {
      const double rate = footprint.narrowing[k][last_];
      inverses_[k] = rate * rate > 0x1p-200 ? 1 / rate : 0x1p100;
    }
  }

  // Sets each filter's argument at the offset 0 of this row.
  PYINTERP_INLINE Span of(const std::int64_t* row, double* arguments) const {
    Span span{-0x1p62, 0x1p62};
    for (int k = 0; k <= last_; ++k) {
      double sum = 0;
      for (int j = 0; j < last_; ++j)
        sum += footprint_.narrowing[k][j] * (static_cast<double>(row[j]) - footprint_.centre[j]);
      arguments[k] = sum;
      const double a = (-s_.radii[k] - sum) * inverses_[k], b = (s_.radii[k] - sum) * inverses_[k];
      span = {most(span.low, least(a, b)), least(span.high, most(a, b))};
    }
    return span;
  }

 private:
  const FootprintSchedule& s_;
  const Footprint<N>& footprint_;
  const int last_ = rank_of<N>(s_) - 1;
  double inverses_[N];
};

// The edges of a cell within one column of samples, or with vectors a column in each lane. By
// Green's theorem, the cell's area below a height is the sum over those of their width, signed,
// times the mean of how far they lie below it. A sample's overlap is the difference between two
// such areas.
template <class Real>
class CellColumn {
 public:
  // `offset` is from the cell's centre, as heights are.
  template <int N>
  PYINTERP_INLINE CellColumn(const Footprint<N>& cell, Real offset) {
    const Real left = offset - 0.5, right = offset + 0.5;
    Real within[4];
    PYINTERP_UNROLL
    for (int e = 0; e < 4; ++e) within[e] = least(most(cell.corners[e].x - Real{}, left), right);
    PYINTERP_UNROLL
    for (int e = 0; e < 4; ++e) {
      const auto [y, x, slope] = cell.corners[e];
      const Real width = within[e] - within[(e + 1) % 4];
      const Real first = y + (within[e] - x) * slope, last = first - width * slope;
      const Real low = least(first, last), high = most(first, last);
      edges_[e] = {low, high, width, 0.5 * width / most(high - low, 0x1p-500 - Real{})};
    }
  }

  // This form does not cancel for an edge that is nearly level.
  PYINTERP_INLINE Real area_below(Real height) const {
    Real whole{}, parts{};
    PYINTERP_UNROLL
    for (const Edge& edge : edges_) {
      const Real part = edge.high - least(most(height, edge.low), edge.high);
      whole += most(edge.low - height, Real{}) * edge.width;
      parts += part * part * edge.rate;
    }
    return whole + parts;
  }

  // The heights between which the cell lies. `low` is the greater if it misses the column.
  PYINTERP_INLINE void find_span(Real& low, Real& high) const {
    low = 0x1p62 - Real{}, high = -low;
    PYINTERP_UNROLL
    for (const Edge& edge : edges_) {
      low = edge.width != 0 ? least(low, edge.low) : low;
      high = edge.width != 0 ? most(high, edge.high) : high;
    }
  }

 private:
  struct Edge {
    Real low, high, width, rate;
  } edges_[4];
};

// An overlap within `slack` of 0 is rounding, and must not spread a NaN.
template <class Real>
PYINTERP_INLINE Real overlap_between(Real below_top, Real below_bottom, double slack) {
  const Real overlap = below_top - below_bottom;
  return most(overlap, -overlap) > slack ? overlap : Real{};
}

// The overlap that the rounding of positions can give a sample beside a cell.
template <int N>
PYINTERP_INLINE double overlap_slack(const FootprintSchedule& s, const Footprint<N>& cell) {
  return least(4 * s.sample_slack, 0x1p-30 / most(cell.scale, -cell.scale));
}

// The taps of a span, within those from `first` to `end`.
template <class Math>
PYINTERP_INLINE void narrow_to(Span span, double centre, std::int64_t& first, std::int64_t& end) {
  const auto within = [&](double tap) PYINTERP_LAMBDA {
    return static_cast<std::int64_t>(least(most(tap, double(first)), double(end)));
  };
  const std::int64_t from = within(Math::floor(centre + span.low) + 1);
  end = most(from, within(-Math::floor(-(centre + span.high))));
  first = from;
}

// Sums over a footprint's taps, from which its gradient follows.
template <int N>
struct Moments {
  double plain;  // of weight times sample
  // [k][j]: of the weight's slope in filter k's argument, times the sample and the offset on axis
  // j. The column after the last axis has no offset.
  double sloped[N][N + 1];
};

}  // namespace pyinterp::plan
