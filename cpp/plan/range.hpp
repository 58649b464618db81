// A run of indices.
#pragma once

#include <cstdint>

namespace pyinterp::plan {

struct Range {
  std::int64_t begin;
  std::int64_t end;

  std::int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

}  // namespace pyinterp::plan
