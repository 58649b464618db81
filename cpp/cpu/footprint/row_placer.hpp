// The short ways to a row of footprints. Each gives what Placer::place() would, to rounding.
#pragma once

#include "cpu/footprint/weights.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <int N>
class RowPlacer : plan::Placer<N, KernelMath> {
  using Base = plan::Placer<N, KernelMath>;
  using Footprint = plan::Footprint<N>;
  using Base::is_affine, Base::outline, Base::selects, Base::set_box, Base::snapped_within;
  using Base::s_, Base::entries_, Base::first_, Base::shifts_, Base::nudge_;
  using typename Base::State;

 public:
  RowPlacer(const plan::FootprintSchedule& s, const Mapping& mapping, bool for_slopes)
      : Base(s, mapping, for_slopes) {}

  // `index` is the first point's, and is moved along the row.
  void place_row(std::int64_t* index, int count, Footprint* footprints) const {
    if (place_clear_row(index, count, footprints)) return;
    if constexpr (N == 2) {
      if (place_projected_row(index, count, footprints)) return;
    }
    for (int i = 0; i < count; ++i, ++index[plan::rank_of<N>(s_) - 1])
      place_apart(index, footprints[i]);
  }

 private:
  [[gnu::noinline]] void place_apart(const std::int64_t* index, Footprint& footprint) const {
    Base::place(index, footprint);
  }

  // Under an affine matrix alone, footprints that keep clear of the ends differ only in where they
  // are. Returns false, having written nothing, for any other row of points.
  bool place_clear_row(const std::int64_t* index, int count,
                       Footprint* __restrict footprints) const {
    if (!is_affine() || s_.terms.has_coords) return false;
    const int rank = plan::rank_of<N>(s_), inner = rank - 1;
    Footprint common;
    plan::Span reaches[N];
    if (!(outline(index, common, reaches) <= s_.most_volume)) return false;
    double origins[N], steps[N], shifts[N];
    for (int k = 0; k < rank; ++k) {
      const double first = common.centre[k], last = first + entries_[k][inner] * (count - 1);
      if (selects(k) || !(min(first, last) + reaches[k].low > 0 &&
                          max(first, last) + reaches[k].high < double(s_.axes[k].size - 1)))
        return false;
      origins[k] = entries_[k][rank], steps[k] = entries_[k][inner], shifts[k] = shifts_[k];
      for (int d = 0; d < inner; ++d)
        origins[k] = add_outer_index(origins[k], entries_[k][d], first_[d] + double(index[d]));
      common.anchor[k] = 0, common.stride[k] = 1;
    }
    common.state = State::reads, common.is_thinned = false, common.cover = 1;
    const bool is_cell = s_.kind == FootprintKind::cell;
    const double slack = is_cell ? -1 : s_.sample_slack, nudge = is_cell ? 0 : nudge_;
    double at = first_[inner] + double(index[inner]);
    for (int i = 0; i < count; ++i, at += 1) {
      Footprint& footprint = footprints[i] = common;
      for (int k = 0; k < rank; ++k) {
        const double centre =
            snapped_within(add_outer_index(origins[k], steps[k], at) - shifts[k], slack) + nudge;
        footprint.centre[k] = centre;
        set_box(k, centre, reaches[k], footprint);
      }
    }
    return true;
  }

  // The same for an image under a projective matrix alone, where it places the whole row. The long
  // chain from a point's index to its shape runs for several points at once.
  bool place_projected_row(const std::int64_t* index, int count,
                           Footprint* __restrict footprints) const {
    if (!s_.terms.is_projective || s_.terms.has_coords || s_.kind != FootprintKind::widened ||
        selects(0) || selects(1))
      return false;
    constexpr int kAtOnce = 16;
    double origins[3], centres[2][kAtOnce], reaches[2][kAtOnce], narrowings[3][kAtOnce],
        volumes[kAtOnce];
    for (int k = 0; k < 3; ++k)
      origins[k] = add_outer_index(entries_[k][2], entries_[k][0], first_[0] + double(index[0]));
    const double radii[] = {s_.radii[0], s_.radii[1]}, slack = s_.sample_slack,
                 most_volume = s_.most_volume;
    const double lasts[] = {double(s_.axes[0].size - 1), double(s_.axes[1].size - 1)};
    for (int done = 0; done < count; done += kAtOnce) {
      const double first = first_[1] + double(index[1] + done);
      for (int i = 0; i < kAtOnce; i += kLanes<double>) {
        const auto all = [](double value) PYINTERP_LAMBDA { return broadcast<Doubles>(value); };
        const auto product = [&](int k) PYINTERP_LAMBDA {
          return add_outer_index(all(origins[k]), all(entries_[k][1]),
                                 lane_numbers<Doubles>() + (first + i));
        };
        const Doubles divisor = product(2), inverse = 1 / divisor,
                      at[] = {product(0) / divisor, product(1) / divisor};
        const auto slope = [&](int k, int d) PYINTERP_LAMBDA {
          return (entries_[k][d] - at[k] * entries_[2][d]) * inverse;
        };
        const plan::PlaneStretch<Doubles, KernelMath> stretch(slope(0, 0), slope(0, 1), slope(1, 0),
                                                              slope(1, 1));
        PYINTERP_UNROLL
        for (int k = 0; k < 2; ++k) {
          const Doubles position = at[k] - shifts_[k], nearest = round_down(position + 0.5);
          store(centres[k] + i,
                (magnitude(position - nearest) <= slack ? nearest : position) + nudge_);
          store(reaches[k] + i, magnitude(stretch.widening[k]) * radii[0] +
                                    magnitude(stretch.widening[k + 1]) * radii[1]);
        }
        PYINTERP_UNROLL
        for (int k = 0; k < 3; ++k) store(narrowings[k] + i, stretch.narrowing[k]);
        store(volumes + i, stretch.volume);
      }
      for (int i = 0; i < min(kAtOnce, count - done); ++i) {
        Footprint& footprint = footprints[done + i];
        bool is_clear = volumes[i] <= most_volume, is_gone = false;
        for (int k = 0; k < 2; ++k) {
          const double centre = centres[k][i];
          is_clear &= (centre > reaches[k][i]) & (centre + reaches[k][i] < lasts[k]);
          is_gone |=
              ends_in_fill(s_.axes[k].boundary.positions) && (centre < -1 || centre > lasts[k] + 1);
        }
        if (is_gone && centres[0][i] + centres[1][i] == centres[0][i] + centres[1][i]) {
          footprint.state = State::outside, footprint.cover = 1;
          continue;
        }
        if (!is_clear) {
          const std::int64_t own[N] = {index[0], index[1] + done + i};
          place_apart(own, footprint);
          continue;
        }
        footprint.state = State::reads, footprint.is_thinned = false, footprint.cover = 1;
        footprint.is_aligned = narrowings[1][i] == 0;
        footprint.scale =
            0.25 * (narrowings[0][i] * narrowings[2][i] - narrowings[1][i] * narrowings[1][i]);
        for (int k = 0; k < 2; ++k) {
          footprint.centre[k] = centres[k][i], footprint.anchor[k] = 0, footprint.stride[k] = 1;
          footprint.narrowing[k][0] = narrowings[k][i],
          footprint.narrowing[k][1] = narrowings[k + 1][i];
          set_box(k, centres[k][i], {-reaches[k][i], reaches[k][i]}, footprint);
        }
      }
    }
    return true;
  }
};

}  // namespace pyinterp::cpu::PYINTERP_ISA
