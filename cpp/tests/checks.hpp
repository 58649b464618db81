// What the C++ tests share: counting checks, and random arrays of every dtype.
#pragma once

#include <array>
#include <cstdio>
#include <random>
#include <string>

#include "pyinterp/runtime.hpp"
#include "reference.hpp"

namespace checks {

using namespace pyinterp;
using Bytes = std::vector<std::uint8_t>;

inline int passed = 0, failed = 0;

inline void check(bool is_true, const std::string& claim) {
  ++(is_true ? passed : failed);
  if (!is_true) std::printf("FAILED on %s: %s\n", current_isa().c_str(), claim.c_str());
}

struct Kind {
  DType dtype;
  double lowest, highest;  // of the data, which for integers spans the whole type
  double tolerance;        // in levels for integers, else relative to the largest result or 1
};

constexpr Kind kKinds[] = {
    {DType::boolean, 0, 1, 0.501},         {DType::int8, -128, 127, 0.501},
    {DType::uint8, 0, 255, 0.75},          {DType::int16, -32768, 32767, 0.55},
    {DType::uint16, 0, 65535, 0.55},       {DType::int32, -0x1p31, 0x1p31 - 1, 0.501},
    {DType::uint32, 0, 0x1p32 - 1, 0.501}, {DType::float16, -2, 2, 5e-4},
    {DType::bfloat16, -2, 2, 4e-3},        {DType::float32, -2, 2, 2e-6},
    {DType::float64, -2, 2, 1e-12},
};

// Random bits, drawn again until they make a value in range.
inline Bytes random_array(const Kind& kind, const ArrayLayout& layout, std::mt19937_64& random) {
  const int size = item_size(kind.dtype);
  Bytes bytes(layout.shape[0] * layout.strides[0]);
  for (std::size_t at = 0; at < bytes.size();) {
    std::uint64_t bits = kind.dtype == DType::boolean ? random() % 2 : random();
    if (size > 2 && !is_integer(kind.dtype)) bits |= std::uint64_t{0x3f} << (8 * size - 8);
    std::memcpy(&bytes[at], &bits, size);
    const double value = reference::decode(kind.dtype, &bytes[at]);
    if (kind.lowest <= value && value <= kind.highest) at += size;
  }
  return bytes;
}

inline std::vector<double> decoded(DType dtype, const Bytes& bytes) {
  std::vector<double> values;
  for (std::size_t at = 0; at < bytes.size(); at += item_size(dtype)) {
    values.push_back(reference::decode(dtype, &bytes[at]));
  }
  return values;
}

// Whether `bytes` hold `expected`, which integers saturate.
inline bool holds(const Kind& kind, const Bytes& bytes, std::vector<double> expected) {
  double scale = 1;
  for (double& value : expected) {
    if (is_integer(kind.dtype)) {
      value = std::clamp(value, kind.lowest, kind.highest);
    } else {
      scale = std::max(scale, std::abs(value));
    }
  }
  return std::ranges::equal(decoded(kind.dtype, bytes), expected, [&](double a, double b) {
    return std::abs(a - b) <= kind.tolerance * scale;
  });
}

// Runs `tests` on every instruction set of this CPU, and returns the exit status.
inline int run_on_every_isa(void (*tests)()) {
  for (const std::string& isa : available_isas()) {
    std::printf("testing %s\n", isa.c_str());
    set_isa(isa);
    tests();
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed != 0;
}

}  // namespace checks
