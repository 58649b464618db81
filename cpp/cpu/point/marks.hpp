// Masks and no-data values, read only where a tile's taps lie, and written with its results.
#pragma once

#include "cpu/point/items.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// Finds the bytes of a mask from the addresses of its array's items.
class MaskAddresses {
 public:
  PYINTERP_INLINE explicit MaskAddresses(DType dtype) : shift_(__builtin_ctz(item_size(dtype))) {}

  template <class Offset>
  PYINTERP_INLINE Offset of(Offset item_offset) const {
    return item_offset >> shift_;
  }

 private:
  int shift_;
};

// Whether any tap of a regular vector has a value for which `marked` holds, whatever its weight.
// `addresses` turns the source's offsets into those of the items that start at `first`.
template <class Bits, class Real, class Marked>
PYINTERP_INLINE bool any_tap(const Tile<Real>& tile, int v, const std::byte* first,
                             MaskAddresses addresses, Marked marked) {
  const auto windows = addresses.of(tile.windows[v]);
  const LaneOffsets<Real> offsets(&windows);
  const Index stride = addresses.of(tile.schedule.axes[tile.axes - 1].stride);
  __builtin_prefetch(first + addresses.of(tile.ahead) + offsets[0], 0, 2);
  unsigned seen = 0;
  const auto look_at = [&]<class Run>(Run, const std::byte* tap) PYINTERP_LAMBDA {
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Real>; ++l) seen |= marked(load<Run>(tap + offsets[l]));
  };
  for (int r = 0; r < tile.tap_rows; ++r) {
    const std::byte* const row = first + addresses.of(tile.row_shifts[r]);
    for (int t = 0; t < tile.taps; t += 2) {
      if constexpr (kSame<Bits, bool>) {
        if (stride == 1) {
          look_at(std::uint16_t{}, row + t);
          continue;
        }
        look_at(std::uint8_t{}, row + t * stride), look_at(std::uint8_t{}, row + (t + 1) * stride);
      } else {
        look_at(Bits{}, row + t * stride), look_at(Bits{}, row + (t + 1) * stride);
      }
    }
  }
  return seen;
}

template <class Real>
PYINTERP_INLINE const std::byte* mask_at(const Tile<Real>& tile, const std::byte* source) {
  const MaskAddresses addresses(tile.schedule.source_dtype);
  return reinterpret_cast<const std::byte*>(tile.job.masks.source) +
         addresses.of(source - tile.job.source_origin);
}

// For a vector that wide loads serve. It is cheaper than gathering the taps.
template <class Real>
bool may_read_marked(const Tile<Real>& tile, int v, const std::byte* source) {
  const plan::PointSchedule& s = tile.schedule;
  if (s.marks.has_source_mask &&
      any_tap<bool>(tile, v, mask_at(tile, source), MaskAddresses(s.source_dtype),
                    [](unsigned bytes) PYINTERP_LAMBDA { return bytes; }))
    return true;
  bool may = false;
  if (!s.marks.has_no_data) return false;
  with_item_bits(item_size(s.source_dtype), [&]<class Bits>(Bits) {
    // Without the sign, so that both zeros count.
    const auto wanted = static_cast<Bits>(load<Bits>(tile.job.no_data_item) << 1);
    may = any_tap<Bits>(tile, v, source, MaskAddresses(DType::uint8),
                        [&](Bits bits) PYINTERP_LAMBDA { return Bits(bits << 1) == wanted; });
  });
  return may;
}

// Sets the missing ones of tile.tap_values to NaN.
template <class Real>
void mark_missing_taps(const Tile<Real>& tile, const std::byte* source) {
  const Marks& marks = tile.schedule.marks;
  auto* const taps = reinterpret_cast<std::byte*>(tile.tap_values);
  const Index count = tile.all_taps * tile.lanes;
  if (marks.has_no_data) mask_no_data<Real>(taps, taps, count, marks.no_data);
  if (!marks.has_source_mask) return;
  const MaskAddresses addresses(tile.schedule.source_dtype);
  const std::byte* const mask = mask_at(tile, source);
  const auto* const offsets =
      reinterpret_cast<const typename Tile<Real>::Offset*>(tile.tap_offsets);
#pragma GCC unroll 8
  for (Index i = 0; i < count; ++i) tile.raw[i] = mask[addresses.of(offsets[i])];
  mask_items<Real>(tile.raw, taps, count);
}

// Sets the result's mask for `count` channels of tile.items, and blanks the missing ones.
template <class Real>
void mark_missing_results(const Tile<Real>& tile, const std::byte* target, Index count) {
  const TileJob& job = tile.job;
  const MaskAddresses addresses(tile.schedule.target_dtype);
  auto* const items = reinterpret_cast<std::byte*>(tile.items);
  const Index points = tile.vectors * tile.lanes, pitch = tile.per_row * tile.lanes;
  if (job.masks.target) find_nans<Real>(items, tile.raw, count * points);
  for (Index c = 0; job.masks.target && c < count; ++c) {
    const Index channel = target - job.target_origin + c * tile.channels.target_stride;
    for (int r = 0; r < job.row_count; ++r) {
      std::uint8_t* const row = job.masks.target + addresses.of(channel + job.rows[r].target);
      copy_items(tile.raw + c * points + r * pitch, 1, reinterpret_cast<std::byte*>(row),
                 addresses.of(tile.along.target_stride), job.width, DType::uint8);
    }
  }
  blank_items<Real>(items, count * points, tile.schedule.marks);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
