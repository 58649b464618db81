// Division by a number that the host knows. A GPU has no instruction for it.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace pyinterp::device {

// Kernels count in int32 up to here, which leaves room for a last, partly idle tile.
inline constexpr std::int64_t kMaxInt32Count = std::numeric_limits<std::int32_t>::max() - (1 << 20);

// For n below 2^31, n / divisor is (high_word(n * multiplier) + n) >> shift.
struct Divider {
  std::int64_t divisor;
  std::uint32_t multiplier, shift;

  static constexpr Divider by(std::int64_t divisor) {
    if (divisor > std::numeric_limits<std::int32_t>::max()) return {divisor, 0, 31};
    const auto d = static_cast<std::uint64_t>(divisor);
    const auto shift = static_cast<std::uint32_t>(std::bit_width(d - 1));
    return {divisor, static_cast<std::uint32_t>((((std::uint64_t{1} << shift) - d) << 32) / d + 1),
            shift};
  }
};

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t part) {
  return (count + part - 1) / part;
}

constexpr std::int64_t round_up(std::int64_t count, std::int64_t multiple) {
  return divide_up(count, multiple) * multiple;
}

}  // namespace pyinterp::device
