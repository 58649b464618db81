// Where each output of a resized axis lies on the input axis.
#pragma once

#include <cmath>
#include <cstdint>

#include "pyinterp/double_double.hpp"

namespace pyinterp {

enum class Align { half_pixel, corners, asymmetric };

// index + remainder / unit, with 0 <= remainder < unit.
struct Position {
  std::int64_t index;
  double remainder;
};

// Output i lies at (i * step + origin) / unit. Whole sizes make all three whole numbers, so that
// positions, ties and zero weights are exact on an axis of any length.
struct AxisMap {
  double step;
  double origin;
  double unit;

  // From the pixel edge `start` on, `inputs` samples become `outputs` samples.
  static constexpr AxisMap aligned(Align align, double start, double inputs, double outputs) {
    if (align == Align::half_pixel) {
      return {2 * inputs, inputs + outputs * (2 * start - 1), 2 * outputs};
    }
    if (align == Align::corners && outputs > 1) {
      return {inputs - 1, start * (outputs - 1), outputs - 1};
    }
    return {inputs, start * outputs, outputs};
  }

  Position locate(std::int64_t output) const {
    const double i = static_cast<double>(output);
    const double scaled = i * step + origin;
    std::int64_t index = static_cast<std::int64_t>(scaled / unit);
    const double whole = static_cast<double>(index);
    double remainder = scaled - whole * unit;
    if (i * step + std::abs(origin) > 0x1p52) {
      remainder =
          (DoubleDouble::product(i, step) + origin - DoubleDouble::product(whole, unit)).high;
    }
    for (; remainder < 0; remainder += unit) --index;
    for (; remainder >= unit; remainder -= unit) ++index;
    return {index, remainder};
  }
};

}  // namespace pyinterp
