// Sampling, copying the nearest sample, and sampling's transpose.
#pragma once

#include "device/point/tile.hpp"

namespace pyinterp::device {

template <class Kind>
struct SamplePoints {
  using Tile = PointTile<Kind>;
  using Real = Tile::Real;
  using Shared = Tile::Shared;
  static constexpr int kThreads = kPointThreads, kResidentGroups = Kind::kResidentGroups;

  PointJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Tile tile(job, thread, shared);
    for (int p = tile.lane.item; p < tile.count; p += tile.points_at_once()) {
      const auto point = tile.point(p);
      tile.for_each_channel(point, [&](auto channel, auto offsets) {
        Real total = 0;
        repeat<Tile::kAxes != 0>(tile.rows(), [&](int r) {
          const auto row = tile.row(p, r);
          Real sum = 0;
          repeat<Tile::kTaps != 0>(tile.taps(), [&](int t) {
            const auto tap = tile.tap(p, tile.axes() - 1, t);
            sum = add_product(tap.weight, tile.load_data(offsets.data + row.offset + tap.offset),
                              sum);
          });
          total = add_product(row.weight, sum, total);
        });
        if (point.fill_weight != 0) {
          total = point.fill_weight == point.fill_weight
                      ? math::fma(point.fill_weight, tile.fill(channel), total)
                      : static_cast<Real>(job.nan_result);
        }
        store_item(job.values, job.values_dtype, offsets.values, total);
      });
    }
  }
};

template <class Kind>
struct CopyPoints {
  using Tile = PointTile<Kind>;
  using Shared = Tile::Shared;
  static constexpr int kThreads = kPointThreads, kResidentGroups = Kind::kResidentGroups;

  PointJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Tile tile(job, thread, shared);
    for (int p = tile.lane.item; p < tile.count; p += tile.points_at_once()) {
      auto point = tile.point(p);
      point.data += tile.row(p, 0).offset + tile.tap(p, tile.axes() - 1, 0).offset;
      const auto* const stand_ins =
          point.fill_weight == point.fill_weight ? job.fill_bits : job.nan_bits;
      with_item_bits(job.data_dtype, [&](auto bits) {
        using Bits = decltype(bits);
        tile.for_each_channel(point, [&](auto channel, auto offsets) {
          static_cast<Bits*>(job.values)[offsets.values] =
              point.fill_weight == 0 ? static_cast<const Bits*>(job.data)[offsets.data]
                                     : static_cast<Bits>(stand_ins[channel & 1]);
        });
      });
    }
  }
};

template <class Kind>
struct SplatPoints {
  using Tile = PointTile<Kind>;
  using Real = Tile::Real;
  using Shared = Tile::Shared;
  static constexpr int kThreads = kPointThreads, kResidentGroups = Kind::kResidentGroups;

  PointJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Tile tile(job, thread, shared);
    for (int p = tile.lane.item; p < tile.count; p += tile.points_at_once()) {
      tile.for_each_channel(tile.point(p), [&](auto, auto offsets) {
        const Real value = load_item<Real>(job.values, job.values_dtype, offsets.values);
        repeat<Tile::kAxes != 0>(tile.rows(), [&](int r) {
          const auto row = tile.row(p, r);
          repeat<Tile::kTaps != 0>(tile.taps(), [&](int t) {
            const auto tap = tile.tap(p, tile.axes() - 1, t);
            const Real weight = row.weight * tap.weight;
            if (weight != 0) add(offsets.data + row.offset + tap.offset, weight * value);
          });
        });
      });
    }
  }

  PYINTERP_DEVICE void add(typename Tile::Index offset, Real addend) const {
    if (sizeof(Real) == 8 && job.data_dtype == DType::float32) {
      atomic_add(static_cast<float*>(job.data) + offset, static_cast<float>(addend));
    } else {
      atomic_add(static_cast<Real*>(job.data) + offset, addend);
    }
  }
};

}  // namespace pyinterp::device
