#include "op/elementwise.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cpu/conversions.hpp"
#include "cpu/elementwise.hpp"
#include "cpu/magnitude.hpp"

namespace pyinterp::op {
namespace {

// The narrowest that holds every item of the arrays. Beside other numbers, 64-bit integers round.
DType compute_type(const Array& result, const std::vector<Term>& inputs) {
  DType compute = DType::boolean;
  const auto admit = [&](DType dtype) {
    if (dtype == DType::boolean) return;
    const bool is_long = is_integer(dtype) && item_size(dtype) == 8;
    const DType own = is_long ? dtype : fits_float32(dtype) ? DType::float32 : DType::float64;
    compute = compute == DType::boolean || compute == own ? own : DType::float64;
  };
  admit(result.dtype);
  for (const Term& input : inputs) {
    if (const Array* array = std::get_if<Array>(&input)) admit(array->dtype);
  }
  return result.device && compute == DType::boolean ? DType::float32 : compute;
}

std::uint64_t bits_of(DoubleDouble value, DType compute) {
  if (compute == DType::boolean) return value != 0;
  if (compute == DType::float32)
    return std::bit_cast<std::uint32_t>(static_cast<float>(value.high));
  std::uint64_t bits;
  cpu::encode_item(cpu::current_kernels(), value, compute, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

Array on_any_part(Elementwise predicate, Elementwise join, const Array& x, Number value = {}) {
  Array result;
  for (const Array& part : x.parts()) {
    const Array own = predicate == Elementwise::equal
                          ? test(predicate, {part, result ? Number(value.imag) : value})
                          : test(predicate, {part});
    result ? apply(join, result, {result, own}) : void(result = own);
  }
  return result;
}

double extreme_on_device(device::Reduction reduction, const Array& x) {
  const DType compute = x.dtype == DType::float64 ? x.dtype : DType::float32;
  const Array one =
      Array::allocate(ArrayLayout::packed(compute, Shape(x.shape.size(), 1)), x.device);
  device::reduce(*x.device, reduction, compute, {one.items, one}, {{x.items, x}}, 1);
  const auto fetch = [&](auto number) -> double {
    x.device->download(&number, one.items, sizeof number);
    return number;
  };
  return compute == DType::float64 ? fetch(0.0) : fetch(0.0f);
}

}  // namespace

void apply(Elementwise function, const Array& result, const std::vector<Term>& inputs) {
  const DType compute = compute_type(result, inputs);
  const bool stores = function == Elementwise::copy || function == Elementwise::where;
  const std::vector<Array> parts = result.parts();
  for (std::size_t k = 0; k < parts.size(); ++k) {
    std::vector<device::Operand> operands;
    for (const Term& input : inputs) {
      if (const Number* number = std::get_if<Number>(&input)) {
        operands.push_back(
            {nullptr, {}, bits_of(k && stores ? number->imag : number->real, compute)});
      } else if (const auto own = std::get<Array>(input).parts();
                 k < own.size() || function != Elementwise::copy) {
        const Array& part = own[std::min(k, own.size() - 1)];
        operands.push_back({part.items, part});
      } else {
        operands.emplace_back();  // A real item has no imaginary part.
      }
    }
    const device::Operand written{parts[k].items, parts[k]};
    result.device ? device::apply(*result.device, function, compute, written, operands)
                  : cpu::apply(function, compute, written, operands);
  }
}

Array test(Elementwise predicate, const std::vector<Term>& inputs) {
  const auto is_array = [](const Term& term) { return std::holds_alternative<Array>(term); };
  const Array result =
      std::get<Array>(*std::ranges::find_if(inputs, is_array)).alike(DType::boolean);
  apply(predicate, result, inputs);
  return result;
}

Array is_nan(const Array& x) {
  if (!is_integer(x.dtype)) return on_any_part(Elementwise::isnan, Elementwise::logical_or, x);
  const Array none = x.alike(DType::boolean);
  apply(Elementwise::copy, none, {0});
  return none;
}

Array is_not_finite(const Array& x) {
  if (is_integer(x.dtype)) return is_nan(x);
  const Array result = on_any_part(Elementwise::isfinite, Elementwise::logical_and, x);
  apply(Elementwise::logical_not, result, {result});
  return result;
}

Array is_equal(const Array& x, Number value) {
  return on_any_part(Elementwise::equal, Elementwise::logical_and, x, value);
}

Array choose(const Array& condition, Number value, const Array& x) {
  const Array result = x.alike(x.dtype);
  apply(Elementwise::where, result, {condition, value, x});
  return result;
}

void overwrite(const Array& condition, Number value, const Array& x) {
  apply(Elementwise::where, x, {condition, value, x});
}

Array copy_as(DType dtype, const Array& x) {
  const Array result = x.alike(dtype);
  apply(Elementwise::copy, result, {x});
  return result;
}

double largest_magnitude(const Array& x) {
  if (is_integer(x.dtype) || x.is_empty()) return 0;
  if (!x.device) return pyinterp::largest_magnitude(for_engine(x, {}), x.items);
  const double highest = extreme_on_device(device::Reduction::maximum, x);
  return std::max(highest, -extreme_on_device(device::Reduction::minimum, x));
}

bool has_integer_beyond(int bits, const Array& x) {
  if (!is_integer(x.dtype) || item_size(x.dtype) < 8) return false;
  if (x.device) return largest_magnitude(copy_as(DType::float64, x)) > std::ldexp(1.0, bits);
  Array distinct = x;
  for (std::size_t d = 0; d < x.shape.size(); ++d) {
    if (x.strides[d] == 0) distinct.shape[d] = std::min<std::int64_t>(x.shape[d], 1);
  }
  return cpu::has_integer_beyond(bits, {x.items, distinct});
}

}  // namespace pyinterp::op
