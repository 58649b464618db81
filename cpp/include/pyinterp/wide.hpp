// Double-double arithmetic: about 104 bits, enough to interpolate 64-bit integers to one level.
#pragma once

#include <cmath>

namespace pyinterp {

// The value is high + low, where high is that sum rounded to a double.
struct Wide {
  double high = 0;
  double low = 0;

  constexpr Wide() = default;
  constexpr Wide(double value) : high(value) {}
  constexpr Wide(double high_part, double low_part) : high(high_part), low(low_part) {}
  explicit constexpr operator double() const { return high; }

  static constexpr Wide sum(double a, double b) {
    const double rounded = a + b;
    const double b_part = rounded - a;
    return {rounded, (a - (rounded - b_part)) + (b - b_part)};
  }

  static Wide product(double a, double b) { return {a * b, std::fma(a, b, -(a * b))}; }

  friend constexpr Wide operator-(Wide a) { return {-a.high, -a.low}; }
  friend constexpr Wide operator-(Wide a, Wide b) { return a + -b; }

  friend constexpr Wide operator+(Wide a, Wide b) {
    const Wide head = sum(a.high, b.high);
    return sum(head.high, head.low + (a.low + b.low));
  }

  friend Wide operator*(Wide a, Wide b) {
    const Wide head = product(a.high, b.high);
    return sum(head.high, head.low + (a.high * b.low + a.low * b.high));
  }

  friend Wide operator/(Wide a, Wide b) {
    const double estimate = a.high / b.high;
    return sum(estimate, (a - b * estimate).high / b.high);
  }

  friend constexpr bool operator==(Wide a, Wide b) = default;
  friend constexpr bool operator<(Wide a, Wide b) { return (a - b).high < 0; }
};

}  // namespace pyinterp
