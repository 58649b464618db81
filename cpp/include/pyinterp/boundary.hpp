// What lies beyond the ends of an axis.
#pragma once

#include <cstdint>

namespace pyinterp {

enum class Boundary {
  constant,     // k k | a b c | k k
  edge,         // a a | a b c | c c
  reflect,      // c b | a b c | b a
  symmetric,    // b a | a b c | c b
  wrap,         // b c | a b c | a b
  renormalize,  // nothing: the taps that are left are rescaled
};

inline constexpr std::int64_t kOutside = -1;

constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t period) {
  const std::int64_t remainder = value % period;
  return remainder < 0 ? remainder + period : remainder;
}

// The sample that stands at `index` on an axis of `size` samples, or kOutside.
constexpr std::int64_t fold_index(Boundary boundary, std::int64_t index, std::int64_t size) {
  if (0 <= index && index < size) return index;
  switch (boundary) {
    case Boundary::edge:
      return index < 0 ? 0 : size - 1;
    case Boundary::reflect: {
      const std::int64_t phase = size == 1 ? 0 : floor_mod(index, 2 * size - 2);
      return phase < size ? phase : 2 * size - 2 - phase;
    }
    case Boundary::symmetric: {
      const std::int64_t phase = floor_mod(index, 2 * size);
      return phase < size ? phase : 2 * size - 1 - phase;
    }
    case Boundary::wrap:
      return floor_mod(index, size);
    default:
      return kOutside;
  }
}

}  // namespace pyinterp
