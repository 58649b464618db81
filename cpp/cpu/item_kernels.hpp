// Steps on each item of a tile, before or after the weighted sums.
#pragma once

#include "cpu/item_bits.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/codec.hpp"
#include "plan/overflow.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// To the nearest whole number, with ties away from zero.
template <class V>
PYINTERP_INLINE V round_away(V value) {
  const V size = max(value, -value), whole = round_down(size);
  const V rounded = size - whole >= 0.5f ? whole + 1 : whole;
  return value < 0 ? -rounded : rounded;
}

// A transparent sample adds nothing, whatever its colour.
template <class V>
PYINTERP_INLINE V times_alpha(V colour, V alpha) {
  return alpha == 0 ? V{} : colour * alpha;
}

template <class V>
PYINTERP_INLINE V over_alpha(V colour, V alpha) {
  return alpha <= 0 ? V{} : colour / alpha;
}

// target = step(source, target), a vector at a time. The last one is padded with zeros.
template <class Real, class Step>
PYINTERP_INLINE void map_items(const std::byte* source, std::byte* target, Index count, Step step) {
  using V = Vector<Real>;
  const Index bytes = count * sizeof(Real), rest = bytes % kVectorBytes;
  for (Index at = 0; at < bytes - rest; at += kVectorBytes) {
    store(target + at, step(load<V>(source + at), load<V>(target + at)));
  }
  if (rest == 0) return;
  V from{}, to{};
  __builtin_memcpy(&from, source + bytes - rest, rest);
  __builtin_memcpy(&to, target + bytes - rest, rest);
  to = step(from, to);
  __builtin_memcpy(target + bytes - rest, &to, rest);
}

template <class Real>
bool replace_nan(const std::byte* source, std::byte* target, Index count, Weighed weighed) {
  using V = Vector<Real>;
  const V for_nan = V{} + Real(weighed == Weighed::missing), for_others = 1 - for_nan;
  Ints seen{};
  map_items<Real>(source, target, count, [&](V value, V) PYINTERP_LAMBDA {
    const auto is_nan = value != value;
    seen |= Ints(is_nan);
    return choose(is_nan, for_nan, weighed == Weighed::values ? value : for_others);
  });
  return lane_bits(seen);
}

// The compiler vectorises this loop, and the next.
template <class Real>
void mask_items(const std::byte* __restrict mask, std::byte* __restrict items, Index count) {
  for (Index i = 0; i < count; ++i) {
    const Real value = load<Real>(items + i * sizeof(Real));
    store(items + i * sizeof(Real), mask[i] == std::byte{0} ? value : Real(__builtin_nan("")));
  }
}

template <class Real>
void find_nans(const std::byte* __restrict items, std::byte* __restrict mask, Index count) {
  for (Index i = 0; i < count; ++i) {
    const Real value = load<Real>(items + i * sizeof(Real));
    mask[i] = std::byte{value != value};
  }
}

template <class Real>
void mask_no_data(const std::byte* source, std::byte* target, Index count, double no_data) {
  using V = Vector<Real>;
  const V nan = V{} + Real(__builtin_nan(""));
  map_items<Real>(source, target, count,
                  [&](V value, V) PYINTERP_LAMBDA { return value == Real(no_data) ? nan : value; });
}

template <class Real>
void blank_items(std::byte* items, Index count, const Marks& marks) {
  using V = Vector<Real>;
  const auto all = [](double value) PYINTERP_LAMBDA { return broadcast<V>(Real(value)); };
  const V blank = all(marks.blank), below = all(marks.below_blank), above = all(marks.above_blank);
  const V lowest = all(marks.lowest_blank), highest = all(marks.highest_blank);
  map_items<Real>(items, items, count, [&](V value, V) PYINTERP_LAMBDA {
    const V neighbour = value < blank ? below : above;
    return value != value
               ? blank
               : choose(Ints(value >= lowest) & Ints(value <= highest), neighbour, value);
  });
}

template <class Real>
void derive_present(const std::byte* summed, std::byte* missing, Index count) {
  using V = Vector<Real>;
  if (!summed) {
    return map_items<Real>(missing, missing, count,
                           [](V weight, V) PYINTERP_LAMBDA { return 1 - weight; });
  }
  map_items<Real>(summed, missing, count, [](V present, V weight) PYINTERP_LAMBDA {
    return present_weight<Real>(weight, present);
  });
}

template <class Real>
void rescale_items(const std::byte* present, std::byte* sums, Index count, double min_weight) {
  using V = Vector<Real>;
  const Real least = least_weight<Real>(min_weight);
  map_items<Real>(present, sums, count, [&](V weight, V sum) PYINTERP_LAMBDA {
    return rescale_present(sum, weight, least);
  });
}

template <class Real>
void scale_items_down(const std::byte* source, std::byte* target, Index count) {
  using V = Vector<Real>;
  map_items<Real>(source, target, count,
                  [](V value, V) PYINTERP_LAMBDA { return value * Real(kOverflowScale); });
}

template <class Real>
void scale_items_back(const std::byte* scaled, std::byte* sums, Index count) {
  using V = Vector<Real>;
  map_items<Real>(scaled, sums, count, [](V again, V first) PYINTERP_LAMBDA {
    return without_overflow<Real>(first, again);
  });
}

template <class Real>
void round_items_away(const std::byte* source, std::byte* target, Index count) {
  using V = Vector<Real>;
  map_items<Real>(source, target, count,
                  [](V value, V) PYINTERP_LAMBDA { return round_away(value); });
}

template <bool Divides, class V>
PYINTERP_INLINE V weigh_by_alpha(V colour, V alpha) {
  return Divides ? over_alpha(colour, alpha) : times_alpha(colour, alpha);
}

template <class Real, bool Divides>
void weigh_plane(const std::byte* alphas, std::byte* colours, Index count) {
  using V = Vector<Real>;
  map_items<Real>(alphas, colours, count, [](V alpha, V colour) PYINTERP_LAMBDA {
    return weigh_by_alpha<Divides>(colour, alpha);
  });
}

template <class Real, bool Divides, int Channels>
PYINTERP_INLINE void weigh_whole_pixels(const std::byte* source, std::byte* target, Index count) {
  using V = Vector<Real>;
  V colour_lanes;
  PYINTERP_UNROLL
  for (int l = 0; l < kLanes<Real>; ++l) colour_lanes[l] = l % Channels < Channels - 1;
  map_items<Real>(source, target, count, [&](V items, V) PYINTERP_LAMBDA {
    V alphas;
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<Real>; ++l) alphas[l] = items[l | (Channels - 1)];
    return colour_lanes == 0 ? items : weigh_by_alpha<Divides>(items, alphas);
  });
}

template <class Real, bool Divides>
void weigh_pixels(const std::byte* source, std::byte* target, Index count, Index channels) {
  if (channels == 2) return weigh_whole_pixels<Real, Divides, 2>(source, target, count);
  if constexpr (kLanes<Real> >= 4) {
    if (channels == 4) return weigh_whole_pixels<Real, Divides, 4>(source, target, count);
  }
  for (Index last = channels - 1; last < count; last += channels) {
    const Real alpha = load<Real>(source + last * sizeof(Real));
    for (Index i = last + 1 - channels; i < last; ++i) {
      const Real colour = load<Real>(source + i * sizeof(Real));
      store(target + i * sizeof(Real), weigh_by_alpha<Divides>(colour, alpha));
    }
    store(target + last * sizeof(Real), alpha);
  }
}

template <class Real>
inline constexpr ItemKernels kItemKernels{
    .mask = mask_items<Real>,
    .mask_no_data = mask_no_data<Real>,
    .replace_nan = replace_nan<Real>,
    .derive_present = derive_present<Real>,
    .rescale_present = rescale_items<Real>,
    .find_nans = find_nans<Real>,
    .blank = blank_items<Real>,
    .times_alpha = {weigh_plane<Real, false>, weigh_pixels<Real, false>},
    .over_alpha = {weigh_plane<Real, true>, weigh_pixels<Real, true>},
    .scale_down = scale_items_down<Real>,
    .scale_back = scale_items_back<Real>,
    .round_away = round_items_away<Real>,
};

inline std::uint64_t largest_bits(const std::byte* items, Index count, int item_bytes) {
  std::uint64_t result = 0;
  with_item_bits(item_bytes, [&]<class Bits>(Bits largest) {
    for (Index i = 0; i < count; ++i)
      largest = max(largest, static_cast<Bits>(load<Bits>(items + i * sizeof(Bits)) << 1));
    result = largest >> 1;
  });
  return result;
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
