// Runs of indices, and division that rounds them.
#pragma once

#include <cstdint>

#include "pyinterp/inline.hpp"

namespace pyinterp::plan {

// For a positive b.
constexpr std::int64_t divide_down(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0); }
constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return a / b + (a % b > 0); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return divide_up(a, b) * b; }

struct Range {
  std::int64_t begin;
  std::int64_t end;

  PYINTERP_INLINE std::int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

}  // namespace pyinterp::plan
