// Double-double arithmetic: about 104 bits, enough to interpolate 64-bit integers to one level.
#pragma once

namespace pyinterp {

// The value is high + low, where high is that sum rounded to a double.
struct DoubleDouble {
  double high = 0;
  double low = 0;

  constexpr DoubleDouble() = default;
  constexpr DoubleDouble(double value) : high(value) {}
  constexpr DoubleDouble(double high_part, double low_part) : high(high_part), low(low_part) {}
  explicit constexpr operator double() const { return high; }

  static constexpr DoubleDouble sum(double a, double b) {
    const double rounded = a + b;
    const double b_part = rounded - a;
    return {rounded, (a - (rounded - b_part)) + (b - b_part)};
  }

  // Factors of 26 bits multiply exactly. They must be below 1.3e300.
  static constexpr DoubleDouble product(double a, double b) {
    const auto top_bits = [](double x) { return x * (0x1p27 + 1) - (x * (0x1p27 + 1) - x); };
    const double a1 = top_bits(a), a2 = a - a1, b1 = top_bits(b), b2 = b - b1;
    return {a * b, ((a1 * b1 - a * b) + a1 * b2 + a2 * b1) + a2 * b2};
  }

  friend constexpr DoubleDouble operator-(DoubleDouble a) { return {-a.high, -a.low}; }
  friend constexpr DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

  friend constexpr DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble head = sum(a.high, b.high);
    return sum(head.high, head.low + (a.low + b.low));
  }

  friend constexpr DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble head = product(a.high, b.high);
    return sum(head.high, head.low + (a.high * b.low + a.low * b.high));
  }

  friend constexpr DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double estimate = a.high / b.high;
    return sum(estimate, (a - b * estimate).high / b.high);
  }

  friend constexpr bool operator==(DoubleDouble a, DoubleDouble b) = default;
  friend constexpr bool operator<(DoubleDouble a, DoubleDouble b) { return (a - b).high < 0; }
};

}  // namespace pyinterp
