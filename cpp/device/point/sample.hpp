// Sampling, copying the nearest sample, and sampling's transpose.
#pragma once

#include "device/point/tile.hpp"

namespace pyinterp::device {

// One point's taps, as rows along the last axis. A fixed stencil stays in registers across the
// point's channels.
template <class Tile>
class Stencil {
 public:
  using Tap = Tile::Tap;

  PYINTERP_DEVICE Stencil(const Tile& tile, int p) : tile_(tile), p_(p) {
    repeat<true>(kAxes * kTaps, [&](int n) {
      kept_[n] = tile.tap(p, n / greater(kTaps, 1), n % greater(kTaps, 1));
    });
  }

  // The product of one tap from each axis but the last.
  PYINTERP_DEVICE Tap row(int number) const {
    Tap product{0, 1};
    tile_.for_each_factor(tile_.axes() - 1, number, [&](int axis, int t) {
      const Tap factor = tap(axis, t);
      product = {product.offset + factor.offset, product.weight * factor.weight};
    });
    return product;
  }

  PYINTERP_DEVICE Tap column(int t) const { return tap(tile_.axes() - 1, t); }

 private:
  static constexpr int kAxes = Tile::kAxes, kTaps = Tile::kTaps;

  PYINTERP_DEVICE Tap tap(int axis, int t) const {
    return kAxes ? kept_[axis * kTaps + t] : tile_.tap(p_, axis, t);
  }

  const Tile& tile_;
  int p_;
  Tap kept_[kAxes ? kAxes * kTaps : 1];
};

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
      const Stencil<Tile> stencil(tile, p);
      tile.for_each_channel(point, [&](auto channel, auto offsets) {
        Real total = 0;
        repeat<Tile::kAxes != 0>(tile.rows(), [&](int r) {
          const auto row = stencil.row(r);
          Real sum = 0;
          repeat<Tile::kTaps != 0>(tile.taps(), [&](int t) {
            const auto tap = stencil.column(t);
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
      const Stencil<Tile> stencil(tile, p);
      point.data += stencil.row(0).offset + stencil.column(0).offset;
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
      const Stencil<Tile> stencil(tile, p);
      tile.for_each_channel(tile.point(p), [&](auto, auto offsets) {
        const Real value = load_item<Real>(job.values, job.values_dtype, offsets.values);
        repeat<Tile::kAxes != 0>(tile.rows(), [&](int r) {
          const auto row = stencil.row(r);
          repeat<Tile::kTaps != 0>(tile.taps(), [&](int t) {
            const auto tap = stencil.column(t);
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
