// A group's points, for a fixed stencil. They form a rectangle, so that their samples meet in L1.
// Each thread goes down a column of it, and keeps a point's taps in registers.
#pragma once

#include "device/point/tile.hpp"

namespace pyinterp::device {

// For offsets that may lie beyond an array, where they are not used.
PYINTERP_DEVICE int wrapping_step(unsigned offset, unsigned count, unsigned stride) {
  return static_cast<int>(offset + count * stride);
}

template <class Kind, bool HasSlopes>
class PointPatch {
 public:
  using Tap = Kind::Tap;
  static constexpr int kAxes = Kind::kAxes, kTaps = Kind::kTaps;
  static constexpr int kStencil = Kind::kRows * kTaps;
  // A thread has the loads of this many channels in flight. Three suit RGB.
  static constexpr int kBatch = kStencil <= 4 ? 3 : kStencil <= 8 ? 2 : 1;
  // From 64 registers for bilinear weights to 128 for bicubic slopes: the most that do not spill.
  static constexpr int kResidentGroups = HasSlopes ? (kStencil <= 4   ? 6
                                                      : kStencil <= 8 ? 5
                                                                      : 4)
                                                   : (kStencil <= 4   ? 8
                                                      : kStencil <= 8 ? 7
                                                                      : 6);

  struct Shared {};

  struct Point {
    const PointPatch& patch;
    bool exists;
    PointPlace<int> place;
    float fill_weight;
    Tap taps[kAxes][kTaps];
    float slopes[kAxes][kTaps], outside_slopes[kAxes];

    PYINTERP_DEVICE Tap tap(int axis, int t) const { return taps[axis][t]; }
    PYINTERP_DEVICE float slope(int axis, int t) const { return slopes[axis][t]; }
    PYINTERP_DEVICE float outside_slope(int axis) const { return outside_slopes[axis]; }

    template <class Read, class Use>
    PYINTERP_DEVICE void for_each_channel(Read read, Use use) const {
      const PatchGeometry& geometry = patch.geometry_;
      const auto moved = [](ChannelPlace<int> at, const PatchGeometry::Carried& dim, int count) {
        return ChannelPlace<int>{0, wrapping_step(at.source, count, dim.source_stride),
                                 wrapping_step(at.target, count, dim.target_stride)};
      };
      int o = 0;
      PYINTERP_KEEP_LOOP
      do {
        ChannelPlace<int> at = moved({0, place.source, place.target}, geometry.outer, o);
        int left = patch.channels_;
        PYINTERP_KEEP_LOOP
        for (; kBatch > 1 && left >= kBatch; left -= kBatch) {
          decltype(read(at)) results[kBatch];
          repeat<true>(kBatch, [&](int k) { results[k] = read(moved(at, geometry.inner, k)); });
          repeat<true>(kBatch, [&](int k) { use(moved(at, geometry.inner, k), results[k]); });
          at = moved(at, geometry.inner, kBatch);
        }
        PYINTERP_KEEP_LOOP
        for (; left > 0; --left, at = moved(at, geometry.inner, 1)) use(at, read(at));
      } while (++o < geometry.outer.size);
    }
  };

  const Lane lane;

  PYINTERP_DEVICE PointPatch(const PatchJob& job, const Thread& thread, Shared&)
      : lane(thread, job.geometry.lanes, kPointThreads), job_(job), geometry_(job.geometry) {
    batch_ = geometry_.first_patch + static_cast<int>(thread.group);
    column_ = (take_digit(batch_, geometry_.patches_across) << geometry_.log2_width) +
              (lane.item & ((1 << geometry_.log2_width) - 1));
    first_row_ = take_digit(batch_, geometry_.patches_down) * geometry_.patch_rows +
                 (lane.item >> geometry_.log2_width);
    plane_ = take_digit(batch_, geometry_.planes);
    channels_ = (geometry_.inner.size - lane.index + lane.count - 1) >> geometry_.lanes.log2_lanes;
  }

  // With slopes, all the threads of a group visit equally often.
  template <class Visit>
  PYINTERP_DEVICE void for_each_point(Visit visit) const {
    const int patch_end = first_row_ + geometry_.patch_rows;
    const int end = column_ < geometry_.columns ? lesser(patch_end, geometry_.rows) : 0;
    Coords next{};
    if (first_row_ < end) read_coords(first_row_, next);
    PYINTERP_KEEP_LOOP
    for (int row = first_row_; row < (HasSlopes ? patch_end : end); row += geometry_.step_rows) {
      double positions[kAxes];
      locate(row, next, positions);
      // The next point's coords are on their way while this one's samples are.
      if (row + geometry_.step_rows < end) read_coords(row + geometry_.step_rows, next);
      Point point{*this, true, place_of(row), 0, {}, {}, {}};
      if (HasSlopes) {
        point.exists =
            row < end && 0 <= point.place.number && point.place.number < geometry_.point_count;
      }
      weigh(point, positions);
      visit(point);
    }
  }

 private:
  // As they lie in memory, since converting them would wait for them.
  struct Coords {
    std::uint32_t low[kAxes], high[kAxes];
  };

  PYINTERP_DEVICE int offset(const PatchGeometry::Strides& strides, int row, int rest = 0) const {
    const int plane = wrapping_step(rest + batch_ * strides.batch, plane_, strides.plane);
    return wrapping_step(wrapping_step(plane, column_, strides.column), row, strides.row);
  }

  PYINTERP_DEVICE PointPlace<int> place_of(int row) const {
    return {offset(geometry_.number_strides, row, -geometry_.first_point),
            offset(geometry_.source_strides, row, lane.index * geometry_.lane_source_stride),
            offset(geometry_.target_strides, row, lane.index * geometry_.lane_target_stride),
            offset(geometry_.gradient_strides, row)};
  }

  PYINTERP_DEVICE void read_coords(int row, Coords& coords) const {
    if (!geometry_.coords) return;
    const int first = offset(geometry_.coords_strides, row);
    repeat<true>(kAxes, [&](int axis) {
      const auto* const words = static_cast<const std::uint32_t*>(geometry_.coords) +
                                (first + geometry_.components[axis]);
      coords.low[axis] = words[0];
      if (geometry_.coords_dtype == DType::float64) coords.high[axis] = words[1];
    });
  }

  // position_from(), for all the axes at once and with the commonest terms first.
  PYINTERP_DEVICE void locate(int row, const Coords& coords, double* positions) const {
    const auto scaled = [&](int axis, double coord) {
      return scale_coord(coord, geometry_.axes[axis].scale, geometry_.axes[axis].offset,
                         MultiplyAdd{});
    };
    repeat<true>(kAxes, [&](int a) { positions[a] = scaled(a, bit_cast<float>(coords.low[a])); });
    if (geometry_.has_float_coords_alone) return;
    repeat<true>(kAxes, [&](int a) {
      if (!geometry_.coords) {
        positions[a] = 0;
      } else if (geometry_.coords_dtype == DType::float64) {
        positions[a] =
            scaled(a, bit_cast<double>(std::uint64_t{coords.high[a]} << 32 | coords.low[a]));
      }
    });
    if (!geometry_.has_matrix) return;
    const auto product = [&](const PatchGeometry::MatrixRow& entries) {
      const double on_plane = add_outer_index<double>(entries.offset, entries.plane, plane_);
      const double on_row = add_outer_index<double>(on_plane, entries.row, row);
      return add_inner_index<double>(on_row, entries.column, column_, MultiplyAdd{});
    };
    double products[kAxes];
    repeat<true>(kAxes, [&](int a) { products[a] = product(geometry_.matrix[a]); });
    if (geometry_.is_projective) {
      const double divisor = product(geometry_.matrix[kAxes]);
      repeat<true>(kAxes, [&](int a) { products[a] /= divisor; });
    }
    repeat<true>(kAxes, [&](int a) { positions[a] += products[a]; });
  }

  PYINTERP_DEVICE auto taps_of(int axis, Tap* taps, float* slopes) const {
    return typename Kind::template Weigher<HasSlopes>(job_, geometry_.axes[axis], taps, slopes, 1);
  }

  PYINTERP_DEVICE void weigh(Point& point, double* positions) const {
    const auto is_inside = [&](int axis, double position) {
      return (position >= (kTaps - 1) / 2) & (position < geometry_.inside_ends[axis]);
    };
    bool all_are_inside = true;
    repeat<true>(kAxes, [&](int a) {
      all_are_inside &= is_inside(a, positions[a]);
      taps_of(a, point.taps[a], point.slopes[a])
          .weigh_inside(is_inside(a, positions[a]) ? positions[a] : 0);
    });
    if (all_are_inside) return;

    // One copy of the long way serves all the axes. Registers have no run-time index.
    FillWeight<float> fill;
    repeat<false>(kAxes, [&](int axis) {
      const double position = positions[0];
      repeat<true>(kAxes - 1, [&](int a) { positions[a] = positions[a + 1]; });
      if (is_inside(axis, position)) return;
      Tap taps[kTaps];
      float slopes[kTaps] = {};
      const AxisShares<float> shares = taps_of(axis, taps, slopes).weigh_anywhere(position);
      fill.add_axis(shares);
      repeat<true>(kAxes, [&](int a) {
        const auto keep = [&](auto& kept, auto value) { kept = a == axis ? value : kept; };
        keep(point.outside_slopes[a], shares.outside_slope);
        repeat<true>(kTaps, [&](int t) {
          keep(point.taps[a][t].offset, taps[t].offset);
          keep(point.taps[a][t].weight, taps[t].weight);
          keep(point.slopes[a][t], slopes[t]);
        });
      });
    });
    point.fill_weight = fill.total(false);
  }

  const PatchJob& job_;
  const PatchGeometry& geometry_;
  int batch_, plane_, first_row_, column_;
  int channels_;  // this lane's, of the inner dim
};

// The points of a group, for a kernel of this kind.
template <class Kind, bool HasSlopes = false>
using GroupPoints =
    std::conditional_t<Kind::kAxes != 0, PointPatch<Kind, HasSlopes>, PointTile<Kind, HasSlopes>>;

}  // namespace pyinterp::device
