// Steps on each item of a tile, before or after the weighted sums.
#pragma once

#include "cpu/kernels.hpp"
#include "cpu/simd/vector.hpp"
#include "pyinterp/missing.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// To the nearest whole number, with ties away from zero.
template <class V>
PYINTERP_INLINE V round_away(V value) {
  const V size = max(value, -value), whole = round_down(size);
  const V rounded = size - whole >= 0.5f ? whole + 1 : whole;
  return value < 0 ? -rounded : rounded;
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

template <class Real, bool Marks>
bool replace_nan(const std::byte* source, std::byte* target, Index count) {
  using V = Vector<Real>;
  Ints seen{};
  map_items<Real>(source, target, count, [&](V value, V) PYINTERP_LAMBDA {
    const auto is_nan = value != value;
    seen |= Ints(is_nan);
    return Marks ? choose(is_nan, V{} + 1, V{}) : choose(is_nan, V{}, value);
  });
  return lane_bits(seen);
}

template <class Real>
void rescale_items(const std::byte* missing, std::byte* sums, Index count) {
  using V = Vector<Real>;
  map_items<Real>(missing, sums, count, [](V weight, V sum) PYINTERP_LAMBDA {
    return rescale_present<Real>(sum, weight);
  });
}

template <class Real>
void round_items_away(const std::byte* source, std::byte* target, Index count) {
  using V = Vector<Real>;
  map_items<Real>(source, target, count,
                  [](V value, V) PYINTERP_LAMBDA { return round_away(value); });
}

template <class Real>
inline constexpr ItemKernels kItemKernels{replace_nan<Real, false>, replace_nan<Real, true>,
                                          rescale_items<Real>, round_items_away<Real>};

}  // namespace pyinterp::cpu::PYINTERP_ISA
