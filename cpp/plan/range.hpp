// A run of indices.
#pragma once

#include <cstdint>

namespace pyinterp::plan {

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return a / b + (a % b > 0); }

struct Range {
  std::int64_t begin;
  std::int64_t end;

  std::int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

}  // namespace pyinterp::plan
