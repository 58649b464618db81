// Adds each row of a point's taps as one run of consecutive items, a piece at a time.
//
// Neighbouring points overlap, and a load stalls on a recent store that it only partly covers. So
// the points are taken in several sweeps, each of which steps well clear of the last run.
#pragma once

#include "cpu/point/window.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
class RunSplat {
 public:
  PYINTERP_INLINE explicit RunSplat(Tile<Real>& tile) : tile_(tile) {
    const plan::PointSchedule& s = tile.schedule;
    const Index stride = s.axes[tile.axes - 1].stride, channels = tile.channels.size;
    // Threads share the first axis, so a run must not lie along it.
    if (s.access == plan::TapAccess::gathered || s.source_dtype != s.compute || tile.axes < 2)
      return;
    if (stride == kItem) {
      depth_ = 1;
    } else if (channels <= tile.kGroup && tile.channels.source_stride == kItem &&
               stride == channels * kItem) {
      depth_ = static_cast<int>(channels);
    } else {
      return;
    }
    find_row_shifts(tile);
    has_squares_ = kSame<Real, float> && s.access == plan::TapAccess::pairs;
    pieces_ = has_squares_ ? tile.axes - 1 : (tile.taps * depth_ + kSide - 1) / kSide;
    patterns_ = reinterpret_cast<Part*>(tile.template take<V>(tile.vectors * pieces_ * kSide));
    if (has_squares_) {
      tile.axes == 2 ? find_squares<2>() : find_squares<3>();
      return;
    }
    row_weights_ = tile.template take<V>(tile.vectors * tile.tap_rows);
    for (int v = 0; v < tile.vectors; ++v) {
      V* const products = row_weights_ + v * tile.tap_rows;
      multiply_out(
          tile.stencil(), tile.axes - 1, [&](int axis) { return tile.weights_of(axis, v); },
          products);
    }
    if (depth_ == 1) find_patterns();
  }

  // Takes the `count` channels in tile.items. Returns false if they cannot be added here: the
  // source has no runs, or a zero weight could turn a value into NaN.
  bool take_items(Index count) const {
    if (depth_ == 0 || !are_items_tame(count)) return false;
    if (depth_ > 1) find_patterns();
    return true;
  }

  // Adds them for some vectors, but for those flagged kUnread.
  void add(std::byte* source, Index count, Range vectors) const {
    const auto kernel = choose_kernel();
    const std::uint8_t* const flags = tile_.flags;
    for (Index c = 0; c < count; c += depth_, source += tile_.channels.source_stride) {
      const auto* const values = reinterpret_cast<const Real*>(tile_.items + c * tile_.vectors);
      for (Index first = vectors.begin, end = first; first < vectors.end; first = ++end) {
        for (; end < vectors.end && !(flags[end] & kUnread); ++end) {
          const std::byte* const later = source + tile_.ahead + tile_.windows[end][0];
          __builtin_prefetch(later, 1, 2);
          if (tile_.axes > 2)
            __builtin_prefetch(later + tile_.row_shifts[tile_.tap_rows - 1], 1, 2);
        }
        if (end > first) (this->*kernel)(source, values, first * kLanes<Real>, end * kLanes<Real>);
      }
    }
  }

 private:
  using V = Vector<Real>;
  using Offset = typename Tile<Real>::Offset;
  static constexpr int kSide = kPieceLanes<Real>;
  static constexpr Index kItem = sizeof(Real);
  using Part = Vector<Real, kSide>;
  using Halves = Vector<double, 2>;

  PYINTERP_INLINE bool are_items_tame(Index count) const {
    V sums[2] = {};
    const V* const items = tile_.items;
    for (Index i = 0, j = count * tile_.vectors - 1; i <= j; ++i, --j) {
      sums[0] += items[i] * items[i];
      sums[1] += items[j] * items[j];
    }
    return !lane_bits(sums[0] - sums[0] != sums[1] - sums[1]);
  }

  PYINTERP_INLINE void store_patterns(int v, int piece, V* items) const {
    Part* const first = patterns_ + v * kLanes<Real> * pieces_ + piece;
    store_transposed<Real>([&, step = pieces_](int l) { return first + l * step; }, items);
  }

  // A point's pattern is the weights along its run, times its values where channels interleave.
  void find_patterns() const {
    for (int v = 0; v < tile_.vectors; ++v) {
      const V* const weights = tile_.weights_of(tile_.axes - 1, v);
      for (int piece = 0, tap = 0, c = 0; piece < pieces_; ++piece) {
        V items[kSide];
        PYINTERP_UNROLL
        for (V& item : items) {
          item = weights[min(tap, tile_.taps - 1)];
          if (depth_ > 1) item *= tile_.items[c * tile_.vectors + v];
          if (++c == depth_) c = 0, ++tap;
        }
        store_patterns(v, piece, items);
      }
    }
  }

  // Linear runs of float32 are half a piece, so there a pattern is the weights of two rows.
  // They stay as they are transposed: [vector][pair of rows][lane in its piece][piece].
  template <int Axes>
  void find_squares() const {
    for (int v = 0; kSide == 4 && v < tile_.vectors; ++v) {
      V products[1 << Axes];
      const V* const weights = tile_.weights + v * 2 * Axes;
      multiply_out(
          Stencil<Axes, 2>{}, Axes, [&](int axis) { return weights + 2 * axis; }, products);
      PYINTERP_UNROLL
      for (int k = 0; k < Axes - 1; ++k) transpose_pieces<Real>(products + 4 * k);
      PYINTERP_UNROLL
      for (int i = 0; i < 1 << Axes; ++i)
        store(patterns_ + ((v << Axes) + i) * kPieces, products[i]);
    }
  }

  PYINTERP_INLINE static void add_half(std::byte* items, Part pattern, Part factor) {
    const Part sum = multiply_add(pattern, factor, Part(Halves{load<double>(items), 0}));
    store(items, Halves(sum)[0]);
  }

  // With `Checks`, rows of no weight are left alone, since another thread may own them.
  template <int Squares, bool Checks>
  void add_squares(std::byte* source, const Real* values, Index first, Index end) const {
    constexpr int kSweeps = 4;
    std::byte* rows[2 * Squares];
    for (int r = 0; r < 2 * Squares; ++r) rows[r] = opaque(source + tile_.row_shifts[r]);
    const auto add_point = [&](std::size_t at, Real item, const Part* patterns) PYINTERP_LAMBDA {
      const Part value = broadcast<Part>(item);
      Halves sums[Squares];
      PYINTERP_UNROLL
      for (int k = 0; k < Squares; ++k) {
        const Part pattern = patterns[k * kLanes<Real>];
        if constexpr (Checks) {
          const auto weighs = Vector<std::int64_t, 2>(pattern != 0);
          if (weighs[0]) add_half(rows[2 * k] + at, pattern, value);
          if (weighs[1]) add_half(rows[2 * k + 1] + at, Part(Halves{Halves(pattern)[1], 0}), value);
        } else {
          const Halves items{load<double>(rows[2 * k] + at), load<double>(rows[2 * k + 1] + at)};
          sums[k] = Halves(multiply_add(pattern, value, Part(items)));
        }
      }
      PYINTERP_UNROLL
      for (int r = 0; !Checks && r < 2 * Squares; ++r) store(rows[r] + at, sums[r / 2][r % 2]);
    };
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      const auto* const windows = reinterpret_cast<const Offset*>(tile_.windows) + sweep;
      const Part* patterns = patterns_ + first * Squares + sweep * kPieces;
      for (Index i = first; i < end; i += kLanes<Real>, patterns += Squares * kLanes<Real>) {
        PYINTERP_UNROLL
        for (int p = 0; p < kPieces; ++p)
          add_point(windows[i + p * kSweeps], values[sweep + i + p * kSweeps], patterns + p);
      }
    }
  }

  // `Rows` rows of `Size` bytes, or if those are 0, any number of any length.
  template <int Rows, int Size>
  void add_runs(std::byte* source, const Real* values, Index first, Index end) const {
    const int rows = Rows ? Rows : tile_.tap_rows, sweeps = 2 * tile_.taps;
    const int size = Size ? Size : run_size(), whole_pieces = size / kPieceBytes;
    const int pieces = (size + kPieceBytes - 1) / kPieceBytes;
    const bool checks = tile_.any_flags & kShared, is_planar = depth_ == 1;
    const auto* const windows = reinterpret_cast<const Offset*>(tile_.windows);
    const auto* const all_weights = reinterpret_cast<const Real*>(row_weights_);
    Index kept_shifts[Rows + 1];
    for (int r = 0; r < Rows; ++r) kept_shifts[r] = tile_.row_shifts[r];
    const Index* const shifts = Rows ? kept_shifts : tile_.row_shifts;
    const Part* const patterns = patterns_;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t i = first + sweep; i < std::size_t(end); i += sweeps) {
        const Real* const weights = all_weights + (i - i % kLanes<Real>)*rows + i % kLanes<Real>;
        const Part value = is_planar ? broadcast<Part>(values[i]) : Part{} + 1;
        std::byte* run = source + windows[i];
        for (int piece = 0; piece < pieces; ++piece, run += kPieceBytes) {
          const Part pattern = patterns[i * pieces + piece] * value;
          for (int r = 0; r < rows; ++r) {
            if (checks && weights[r * kLanes<Real>] == 0) continue;
            const Part weight = broadcast<Part>(weights[r * kLanes<Real>]);
            std::byte* const items = run + shifts[r];
            piece < whole_pieces ? store(items, multiply_add(pattern, weight, load<Part>(items)))
                                 : add_half(items, pattern, weight);
          }
        }
      }
    }
  }

  PYINTERP_INLINE int run_size() const { return tile_.taps * depth_ * kItem; }

  PYINTERP_INLINE auto choose_kernel() const {
    const int rows = tile_.tap_rows, size = run_size();
    if constexpr (kSame<Real, float>) {
      if (has_squares_ && (tile_.any_flags & kShared))
        return tile_.axes == 2 ? &RunSplat::add_squares<1, true> : &RunSplat::add_squares<2, true>;
      if (has_squares_)
        return tile_.axes == 2 ? &RunSplat::add_squares<1, false>
                               : &RunSplat::add_squares<2, false>;
      if (size == 24 && rows == 2) return &RunSplat::add_runs<2, 24>;  // linear, on three channels
      if (size == 24 && rows == 4) return &RunSplat::add_runs<4, 24>;
    }
    if (size == 16 && rows == 2) return &RunSplat::add_runs<2, 16>;
    return size == 16 && rows == 4 ? &RunSplat::add_runs<4, 16> : &RunSplat::add_runs<0, 0>;
  }

  const Tile<Real>& tile_;
  int depth_ = 0;  // the channels in a run, or 0 if there are no runs
  int pieces_ = 0;
  bool has_squares_ = false;
  Part* patterns_ = nullptr;  // [point][piece]
  V* row_weights_ = nullptr;  // [vector][row]
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
