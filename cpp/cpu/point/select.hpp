// Nearest sampling between equal dtypes: items are copied, bit for bit.
#pragma once

#include "cpu/point/items.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// The item that stands in for a point that is not inside.
template <class Real>
PYINTERP_INLINE const std::byte* stand_in(const TileJob& job, Real inside, Index channel) {
  return (inside == 0 ? job.fill_items : job.nan_items)[channel & 1];
}

template <class Real>
void select_pixels(const Tile<Real>& tile, const std::byte* data, std::byte* values, Index count) {
  const DType dtype = tile.schedule.data_dtype;
  const Index item = kItemSizes[static_cast<int>(dtype)];
  tile.for_each_vector([&](const TileRow& row, int column, int v) {
    for (int l = 0; l < tile.points_in(column); ++l) {
      std::byte* const point =
          values + row.values + (column * tile.lanes + l) * tile.along.values_stride;
      const Real inside = tile.inside[v][l];
      if (inside == 1) {
        __builtin_memcpy(point, data + tile.windows[v][l], count * item);
        continue;
      }
      for (Index parity = 0; parity < 2; ++parity) {
        copy_items(stand_in(tile.job, inside, parity), 0, point + parity * item, 2 * item,
                   (count + 1 - parity) / 2, dtype);
      }
    }
  });
}

template <class Real>
void select_points(const Tile<Real>& tile) {
  if (tile.schedule.access == plan::TapAccess::channels) {
    return tile.for_each_group(tile.channels.size,
                               [&](const std::byte* data, std::byte* values, Index, Index count) {
                                 select_pixels(tile, data, values, count);
                               });
  }
  tile.for_each_group(1, [&](const std::byte* data, std::byte* values, Index channel, Index) {
    gather_raw(tile, data, tile.windows, tile.vectors, tile.raw);
    with_bits(tile.schedule.data_dtype, [&]<class Bits>(Bits) {
      for (int v = 0; tile.any_flags && v < tile.vectors; ++v) {
        for (int lanes = lane_bits(tile.inside[v] != 1); lanes; lanes &= lanes - 1) {
          const int l = __builtin_ctz(lanes);
          store(tile.raw + (v * tile.lanes + l) * sizeof(Bits),
                load<Bits>(stand_in(tile.job, tile.inside[v][l], channel)));
        }
      }
    });
    write_raw(tile, tile.raw, values);
  });
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
