// One kernel for every elementwise function. All its threads take the same branches, which costs a
// GPU little beside the memory traffic, and it is compiled just once for each compute type.
#include "device/array/numbers.hpp"

namespace pyinterp::device {
namespace {

template <class Real>
PYINTERP_DEVICE Real evaluate_for_floats(Elementwise function, Real a, Real b) {
  using enum Elementwise;
  if (function == divide) return a / b;
  if (function == power) return b == 2 ? a * a : math::pow(a, b);
  if (function == reciprocal) return 1 / a;
  if (function == sqrt) return math::sqrt(a);
  if (function == exp) return math::exp(a);
  if (function == expm1) return math::expm1(a);
  if (function == log) return math::log(a);
  if (function == log1p) return math::log1p(a);
  if (function == sin) return math::sin(a);
  if (function == cos) return math::cos(a);
  return math::tanh(a);
}

template <class Number>
PYINTERP_DEVICE bool holds(Elementwise predicate, Number a, Number b) {
  if (predicate == Elementwise::less) return a < b;
  if (predicate == Elementwise::less_equal) return a <= b;
  if (predicate == Elementwise::greater) return a > b;
  if (predicate == Elementwise::greater_equal) return a >= b;
  if (predicate == Elementwise::equal) return a == b;
  if (predicate == Elementwise::not_equal) return a != b;
  if (predicate == Elementwise::logical_and) return a != 0 && b != 0;
  if (predicate == Elementwise::logical_or) return a != 0 || b != 0;
  if (predicate == Elementwise::logical_xor) return (a != 0) != (b != 0);
  if (predicate == Elementwise::logical_not) return a == 0;
  const bool is_nan = a != a, is_finite = a - a == 0;
  if (predicate == Elementwise::isnan) return is_nan;
  return predicate == Elementwise::isinf ? !is_finite && !is_nan : is_finite;
}

template <class Number>
PYINTERP_DEVICE Number evaluate(Elementwise function, Number a, Number b, Number c) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (function >= Elementwise::divide) return evaluate_for_floats(function, a, b);
  }
  if (function >= Elementwise::less) return holds(function, a, b);
  if (function == Elementwise::copy) return a;
  if (function == Elementwise::where) return a != 0 ? b : c;
  if (function == Elementwise::add) return plus(a, b);
  if (function == Elementwise::subtract) return plus(a, negated(b));
  if (function == Elementwise::multiply) return times(a, b);
  if (function == Elementwise::maximum) return maximum(a, b);
  if (function == Elementwise::minimum) return minimum(a, b);
  if (function == Elementwise::negative) return negated(a);
  if (function == Elementwise::square) return times(a, a);
  if (a == 0) return 0;
  if (function == Elementwise::absolute) return a > 0 ? a : negated(a);
  return a != a ? a : a > 0 ? Number(1) : negated(Number(1));
}

template <class Number>
struct ElementwiseKernel {
  static constexpr int kThreads = 256;
  ElementwiseJob job;

  PYINTERP_DEVICE void operator()(const Thread& thread) const {
    const auto number = item_number<std::int64_t>(thread, *this);
    if (number >= job.walk.count) return;
    const Offsets<4> at = advanced({}, job.walk, number);
    const Number a = read<Number>(job.arrays[1], at.of[1]);
    const Number b = read<Number>(job.arrays[2], at.of[2]);
    const Number c = read<Number>(job.arrays[3], at.of[3]);
    write(job.arrays[0], at.of[0], evaluate(job.function, a, b, c));
  }
};

void run(Stream& stream, const ElementwiseJob& job) {
  launch_in_compute_type<ElementwiseKernel>(stream, job.walk.count, job);
}

[[maybe_unused]] const Export<ElementwiseJob, run> exported;

}  // namespace
}  // namespace pyinterp::device
