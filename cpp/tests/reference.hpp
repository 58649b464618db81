// A slow, obvious resize on dense matrices. It shares only the names of settings with the library.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <vector>

#include "cpu/resize.hpp"

namespace reference {

using pyinterp::DType;
using pyinterp::FilterKind;
using pyinterp::TapRule;
using Shape = std::vector<std::int64_t>;
using Matrix = std::vector<std::vector<double>>;

inline double filter(FilterKind kind, double x) {
  if (kind == FilterKind::linear) return std::max(1 - x, 0.0);
  if (kind == FilterKind::cubic) {
    if (x < 1) return 1.5 * x * x * x - 2.5 * x * x + 1;
    return x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2 : 0;
  }
  const auto sinc = [](double t) {
    return std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
  };
  return x == 0 ? 1 : x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

// Steps back towards the axis until the index is on it, or returns -1.
inline std::int64_t fold(TapRule boundary, std::int64_t j, std::int64_t n) {
  while (j < 0 || j >= n) {
    if (boundary == TapRule::constant || boundary == TapRule::renormalize) return -1;
    if (boundary == TapRule::edge || n == 1) return j < 0 ? 0 : n - 1;
    if (boundary == TapRule::wrap) j += j < 0 ? n : -n;
    if (boundary == TapRule::reflect) j = j < 0 ? -j : 2 * n - 2 - j;
    if (boundary == TapRule::symmetric) j = j < 0 ? -1 - j : 2 * n - 1 - j;
  }
  return j;
}

// From n samples to m, half-pixel aligned and antialiased.
inline Matrix weights(FilterKind kind, TapRule boundary, std::int64_t n, std::int64_t m) {
  Matrix rows(m, std::vector<double>(n));
  const double stretch = std::max(1.0, 1.0 * n / m);
  for (std::int64_t i = 0; i < m; ++i) {
    if (kind == FilterKind::nearest) {
      rows[i][(2 * i + 1) * n / (2 * m)] = 1;
      continue;
    }
    const double position = (i + 0.5) * n / m - 0.5;
    double total = 0;
    for (std::int64_t j = position - 3 * stretch - 1; j < position + 3 * stretch + 1; ++j) {
      const double weight = filter(kind, std::abs(j - position) / stretch);
      const std::int64_t sample = fold(boundary, j, n);
      if (sample >= 0) rows[i][sample] += weight;
      if (sample >= 0 || boundary == TapRule::constant) total += weight;
    }
    for (double& weight : rows[i]) weight /= total;
  }
  return rows;
}

// Multiplies one axis of a C-ordered array by the matrix or its transpose, and updates `shape`.
inline std::vector<double> multiply(const Matrix& matrix, bool transposed, int axis, Shape& shape,
                                    const std::vector<double>& values) {
  std::int64_t inner = 1;
  for (std::size_t d = axis + 1; d < shape.size(); ++d) inner *= shape[d];
  const std::int64_t from = shape[axis], outer = values.size() / (from * inner);
  const std::int64_t to = shape[axis] = transposed ? matrix[0].size() : matrix.size();
  std::vector<double> result(outer * to * inner);
  for (std::int64_t i = 0; i < to; ++i) {
    for (std::int64_t j = 0; j < from; ++j) {
      const double weight = transposed ? matrix[j][i] : matrix[i][j];
      for (std::int64_t o = 0; weight != 0 && o < outer; ++o) {
        for (std::int64_t k = 0; k < inner; ++k) {
          result[(o * to + i) * inner + k] += weight * values[(o * from + j) * inner + k];
        }
      }
    }
  }
  return result;
}

template <class T>
double read(const std::uint8_t* item) {
  T value;
  std::memcpy(&value, item, sizeof value);
  return static_cast<double>(value);
}

// A 16-bit float with this many bits of mantissa.
inline double read_half(const std::uint8_t* item, int mantissa_bits) {
  const int bits = read<std::uint16_t>(item), one = 1 << mantissa_bits;
  const int exponent = (bits & 0x7fff) / one, bias = 0x7fff / one / 2;
  if (exponent == 2 * bias + 1) return bits % one ? NAN : bits >> 15 ? -INFINITY : INFINITY;
  const int mantissa = bits % one + (exponent ? one : 0);
  return std::ldexp(bits >> 15 ? -mantissa : mantissa,
                    std::max(exponent, 1) - bias - mantissa_bits);
}

inline double decode(DType dtype, const std::uint8_t* item) {
  // In the order of DType.
  double (*const readers[])(const std::uint8_t*) = {
      read<std::uint8_t>,
      read<std::int8_t>,
      read<std::uint8_t>,
      read<std::int16_t>,
      read<std::uint16_t>,
      read<std::int32_t>,
      read<std::uint32_t>,
      read<std::int64_t>,
      read<std::uint64_t>,
      [](const std::uint8_t* half) { return read_half(half, 10); },
      [](const std::uint8_t* half) { return read_half(half, 7); },
      read<float>,
      read<double>};
  return readers[static_cast<int>(dtype)](item);
}

}  // namespace reference
